-- The seeds of codec.c, and its judge: whatever is decoded must survive another round trip.
local mw = require "mw"
local codec = require "mw.codec"
local core = require "mw.core"
local generate = require "spec.values.generate"
local is_copy = require "spec.values.isomorphism"

local module = { limit = 3, name = "sample", inner = {} }
function module.inner.twice(x) return 2 * x end
package.loaded.sample = module
require "mw.explain"
require "mw.bound"
package.searchers = {}

-- A mutant may make any value a finalizer, so it must not be able to name os.remove.
local resolve, routes, is_seeding = codec.builders.module, {}, true
function codec.builders.module(name, route)
  if name == "_G" and is_seeding then routes[route] = true end
  local is_harmless = name == "math" or name == "string" or name == "sample"
  assert(is_harmless or name == "_G" and routes[route], "this module is in no seed")
  return resolve(name, route)
end
function core.say() end

local Point = { __index = { kind = "point" } }
mw.register("point", Point, {
  encode = function(point) return point.x, point.y end,
  decode = function(x, y) return setmetatable({ x = x, y = y }, Point) end,
})
local Named = {}
mw.register("named", Named)

local function pack(...) return core.pack("a seed", math.maxinteger, ...) end

local function nest(depth) return depth == 0 and {} or { nest(depth - 1), depth = depth } end

local environment = setmetatable({ scale = 2, names = { "a" } }, { __index = _G })
local uses_globals = load("return function() return scale, names, math.pi end", "=seed", "t",
  environment)()

local function foreign_class()
  local message = pack(setmetatable({ 1 }, { __index = { answer = 42 } }))
  local at = message:find("\10", 4, true) + 1
  return message:sub(1, at - 1) .. "stranger" .. message:sub(at + 8)
end

local messages = {
  pack(),
  pack(1),
  pack(0.5),
  pack(nil, true, false, "text"),
  pack(math.mininteger, {}, 0 / 0),
  pack { 1, 2, 3, 4, 5, 0.5, 1.5, 2.5, 3.5, 4.5, [100] = ("long"):rep(20), key = ("long"):rep(20) },
  pack(nest(12)),
  pack { [{}] = 1 },
  pack(uses_globals),
  pack(setmetatable({ x = 1, y = { 2 } }, Point), setmetatable({}, Named)),
  pack(module.inner.twice, module, math.floor, select),
  pack(mw.share { "shared" }),
  foreign_class(),
}
math.randomseed(1)
while #messages < 40 do
  local message = pack((generate.graph(4)))
  if #message < 1000 then messages[#messages + 1] = message end
end
for _, message in ipairs(messages) do core.unpack(message) end
is_seeding = false

local small, large = mw.share(1), mw.share { ("x"):rep(40) }
local linked = core.seal("a seed", math.maxinteger, false,
  { function() return small end, large, module, module.inner.twice }, true)

-- A copy can be paired with its original only where keys are plain, and nothing is made anew by a
-- hook or from the globals.
local function is_comparable(values)
  local seen, queue = {}, { values }
  local function visit(value)
    local kind = type(value)
    if seen[value] or kind ~= "table" and kind ~= "function" and kind ~= "userdata" then return end
    seen[value], queue[#queue + 1] = true, value
  end
  for _, value in ipairs(queue) do
    if type(value) == "userdata" or value == module.inner.twice then return false end
    if type(value) == "function" then
      for i = 1, debug.getinfo(value, "u").nups do
        local name, upvalue = debug.getupvalue(value, i)
        if name == "_ENV" then return false end
        visit(upvalue)
      end
    else
      local metatable = debug.getmetatable(value)
      if rawequal(metatable, Point) or metatable and rawget(metatable, "__mode") then
        return false
      end
      visit(metatable)
      for key, field in next, value do
        if type(key) == "table" or type(key) == "function" then return false end
        visit(key)
        visit(field)
      end
    end
  end
  return true
end

local function is_known(value) return core.known[value] ~= nil end

local function judge(is_decoded, ...)
  if not is_decoded then
    assert(type((...)) == "string" and not (...):find("not enough memory"), (...))
    return "refused"
  end
  local values = table.pack(...)
  if not is_comparable(values) then
    pcall(pack, values)
    return "not comparable"
  end
  local same, where = is_copy(values, core.unpack(pack(values)), is_known)
  if not same then error("the copy differs at " .. where) end
  return "copied"
end

return judge, linked, messages, core.decode

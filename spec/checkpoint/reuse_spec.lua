local desk = require "spec.checkpoint.desk"

local edit = desk.edit

local MODULES = {
  captured = "return { f = function(x) return x + 1 end }",
  named = "return { f = function(x) return require('deep').f(x) + 2 end }",
  deep = "return { f = function(x) return x + 3 end }",
  ping = "return { f = function(x) return x < 0 and 0 or require('pong').f(x - 1) + 4 end }",
  pong = "return { f = function(x) return require('ping').f(x - 1) + 5 end }",
  shape = [[local Shape = {}
    Shape.__index = Shape
    function Shape:area() return self.side * 6 end
    return { new = function(side) return setmetatable({ side = side }, Shape) end }]],
}

-- Prints a line for each case: its name, its result, and whether that was computed or reused.
local SCRIPT = [[
local pool <close> = mw.pool {
  workers = 1, checkpoint = arg[1], seed = nil,
  init = function() return "init" end,
  on_worker = function(worker) worker:join("a"); worker:join("b"); return "enrolled" end,
}
local function case(name, view, ...)
  local before = pool:stats().reused
  local future = view:submit(...)
  local result = future:get()
  print(name, type(result) == "table" or result, pool:stats().reused > before and "" or "computed")
  return future
end
local captured, factor, settings = require "captured", 7, { depth = { 8 } }
local function helper(x) local sum = x + 10; return sum end
function global_helper(x) return x + 11 end
local Point, Known = {}, {}
Point.__index, Known.__index = Point, Known
function Point:norm() return self.x * 12 end
function Known:norm() return self.x * 13 end
mw.register("Known", Known)
local shared = pool:share { 14 }
case("own", pool, function(x) return x + 15 end, 1)
case("helper", pool, function(x) return helper(x) end, 1)
case("global", pool, function(x) return global_helper(x) end, 1)
case("method", pool, function(p) return p:norm() end, setmetatable({ x = 1 }, Point))
case("registered", pool, function(p) return p:norm() end, setmetatable({ x = 1 }, Known))
case("captured", pool, function(x) return captured.f(x) end, 1)
case("direct", pool, captured.f, 1)
case("named", pool, function(x) return require("named").f(x) end, 1)
case("protected", pool, function(x) return select(2, pcall(require, "deep")).f(x) end, 1)
case("cyclic", pool, function(x) return require("ping").f(x) end, 3)
case("number", pool, function(x) return x * factor end, 1)
case("table", pool, function(x) return x * settings.depth[1] end, 1)
case("shared", pool, function() return shared:get()[1] end)
case("argument", pool, math.abs, -16)
case("version", pool:with { version = "v1" }, math.abs, -17)
case("groups", pool:with { groups = { "a" } }, math.abs, -18)
case("options", pool:with { retries = 1, priority = 1, name = "x" }, math.abs, -19)
local first = case("first", pool, function() return 20 end)
case("second", pool, function(x) return x * 2 end, first)
local made = case("made", pool, function() return require("shape").new(2) end)
case("used", pool, function(shape) return shape:area() end, made)
]]

local ALL = "own helper global method registered captured direct named protected cyclic number"
  .. " table shared argument version groups options first second made used"

local function computed(output)
  local names = {}
  for name in output:gmatch("(%a+)\t[^\n]*\tcomputed") do names[#names + 1] = name end
  return table.concat(names, " ")
end

describe("a rerun", function()
  local stored

  local function prepare(place)
    for name, source in pairs(MODULES) do place:write(name .. ".lua", source) end
    stored = stored or place:succeed(SCRIPT, { args = { "run.mw" } }) and place:read()
    place:write("run.mw", stored)
  end

  -- Its results must also be those of a run without the checkpoint.
  local function expect(names, place, script, name)
    local output = place:succeed(script, { args = { "run.mw" }, name = name })
    assert.equal(names, computed(output))
    assert.equal((place:succeed(script):gsub("computed", "")), (output:gsub("computed", "")))
  end

  it("computes nothing after comments, moved lines, renamed locals and a new path", function()
    local place <close> = desk.new()
    prepare(place)
    for name, source in pairs(MODULES) do
      place:write(name .. ".lua", "-- A comment.\n\n" .. source:gsub("%f[%w]x%f[%W]", "y"))
    end
    local script = edit(SCRIPT, "local sum = x + 10; return sum",
      "\n-- Why.\nlocal total = x + 10\n\nreturn total"):gsub("factor", "scale")
    expect("", place, "-- A title.\nlocal unused, other = 1, 2\n" .. script, "moved.lua")
  end)

  for _, row in ipairs {
    { "the function", "x + 15", "x - 15", "own" },
    { "a function that it calls", "x + 10", "x - 10", "helper" },
    { "a global helper", "x + 11", "x - 11", "global" },
    { "a method of an argument", "x * 12", "x * 120", "method" },
    { "a method of a registered class", "x * 13", "x * 130", "registered" },
    { "a captured number", '"captured", 7', '"captured", 7.0', "number" },
    { "a captured table", "{ 8 }", "{ 9 }", "table" },
    { "a shared value", "{ 14 }", "{ 41 }", "shared" },
    { "an argument", "-16", "-61", "argument" },
    { "version", '"v1"', '"v2"', "version" },
    { "groups", '{ "a" }', '{ "b" }', "groups" },
    { "other task options", 'retries = 1, priority = 1, name = "x"', "timeout = 600", "" },
    { "a dependency's result", "return 20", "return 21", "first second" },
    { "a dependency, but not its result", "return 20", "return math.abs(20)", "first" },
    { "init", '"init"', '"other"', ALL },
    { "on_worker", '"enrolled"', '"other"', ALL },
    { "seed", "seed = nil", "seed = 1", ALL },
    { "the workers and their link", "workers = 1", 'workers = 2, transport = "ipc"', "" },
    { "the transport to inline", "workers = 1", 'workers = 1, transport = "inline"', "" },
  } do
    it("computes just what is affected by a change of " .. row[1], function()
      local place <close> = desk.new()
      prepare(place)
      expect(row[4], place, edit(SCRIPT, row[2], row[3]))
    end)
  end

  for _, row in ipairs {
    { "that is captured", "captured", "+ 1", "captured direct" },
    { "that is required by name", "named", "+ 2", "named" },
    { "that another requires", "deep", "+ 3", "named protected" },
    { "in a cycle", "pong", "+ 5", "cyclic" },
    { "whose instance a dependency returns", "shape", "* 6", "made used" },
  } do
    it("computes just what is affected by a change of a module " .. row[1], function()
      local place <close> = desk.new()
      prepare(place)
      place:write(row[2] .. ".lua", edit(MODULES[row[2]], row[3], "- 99"))
      expect(row[4], place, SCRIPT)
    end)
  end

  it("still has the old results once a change is undone", function()
    local place <close> = desk.new()
    prepare(place)
    expect("own", place, edit(SCRIPT, "x + 15", "x - 15"))
    expect("", place, SCRIPT)
  end)

  it("tells apart the results from before and after a reload", function()
    local place <close> = desk.new()
    local script = [[
      local function write(n) assert(io.open("m.lua", "w")):write("return " .. n):close() end
      local function task() return (require "m") end
      write(arg[1])
      local pool <close> = mw.pool { workers = 1, checkpoint = "run.mw" }
      local before = pool:submit(task):get()
      write(arg[2])
      pool:reload()
      print(before, pool:submit(task):get(), pool:stats().reused)]]
    assert.equal("1\t2\t0", (place:succeed(script, { args = { "1", "2" } })))
    assert.equal("1\t3\t1", (place:succeed(script, { args = { "1", "3" } })))
    assert.equal("2\t1\t2", (place:succeed(script, { args = { "2", "1" } })))
  end)

  it("tells apart the results from before and after a reload of what init requires", function()
    local place <close> = desk.new()
    local script = [[
      local function write(n) assert(io.open("m.lua", "w")):write("return " .. n):close() end
      local function task() return mw.current().data end
      write(arg[1])
      local pool <close> = mw.pool {
        workers = 1, checkpoint = "run.mw", init = function() return (require "m") end,
      }
      local view = pool:with { retries = 1 }
      local before = view:submit(task):get()
      write(arg[2])
      pool:reload()
      print(before, view:submit(task):get())]]
    assert.equal("1\t2", (place:succeed(script, { args = { "1", "2" } })))
    assert.equal("1\t3", (place:succeed(script, { args = { "1", "3" } })))
  end)
end)

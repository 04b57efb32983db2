-- Saying which part of a value cannot travel, or is too large to travel often.
local check = require "mw.check"
local core = require "mw.core"

local explain = {}

local MOST_STEPS, REPEATEDLY = 12, 3

---Calls `visit` with the name and value of each variable that a function takes along.
---@param fn function
---@param visit fun(name: string, value: any)
local function each_variable(fn, visit)
  local globals = core.globals_of(fn) or {}
  for i = 1, debug.getinfo(fn, "u").nups do
    local name, value = debug.getupvalue(fn, i)
    if i == globals[0] and type(value) == "table" then
      for _, global in ipairs(globals) do
        visit(global, select(2, pcall(function() return value[global] end)))
      end
    else
      visit(name, value)
    end
  end
end

---@return string
local function step_to(part, holder)
  if type(holder) == "function" then
    local step = " -> _ENV"
    each_variable(holder, function(name, value)
      if rawequal(value, part) then step = " -> " .. name end
    end)
    return step
  end
  for key, value in next, holder do
    if rawequal(key, part) then return "[a key]" end
    if rawequal(value, part) then
      local is_name = type(key) == "string" and key:find("^[%a_][%w_]*$")
      return is_name and "." .. key or ("[%s]"):format(check.show(key))
    end
  end
  return ".(metatable)"
end

---@param chain any[] the value, then what holds it, and so on outward
---@return string
local function path_of(chain)
  local steps = {}
  for i = #chain - 1, 1, -1 do
    if #chain - i <= MOST_STEPS or i <= MOST_STEPS then
      steps[#steps + 1] = step_to(chain[i], chain[i + 1])
    elseif i == MOST_STEPS + 1 then
      steps[#steps + 1] = ("...(%d more)..."):format(#chain - 1 - 2 * MOST_STEPS)
    end
  end
  return (table.concat(steps):gsub("^ %-> ", ""):gsub("^%.", ""))
end

---Raises the error for a value that cannot be encoded.
---@param chain any[]
---@param why string
---@param label string
---@param number integer
---@param by_user boolean
function explain.refuse(chain, why, label, number, by_user)
  local what = label:gsub("%%d", number)
  if #chain > 1 then what = ("'%s' in %s"):format(path_of(chain), what) end
  local message = ("cannot send %s: %s"):format(what, why)
  if by_user then core.blame(message) end
  error(message, 0)
end

---@param fn any
---@param seen table<function, true>
---@return string? name
---@return integer bytes
local function largest_capture(fn, seen)
  local largest, most, holder = nil, 0, nil
  seen[fn] = true
  each_variable(fn, function(name, value)
    local sealed, handle = pcall(core.seal, name, math.maxinteger, false, value)
    local size = sealed and not seen[value] and core.size_of(handle) or 0
    if size > most then largest, most, holder = name, size, value end
  end)
  if type(holder) ~= "function" then return largest, most end
  local inner, size = largest_capture(holder, seen)
  if inner then return inner, size end
  return largest, most
end

---By where the function was written, since a loop makes a new closure for each submit.
---@type table<string, integer>
local large_submits = {}

---Counts a submit of a function that captures much, and warns once if there are several.
---@param fn any
function explain.large_capture(fn)
  if type(fn) ~= "function" then return end
  local info = debug.getinfo(fn, "S")
  local where = ("%s:%d"):format(info.short_src, info.linedefined)
  large_submits[where] = (large_submits[where] or 0) + 1
  if large_submits[where] ~= REPEATEDLY then return end
  local name, bytes = largest_capture(fn, {})
  if not name then return end
  core.say(("the function at %s captures '%s' (%d bytes), which every submit reads again;"
    .. " use pool:share(%s) to do that once"):format(where, name, bytes, name))
end

return explain

-- Finds what can travel by name: loaded modules, and the functions and classes reached from them.
--
-- Sending by value is always safe, so whatever may have been put into a module at run time is left
-- unnamed: plain tables, list items, and functions that were written outside any module.
local core = require "mw.core"

local survey = {}

---A field; an upvalue; or if empty the metatable.
---@alias mw.Step string|{ upvalue: string?, position: integer? }

---@class (private) mw.Place
---@field module string
---@field paths mw.Step[][] Each way to reach the value from the module.

---@type table<any, mw.Place>
survey.places = setmetatable({}, { __mode = "k" })

---@type table<string, string> the master's file, for each module that has come from there
survey.borrowed = {}

---@type table<mw.Engine, true> those that lend modules to remote workers, or save them
local lenders = setmetatable({}, { __mode = "k" })

---Remote workers are to get the module as it is when the master first relies on it.
---@param name string
function survey.pin(name)
  for engine in pairs(lenders) do
    if not engine:is_closed() then core.pin_module(engine, package.path, name) end
  end
end

---@param engine mw.Engine
function survey.lend(engine)
  lenders[engine] = true
  for name in pairs(package.loaded) do
    if type(name) == "string" and not name:find("^mw%.") then survey.pin(name) end
  end
end

local places = survey.places
local DEEPEST, MOST_ENTRIES, MOST_PATHS = 6, 100000, 4
local STANDARD = { "string", "table", "math", "io", "os", "coroutine", "utf8", "debug", "package" }
local OWN_SOURCE = debug.getinfo(1, "S").source:match("^(@.*[/\\])survey%.lua$")
if OWN_SOURCE then core.own_source(OWN_SOURCE) end

local surveyed = setmetatable({}, { __mode = "v" }) -- name to module
local sources = {} -- of Lua modules, as debug.getinfo gives them
local watched = {} -- the names of Lua modules

local function is_c_function(value)
  return type(value) == "function" and debug.getinfo(value, "S").what == "C"
end

---Lua's own stateful iterators are C functions that no worker has.
local function is_iterator(fn)
  local _, first = debug.getupvalue(fn, 1)
  return type(first) == "thread" or io.type(first) ~= nil
    or (type(first) == "string" and debug.getinfo(fn, "u").nups == 3)
end

local function is_from_a_module(fn)
  local info = debug.getinfo(fn, "S")
  if info.what == "C" then return not is_iterator(fn) end
  return sources[info.source] or (OWN_SOURCE and info.source:sub(1, #OWN_SOURCE) == OWN_SOURCE)
end

local function is_module_class(value)
  local has_metamethod, left = false, MOST_ENTRIES // 100
  for key, field in next, value do
    if left == 0 then return false end
    if type(field) == "function" and not is_from_a_module(field) then return false end
    has_metamethod = has_metamethod or (type(key) == "string" and key:find("^__%l") ~= nil)
    left = left - 1
  end
  return has_metamethod
end

local function holds_unnamed_c_function(value)
  if type(value) ~= "table" then return is_c_function(value) and not is_iterator(value) end
  local left = MOST_ENTRIES // 100
  for _, field in next, value do
    if not places[field] and is_c_function(field) and not is_iterator(field) then return true end
    if left == 0 then break end
    left = left - 1
  end
  return false
end

---@param value any
---@param module string
---@param path mw.Step[]
local function claim(value, module, path)
  local place = places[value] or { module = module, paths = {} }
  local is_repeat = false
  for _, other in ipairs(place.paths) do
    is_repeat = is_repeat or (#path == 1 and #other == 1 and path[1] == other[1])
  end
  if place.module == module and #place.paths < MOST_PATHS and not is_repeat then
    table.insert(place.paths, path)
  end
  places[value] = place
  if type(core.known[value]) ~= "string" then core.known[value] = true end
  if watched[place.module] then core.watched[value] = place.module end
end

---Sorted, so that every process finds the same names.
---@param holder table
---@return string[]
local function fields_of(holder)
  local names, left = {}, MOST_ENTRIES
  for name, part in next, holder do
    local leads_on = type(part) == "table" or type(part) == "function"
    if leads_on and type(name) == "string" then names[#names + 1] = name end
    left = left - 1
    if left == 0 then break end
  end
  table.sort(names)
  return names
end

---Calls `visit` with each step that leads from a value to a table or function.
local function each_part(value, visit)
  if type(value) == "function" then
    for i = 1, is_c_function(value) and 0 or debug.getinfo(value, "u").nups do
      local name, part = debug.getupvalue(value, i)
      visit({ upvalue = name, position = i }, part)
    end
    return
  end
  for _, name in ipairs(fields_of(value)) do
    if not visit(name, rawget(value, name)) then return end
  end
  visit({}, debug.getmetatable(value))
end

---Goes breadth first, so that each value is named by its shortest path.
---@param name string
---@param start any
---@param prefix mw.Step[]
---@param modules table<any, true> which are not entered
---@param depth integer
local function explore(name, start, prefix, modules, depth)
  local queue, seen, left = { { value = start, path = prefix } }, { [start] = true }, MOST_ENTRIES
  for _, node in ipairs(queue) do
    each_part(node.value, function(step, part)
      left = left - 1
      local kind = type(part)
      if (kind ~= "table" and kind ~= "function") or modules[part] then return left > 0 end
      local path = table.move(node.path, 1, #node.path, 1, {})
      path[#path + 1] = step
      local is_class = kind == "table" and is_module_class(part)
      local hidden = not is_class and (node.hidden or type(node.value) == "function")
      local is_ours = kind == "table" or is_from_a_module(part)
      local is_public = kind == "function" and is_ours and not hidden
      if is_class or is_public then claim(part, name, path) end
      if is_ours and not seen[part] and #path < depth then
        seen[part] = true
        queue[#queue + 1] = { value = part, path = path, hidden = hidden }
      end
      return left > 0
    end)
    if left <= 0 then return end
  end
end

---Whether a worker can be expected to find the module. Notes where a Lua module came from.
local function is_requirable(name, module)
  local file = survey.borrowed[name] or package.searchpath(name, package.path)
  if file then sources["@" .. file], watched[name] = true, true end
  return file ~= nil or holds_unnamed_c_function(module)
    or package.searchpath(name, package.cpath) ~= nil
end

---A host's functions are globals, or lie in global tables.
local function explore_globals(modules)
  for _, name in ipairs(fields_of(_G)) do
    local value = rawget(_G, name)
    local is_new = not modules[value] and not places[value]
    if is_new and holds_unnamed_c_function(value) then
      claim(value, "_G", { name })
      explore("_G", value, { name }, modules, 3)
    elseif type(value) == "function" and places[value] then
      claim(value, "_G", { name }) -- the name found first may be an alias that workers lack
    end
  end
end

---@return string[] names of those not yet surveyed, the standard ones first
---@return table<any, true> modules all that are loaded
local function list_modules()
  local names, modules, rank = {}, { [_G] = true }, {}
  for i, name in ipairs(STANDARD) do rank[name] = i end
  for name, module in next, package.loaded do
    if type(name) == "string" and (type(module) == "table" or type(module) == "function") then
      modules[module] = type(module) == "table" or nil
      if surveyed[name] ~= module and module ~= _G and not name:find("^mw%.") then
        names[#names + 1] = name
      end
    end
  end
  table.sort(names, function(a, b)
    if rank[a] or rank[b] then return (rank[a] or math.huge) < (rank[b] or math.huge) end
    return a < b
  end)
  return names, modules
end

---Takes in the modules and host functions that have come since the last survey.
function survey.update()
  local names, modules = list_modules()
  if not places[_G] then
    claim(_G, "_G", {})
    for name, value in pairs(core.standard) do
      if type(value) == "function" then claim(value, "_G", { name }) end
    end
  end
  local found = {}
  for _, name in ipairs(names) do
    local module = package.loaded[name]
    surveyed[name] = module
    survey.pin(name)
    if name == "mw" or core.standard[name] == module then
      claim(module, name, {})
      explore(name, module, {}, modules, 1)
    elseif is_requirable(name, module) then
      found[#found + 1] = name
      claim(module, name, {})
    end
  end
  for _, name in ipairs(found) do explore(name, package.loaded[name], {}, modules, DEEPEST) end
  explore_globals(modules)
end

core.standard._G, core.standard._VERSION = _G, _VERSION
for _, name in ipairs(STANDARD) do core.standard[name] = package.loaded[name] end
for name in ([[assert collectgarbage dofile error getmetatable ipairs load loadfile next pairs pcall
  print rawequal rawget rawlen rawset require select setmetatable tonumber tostring type warn
  xpcall]]):gmatch("%l+") do
  if is_c_function(rawget(_G, name)) then core.standard[name] = _G[name] end
end

return survey

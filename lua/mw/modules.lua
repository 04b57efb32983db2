-- References to what travels by name: making one, and following it on arrival.
local check = require "mw.check"
local core = require "mw.core"
local survey = require "mw.survey"

local modules = {}

local function pack(...) return core.pack("a module's name", math.maxinteger, ...) end

local function line_of(value)
  return type(value) == "function" and debug.getinfo(value, "S").linedefined or nil
end

---The encoded message for a named value, or nil.
---@param value any
---@return string?
function modules.reference(value)
  if not survey.places[value] and type(value) == "function" then survey.update() end
  local place = survey.places[value]
  if not place then return nil end
  core.known[value] = pack("module", place.module, pack(place.paths, type(value), line_of(value)))
  return core.known[value]
end

---@param value any
---@param step mw.Step
---@return any
local function follow(value, step)
  if type(step) == "string" then
    if type(value) ~= "table" then return nil end
    return rawget(value, step) or select(2, pcall(function() return value[step] end))
  end
  if not step.upvalue then return debug.getmetatable(value) end
  for i = 1, type(value) == "function" and debug.getinfo(value, "u").nups or 0 do
    local name, part = debug.getupvalue(value, i)
    if name == step.upvalue then return part end
  end
  -- A stored result outlives the renaming of a local.
  return type(value) == "function" and select(2, debug.getupvalue(value, step.position)) or nil
end

---A field may have been pointed at another function at run time, so the line breaks a tie.
local function find(name, module, route)
  local paths, kind, line = core.unpack(route)
  local found
  for _, path in ipairs(paths) do
    local value = module
    for _, step in ipairs(path) do value = follow(value, step) end
    if type(value) == kind and line_of(value) == line then return value end
    if type(value) == kind then found = found or value end
  end
  if found then return found end
  local words = { name }
  for i, step in ipairs(paths[1]) do
    words[i + 1] = type(step) == "string" and step or ("(%s)"):format(step.upvalue or "metatable")
  end
  error(("there is no %s %s on %s; what a program adds to a module or to _G does not travel,"
    .. " and a host's functions need the pool option 'command'")
    :format(kind, table.concat(words, "."), (core.identity())), 0)
end

local PLAIN = { number = true, boolean = true, string = true }
local MOST_FIELDS = 1000

---@param module table
---@return table<any, any>? nil for a large one
local function plain_fields(module)
  local fields, left = {}, MOST_FIELDS
  for field, value in next, module do
    if left == 0 then return nil end
    if PLAIN[type(value)] then fields[field] = value end
    left = left - 1
  end
  return fields
end

---Notes the plain fields of the loaded modules, by which a task's later changes to one are known.
---@param afresh? boolean also of those that have been noted
function modules.note_pristine(afresh)
  local pristine = core.pristine
  for _, module in next, package.loaded do
    if type(module) == "table" and (afresh or not pristine[module]) then
      pristine[module] = plain_fields(module)
    end
  end
end

local function load_module(name)
  if name == "_G" then return _G end
  local loaded, module = pcall(require, name)
  if loaded then
    modules.note_pristine()
    return module
  end
  error(("cannot load module '%s' on %s (search path '%s', C path '%s'): %s")
    :format(name, core.identity(), package.path, package.cpath, tostring(module)), 0)
end

local found = setmetatable({}, { __mode = "k" }) -- module to route to value

---@param name string
---@param route string
---@return any
function modules.resolve(name, route)
  local module = package.loaded[name] or load_module(name)
  found[module] = found[module] or {}
  found[module][route] = found[module][route] or find(name, module, route)
  return found[module][route]
end

---Raises an error unless the module has these plain fields here.
---@param name string
---@param fields table<string, any>
function modules.insist(name, fields)
  local module = package.loaded[name]
  for field, theirs in pairs(type(module) == "table" and fields or {}) do
    if rawget(module, field) ~= theirs and theirs == theirs then
      error(("%s.%s differs on this worker"):format(name, field), 0)
    end
  end
end

local warned = {}

---Warns, once for each, of the master's plain fields that have other values here.
---@param name string
---@param fields table<string, any>
function modules.compare(name, fields)
  local module = package.loaded[name]
  for field, theirs in pairs(type(module) == "table" and fields or {}) do
    local ours, label = rawget(module, field), name .. "." .. field
    if ours ~= theirs and theirs == theirs and not warned[label] then
      warned[label] = true
      core.say(("%s is %s on the master but %s on this worker; run-time changes to a module do not"
        .. " travel, so pass the value as an argument or set it in 'init'")
        :format(label, check.show(theirs), check.show(ours)))
    end
  end
end

return modules

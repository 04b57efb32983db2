-- Classes that travel by a name which the program has given them, and codecs for userdata.
local check = require "mw.check"
local core = require "mw.core"
local survey = require "mw.survey"

local registry = {}

---@class mw.Codec
---@field encode fun(object: any): ... Turns an object into values that can travel.
---@field decode fun(...): any Makes an object from those values.

---@class (private) mw.Registration
---@field name string
---@field metatable? table
---@field type? string The name of a C library's metatable, which each process has its own of.
---@field codec? mw.Codec
---@field is_own? boolean Every process has it, so it is not passed on.
---@field inherited? boolean From the master.

---@type table<string, mw.Registration>
local by_name = {}
---@type table<table|string, mw.Registration>
local by_class = {}
---What a class travels under when it has no name. By this a worker knows the table that it already
---has, and updates it, so that the instances and functions it has kept stay of one class.
---@type table<table, integer>
local identities = setmetatable({}, { __mode = "k" })

local function pack(...) return core.pack("a registered class", math.maxinteger, ...) end

---@param entry mw.Registration
local function name_class(entry)
  if not entry.metatable or by_class[entry.metatable] ~= entry then return end
  core.make_class(entry.metatable)
  local known = core.known[entry.metatable]
  if type(known) == "number" then identities[entry.metatable] = known end
  core.known[entry.metatable] = pack("class", entry.name)
  core.reduced[entry.metatable] = entry.codec and true
end

---@param entry mw.Registration
local function unname_class(entry)
  if not entry.metatable or by_class[entry.metatable] ~= entry then return end
  core.known[entry.metatable] = survey.places[entry.metatable] and true
    or identities[entry.metatable]
  core.reduced[entry.metatable] = nil
end

---@param entry mw.Registration
local function enter(entry)
  local old = by_name[entry.name]
  if old then unname_class(old) end
  for _, class in pairs(old and { old.type, old.metatable } or {}) do
    if by_class[class] == old then by_class[class] = nil end
  end
  by_name[entry.name] = entry
  if entry.type then by_class[entry.type] = entry end
  if entry.metatable then by_class[entry.metatable] = entry end
  name_class(entry)
end

---Makes a class travel by this name. With a codec its instances, userdata above all, travel as
---the values that `codec.encode` returns.
---@param name string
---@param metatable table
---@param codec? mw.Codec
function registry.register(name, metatable, codec)
  check.argument(type(name) == "string" and name ~= "", 1, "register", "name", name)
  check.argument(not (by_name[name] or {}).is_own, 1, "register", "name that mw does not use", name)
  check.argument(type(metatable) == "table", 2, "register", "metatable", metatable)
  check.argument(codec == nil or (type(codec) == "table" and check.is_callable(codec.encode)
    and check.is_callable(codec.decode)), 3, "register", "table with encode and decode", codec)
  local c_type = rawget(metatable, "__name")
  if type(c_type) ~= "string" or debug.getregistry()[c_type] ~= metatable then c_type = nil end
  enter { name = name, metatable = metatable, type = c_type, codec = codec }
  core.count_registration()
end

---Registers one of mw's own classes.
---@param name string
---@param metatable table
function registry.register_own(name, metatable)
  enter { name = name, metatable = metatable, is_own = true }
end

---The name of one of mw's own classes; nil for any other table.
---@param class table
---@return string?
function registry.own_name(class)
  local entry = by_class[class]
  return entry and entry.is_own and entry.name or nil
end

---@param name string
---@return mw.Registration
function registry.find(name)
  return by_name[name]
    or error(("no class is registered as '%s' on %s; call mw.register there first")
      :format(name, (core.identity())), 0)
end

---@param object any
---@return mw.Registration?
function registry.of(object)
  local metatable = debug.getmetatable(object)
  return metatable and (by_class[metatable] or by_class[rawget(metatable, "__name")])
end

---The registrations, encoded for workers. One that cannot travel is left for them to make.
---@return string?
function registry.export()
  local entries, definitions = {}, {}
  for _, entry in pairs(by_name) do
    if not entry.is_own then entries[#entries + 1] = entry end
  end
  if #entries == 0 then return nil end
  survey.update()
  for _, entry in ipairs(entries) do unname_class(entry) end
  for _, entry in ipairs(entries) do
    local definition = { name = entry.name, type = entry.type, codec = entry.codec }
    if not entry.type then definition.metatable = entry.metatable end
    local travels, why = pcall(pack, definition)
    if travels or why == "not enough memory" then definitions[#definitions + 1] = definition end
  end
  local packed, bytes = pcall(pack, definitions)
  for _, entry in ipairs(entries) do name_class(entry) end
  return packed and bytes or error(bytes, 0)
end

---Takes on the master's registrations, apart from those that this process has made itself.
---@param bytes string
function registry.import(bytes)
  for _, entry in ipairs(core.unpack(bytes, true)) do
    entry.inherited = true
    if not by_name[entry.name] or by_name[entry.name].inherited then enter(entry) end
  end
end

return registry

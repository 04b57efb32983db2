-- The codec's hooks: what becomes of a value that cannot simply be copied.
local core = require "mw.core"
local modules = require "mw.modules"
local lazy = require "mw.lazy"
local registry = require "mw.registry"
local survey = require "mw.survey"

local codec = {}

---@type table<table, string>
local reasons = {}

---Makes encoding refuse the instances of a class.
---@param metatable table
---@param why string
function codec.forbid(metatable, why)
  reasons[metatable], core.reduced[metatable] = why, true
end

---@type table<table, { kind: string, reduce: function }>
local reducers = {}

---Makes the instances of one of this library's classes travel as what `reduce` returns, for the
---builder of that kind.
---@param metatable table
---@param kind string
---@param reduce function
function codec.define(metatable, kind, reduce)
  reducers[metatable] = { kind = kind, reduce = reduce }
end

---@param value any
---@return string
local function why_not(value)
  local metatable = debug.getmetatable(value) or {}
  if reasons[metatable] then return reasons[metatable] end
  if type(value) == "thread" then return "it is a coroutine" end
  if type(value) == "function" then return "it is a C function that no module or global holds" end
  if io.type(value) == "file" then return "it is an open file" end
  if io.type(value) then return "it is a file" end
  return ("it is a userdata (%s) with no codec; see mw.register")
    :format(tostring(rawget(metatable, "__name") or "of no named type"))
end

local function after_encode(name, succeeded, ...)
  if succeeded then return true, "object", name, ... end
  return nil, ("the codec for '%s' failed: %s"):format(name, tostring((...)))
end

---Returns an encoded message, or true and the values for one, or nil and a reason.
function core.hooks.reduce(value)
  local reference = modules.reference(value)
  if reference then return reference end
  local own = reducers[debug.getmetatable(value)]
  if own then return true, own.kind, own.reduce(value) end
  local entry = registry.of(value)
  if not (entry and entry.codec) then return nil, why_not(value) end
  return after_encode(entry.name, pcall(entry.codec.encode, value))
end

---By kind, what makes a value of the parts that it travelled as.
---@type table<string, function>
local builders = { module = modules.resolve }
codec.builders = builders

codec.define(core.Share, "share", core.Share.get)

function builders.bound(...) return lazy.require("mw.bound").rebuild(...) end

function builders.share(value) return core.seal("a shared value", math.maxinteger, false, value) end

function builders.class(name)
  local entry = registry.find(name)
  return entry.metatable or debug.getregistry()[entry.type]
end

function builders.object(name, ...)
  local entry = registry.find(name)
  if not entry.codec then error(("class '%s' is registered with no codec"):format(name), 0) end
  return entry.codec.decode(...)
end

function core.hooks.rebuild(kind, ...)
  return (builders[kind] or error("encoded data is damaged", 0))(...)
end

core.hooks.survey = survey.update
core.hooks.compare = modules.compare
function core.hooks.refuse(...) return lazy.require("mw.explain").refuse(...) end
function core.hooks.large_capture(fn) return lazy.require("mw.explain").large_capture(fn) end

---A value that each worker receives once.
---@class mw.Share
---@field get fun(self: mw.Share): any The value, which must not be modified.

function core.Share:__tostring() return ("mw.share (%d bytes)"):format(core.size_of(self)) end

return codec

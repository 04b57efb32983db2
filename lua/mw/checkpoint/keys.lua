-- What goes into the keys of stored results. A change here makes every stored result useless.
local core = require "mw.core"
local lineage = require "mw.checkpoint.lineage"
local registry = require "mw.registry"
local sources = require "mw.checkpoint.sources"
local survey = require "mw.survey"
require "mw.checkpoint.classes"

local keys = {}

---The bounds that the digest being made has met, and that have no lineage yet.
---@type mw.Trace[]
local unsettled = {}
---Those of the pool that it is for.
local modules = sources.new()

---Collects the modules that a digest meets, if that is wanted.
---@type table<string, string>?
local modules_met

---@param name string
---@return string
local function digest_of_module(name)
  local digest = modules:digest(name)
  if modules_met then modules_met[name] = digest end
  return digest
end

---@param place mw.Place
---@return string
local function name_of(place)
  local words = { place.module, digest_of_module(place.module) }
  for _, step in ipairs(place.paths[1]) do
    words[#words + 1] = type(step) == "string" and "." .. step or "^" .. (step.position or "")
  end
  return table.concat(words, "\0")
end

local unordered = { [{}] = true, [{}] = true }
---What holds an actor has no digest: its results rest on a state that no checkpoint has.
local has_met_actor = false

---A digest that has met a bound with no lineage is not kept, since it is about to change.
---@param share mw.Share
---@return string?
local function digest_of_share(share)
  local before = #unsettled
  local digest = modules.of_values[share] or core.digest(false, core.unseal(share))
  if #unsettled == before then modules.of_values[share] = digest end
  return digest
end

---Callbacks on the master may capture things that cannot travel, so nothing is refused here.
function core.hooks.identify(value)
  local metatable = debug.getmetatable(value)
  if type(value) == "function" and not survey.places[value] then survey.update() end
  if survey.places[value] then return name_of(survey.places[value]) end
  local trace = lineage.traces[value]
  if trace and not trace.settled then unsettled[#unsettled + 1] = trace end
  if trace then return trace.name end
  if metatable == core.Share then return digest_of_share(value) or unordered end
  if metatable and rawget(metatable, "__name") == "mw.actor" then
    has_met_actor = true
    return unordered
  end
  local entry = registry.of(value)
  if entry and entry.codec then
    return { entry.name, entry.codec, table.pack(pcall(entry.codec.encode, value)) }
  end
  if type(value) == "table" and not core.reduced[metatable] then return registry.own_name(value) end
  return ("%s %s"):format(type(value), metatable and rawget(metatable, "__name") or "")
end

core.hooks.identify_module = digest_of_module

---Until the result is closed, digests are for this pool.
---@param pool mw.Pool
---@return table
local function digests_for(pool)
  local outer_unsettled, outer_modules = unsettled, modules
  pool._sources = pool._sources or sources.new()
  unsettled, modules = {}, pool._sources
  return setmetatable({}, {
    __close = function() unsettled, modules = outer_unsettled, outer_modules end,
  })
end

---What a bound's lineage is made from. One item's results may rest on another's offer, so the whole
---list of a `map` counts.
---@param pool mw.Pool
---@param context? string
---@param digest? string
---@return string?
local function digest_of_call(pool, context, digest)
  return digest and context and core.digest(false, context, digest, pool._mapped)
end

---A bound takes its lineage from the first digest that meets it, and then counts as that.
---@param pool mw.Pool
---@param context? string the rest of the key; nil if that has no digest
---@param ... any
---@return string? digest nil if there is none that another process would find again
local function digest_of(pool, context, ...)
  local _ <close> = digests_for(pool)
  local in_process = pool._settings.transport == "inline"
  local digest = core.digest(in_process, ...)
  if #unsettled == 0 then return digest end
  local met = #unsettled
  local call = digest_of_call(pool, context, digest)
  for i = 1, met do unsettled[i]:settle(call) end
  return (core.digest(in_process, ...))
end

---For a value that a worker is given outside any call.
---@param pool mw.Pool
---@param value any
function keys.note_data(pool, value)
  local _ <close> = digests_for(pool)
  core.digest(false, value)
  for _, trace in ipairs(unsettled) do trace:note_sent_as_data() end
end

---As a digest for keys, but with no warning and no effect on a bound.
---@param pool mw.Pool
---@param ... any
---@return string
function keys.fingerprint(pool, ...)
  local _ <close> = digests_for(pool)
  return core.digest(false, ...) or ""
end

---As `digest_of`, with a warning if there is none.
---@param pool mw.Pool
---@param context? string
---@param ... any
---@return string?
local function digest_in(pool, context, ...)
  has_met_actor = false
  local digest = digest_of(pool, context, ...)
  if not digest and not pool._has_warned_of_keys then
    pool._has_warned_of_keys = true
    core.say(("checkpoint '%s' cannot store some results, which will be computed again after a"
      .. " resume: their tasks hold %s"):format(pool._settings.checkpoint, has_met_actor
      and "an actor" or "a table whose keys cannot be ordered, being tables or functions"))
  end
  return digest
end

---@param pool mw.Pool
---@param ... any
---@return string?
function keys.digest(pool, ...) return digest_in(pool, "", ...) end

---The modules in each pool's own digest, with the digests that they had then.
---@type table<mw.Pool, table<string, string>>
local founding_modules = setmetatable({}, { __mode = "k" })

---For a task's function or arguments. A pool's digest is made once, so if a reload has changed a
---module of its `init`, that must count here.
function core.hooks.digest(pool, context, ...)
  local digest = digest_in(pool, context, ...)
  local _ <close> = digests_for(pool)
  for trace in pairs(pool._unsettled) do
    if not trace.first_call then trace:note_call(digest_of_call(pool, context, digest)) end
  end
  local changed
  for name, old in pairs(founding_modules[pool]) do
    if modules:digest(name) ~= old then
      changed = changed or {}
      changed[name] = modules:digest(name)
    end
  end
  return digest and changed and core.digest(false, digest, changed) or digest
end

---What a view's tasks have in common.
---@param pool mw.Pool
---@param options mw.TaskOptions
---@return string?
function keys.of_terms(pool, options)
  if not pool._digest then return nil end
  local groups = {}
  for _, group in ipairs(options.groups --[[@as mw.Group[] ]]) do groups[group] = true end
  return (core.digest(false, pool._digest, options.version, groups))
end

---What a pool's tasks have in common.
---@param pool mw.Pool
---@param on_worker? function the user's own
---@return string?
function keys.of_pool(pool, on_worker)
  local _ <close> = setmetatable({}, { __close = function() modules_met = nil end })
  modules_met = {}
  founding_modules[pool] = modules_met
  return keys.digest(pool, pool._settings.init, on_worker)
end

return keys

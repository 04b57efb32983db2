-- The options of pools and of tasks: their names, what they take, and their defaults.
local check = require "mw.check"
local core = require "mw.core"
local defaults = require "mw.defaults"
local lazy = require "mw.lazy"
local units = require "mw.units"

local options = {}

---@alias mw.Group string|integer

---@class mw.TaskOptions
---@field groups? mw.Group[]|mw.Group The task runs on a worker in one of these.
---@field priority? number Higher runs first; ties go in order of submission. Default 0.
---@field retries? number Reruns after an error or a timeout. Default 0.
---@field max_crashes? number Worker deaths charged to a task before it fails. Default 5.
---@field timeout? number Seconds allowed for one attempt.
---@field deadline? number Seconds from its submission by which it should have ended.
---@field cost? number An estimate of the task's work, in any unit.
---@field after? mw.Future[]|mw.Future Futures that must succeed first.
---@field name? string A label for messages.
---@field cores? integer How many of its host's cores the task occupies. Default 1.
---@field memory? number|string How much of its host's memory it occupies, as in "2G".
---@field version? string|number Names the version of what the task reads.
---@field ordered? boolean If false, `imap` yields as tasks finish.
---@field keep_going? boolean If true, a failure in `map` or `imap` is returned and not raised.
---@field progress? boolean Forces the display of progress on or off.

---@class mw.PoolOptions
---@field workers? integer|{ min: integer?, max: integer? } Default: one for each usable CPU.
---@field transport? "shm"|"ipc"|"inline" `"inline"` runs tasks in this process, for debuggers.
---@field init? fun(data: any): any Runs on each worker before its first task.
---@field benchmark? fun(): any Runs on each worker first; the result is `worker.benchmark`.
---@field on_worker? fun(worker: mw.Worker): any Runs on the master; the result is its `data`.
---@field seed? integer Gives each task its own repeatable `math.random` stream.
---@field lost_after? number Seconds of silence after which a worker is lost. Default 30.
---@field on_suspend? "reassign"|"wait" What becomes of a silent worker's tasks.
---@field command? string[]|string The worker's command line, for hosts that embed Lua.
---@field checkpoint? string A path. A rerun reuses the results that are stored there.
---@field resume? "fresh"|"force" Start over; or accept a driver's changed `work`.
---@field listen? string `"tcp://HOST:PORT"` or `"files://FOLDER"`, for remote workers.
---@field key_file? string The key that they must hold.
---@field name? string The pool's name.
---@field announce? boolean Lets `mw worker --name` find the pool on its subnets.
---@field launch? table A launcher from `mw.launch`, or a list of them. Implies `listen`.
---@field pattern? "load-balancing"|"round-robin"|"fastest"|"planned"|"adaptive"|string
---@field objective? mw.Objective What the pattern aims at. Default `"throughput"`.
---@field log? string A path for the run's events, as JSON Lines.
---@field save_failures? integer So many failed tasks are saved for `mw replay`. Default 100.
---@field history? string A path. Times that are kept there stand in for a missing `cost`.
---@field max_transfers? integer Files that travel to or from remote workers at once. Default 16.
---@field max_value_size? integer Bytes in one encoded value. Default 1 GiB.

---@class (private) mw.Rule
---@field expected string
---@field accepts fun(value: any): any
---@field default any

options.MOST_WORKERS = 4096

---@param expected string
---@param accepts fun(value: any): any
---@param default? any
---@return mw.Rule
local function rule(expected, accepts, default)
  return { expected = expected, accepts = accepts, default = default }
end

local function of_type(name)
  return function(value) return type(value) == name end
end

---@param words string[]
---@return string
local function alternatives(words)
  return ('"%s" or "%s"'):format(table.concat(words, '", "', 1, #words - 1), words[#words])
end

---@param words string[] the first is the default
---@return mw.Rule
local function one_of(words)
  local known = {}
  for _, word in ipairs(words) do known[word] = true end
  return rule(alternatives(words), function(value) return known[value] end, words[1])
end

local PATTERN = one_of { "load-balancing", "round-robin", "fastest", "planned", "adaptive" }

local function count_from(least)
  return function(value) return value == math.huge or check.whole(value, least) end
end

---@param most integer
---@param default? integer
---@return mw.Rule
local function count_up_to(most, default)
  return rule(("count from 1 to %d"):format(most),
    function(value) return check.whole(value, 1, most) end, default)
end

local function is_positive(value) return type(value) == "number" and value > 0 end

---Accepts one such value, or a list of them with no other keys.
local function one_or_list(accepts)
  return function(value)
    if type(value) ~= "table" then return accepts(value) end
    local count = 0
    for _ in pairs(value) do count = count + 1 end
    for i = 1, count do
      if not accepts(value[i]) then return false end
    end
    return true
  end
end

---@param value any
---@return boolean
function options.is_group(value)
  return type(value) == "string" or check.whole(value, math.mininteger) ~= nil
end

---@param value any
---@return boolean
function options.is_future(value) return getmetatable(value) == core.Future end

local is_word, is_path = check.is_text, check.is_path

local function is_command(value)
  return one_or_list(is_word)(value) and #value > 0
end

---The fewest and the most workers that a value of `workers` asks for, or nil if it is wrong.
---@param value any
---@return integer? least
---@return integer? most
function options.worker_range(value)
  if type(value) ~= "table" then
    local count = check.whole(value, 0, options.MOST_WORKERS)
    return count, count
  end
  for key in pairs(value) do
    if key ~= "min" and key ~= "max" then return nil end
  end
  local least = check.whole(value.min or 0, 0, options.MOST_WORKERS)
  local most = least and check.whole(value.max or math.max(least, core.cpu_count()), least,
    options.MOST_WORKERS)
  return most and least, most
end

options.WORKERS = ("count up to %d, or { min =, max = } with min <= max,")
  :format(options.MOST_WORKERS)

local TASK = {
  groups = rule("string, integer or list of them", one_or_list(options.is_group)),
  priority = rule("number", function(value) return type(value) == "number" and value == value end),
  retries = rule("count", count_from(0), 0),
  max_crashes = rule("count of at least 1", count_from(1), 5),
  timeout = rule("positive number of seconds", is_positive),
  deadline = rule("number of seconds", function(value)
    return type(value) == "number" and value > -math.huge
  end),
  cost = rule("number that is not negative", function(value)
    return value == 0 or is_positive(value)
  end),
  after = rule("future or list of futures", one_or_list(options.is_future)),
  name = rule("string", is_word),
  cores = count_up_to(1 << 20),
  memory = rule(units.BYTES, units.bytes),
  version = rule("string or number", function(value)
    return type(value) == "string" or type(value) == "number"
  end),
  ordered = rule("boolean", of_type "boolean", true),
  keep_going = rule("boolean", of_type "boolean", false),
  progress = rule("boolean", of_type "boolean"),
}

local POOL = {
  workers = rule(options.WORKERS, options.worker_range),
  transport = one_of { "shm", "ipc", "inline" },
  init = rule("function", check.is_callable),
  benchmark = rule("function", check.is_callable),
  on_worker = rule("function", check.is_callable),
  seed = rule("integer", function(value) return check.whole(value, math.mininteger) end),
  lost_after = rule("at least 0.05 seconds", function(value)
    return type(value) == "number" and value >= 0.05
  end, 30),
  on_suspend = one_of { "reassign", "wait" },
  command = rule("command line or list of words", is_command),
  checkpoint = rule("path", is_path),
  listen = rule('"tcp://HOST:PORT" or "files://FOLDER"', function(value)
    return lazy.require("mw.address").parse(value)
  end),
  key_file = rule("path", is_path),
  name = rule("string of 1 to 255 bytes", function(value)
    return is_path(value) and #value < 256
  end),
  announce = rule("boolean", of_type "boolean"),
  launch = rule("launcher from mw.launch, or list of them,", function(value)
    return lazy.require("mw.launch").is_launchers(value)
  end),
  resume = rule('"fresh" or "force"', one_of { "fresh", "force" }.accepts),
  pattern = rule(PATTERN.expected .. ", or a registered pattern,", function(value)
    return PATTERN.accepts(value) or lazy.require("mw.adapt.patterns").find(value)
  end, PATTERN.default),
  objective = one_of { "throughput", "latency", "deadline" },
  log = rule("path", is_path),
  save_failures = rule("count", count_from(0), 100),
  history = rule("path", is_path),
  max_transfers = count_up_to(1 << 20, 16),
  max_value_size = rule("bytes from 1024 to 2^31", function(value)
    return check.whole(value, 1024, 1 << 31)
  end, 1 << 30),
}

options.rule, options.one_of, options.one_or_list = rule, one_of, one_or_list
options.TASK, options.POOL = TASK, POOL

---@param name any
---@param rules table<string, mw.Rule>
---@return string
local function advice(name, rules)
  if type(name) ~= "string" then return "options are given by name" end
  if TASK[name] then return "it is a task option, for pool:with" end
  if POOL[name] then return "it is a pool option, for mw.pool" end
  return ("did you mean '%s'?"):format(check.nearest(name, rules))
end

---A checked copy of `given`, filled in from `base` or else from the defaults.
---@param rules table<string, mw.Rule>
---@param call { verb: string, position: integer? }
---@param given any
---@param base? table
---@return table
function options.merge(rules, call, given, base)
  check.argument(type(given) == "table", call.position or 1, call.verb, "table of options", given)
  local merged = {}
  for name, each in pairs(rules) do
    if base then merged[name] = base[name] else merged[name] = each.default end
  end
  for name, value in pairs(given) do
    local each = rules[name]
    if not each then
      core.blame(("bad argument #%d to '%s' (unknown option '%s'; %s)")
        :format(call.position or 1, call.verb, tostring(name), advice(name, rules)))
    elseif not each.accepts(value) then
      core.blame(("bad option '%s' to '%s' (%s expected, got %s)")
        :format(name, call.verb, each.expected, check.sketch(value)))
    end
    merged[name] = value
  end
  return merged
end

---@param given any
---@param base? mw.TaskOptions
---@return mw.TaskOptions
function options.for_task(given, base)
  local merged = options.merge(TASK, { verb = "with" }, given, base)
  merged.memory = units.bytes(merged.memory)
  for _, name in ipairs { "groups", "after" } do
    local value = merged[name]
    merged[name] = type(value) == "table" and table.move(value, 1, #value, 1, {}) or { value }
  end
  return merged
end

---What a pool has for the options that it is not given.
---@return mw.PoolOptions
function options.pool_defaults()
  local found = defaults.read_all(POOL)
  for name, each in pairs(POOL) do
    if found[name] == nil then found[name] = each.default end
  end
  return found
end

---For `mw run --chaos`. It may change the settings.
---@type fun(settings: table, verb: string)?
options.on_check = nil

---Refuses options that are right one by one, but not together. Otherwise they are taken.
---@param settings mw.PoolOptions
---@param verb string
---@param takes_defaults boolean
function options.check_pool(settings, verb, takes_defaults)
  local function refuse(name, why)
    core.blame(("bad option '%s' to '%s' (%s)"):format(name, verb, why))
  end
  local function need(name, why, flag_form)
    if not (takes_defaults and defaults.has("announce")) then refuse("announce", why) end
    core.blame(("%s needs %s%s")
      :format(defaults.label("announce"), defaults.label(name, "announce"), flag_form or ""))
  end
  local is_remote = settings.listen or settings.launch
  if is_remote and settings.transport == "inline" then
    refuse("transport", "an inline pool cannot have remote workers")
  elseif settings.announce and not settings.name then
    need("name", "it needs the option 'name'")
  elseif settings.announce and not (is_remote and (settings.listen or "tcp:"):find("^tcp:")) then
    need("listen", "it needs 'listen' with a tcp:// address", " with a tcp:// address")
  elseif is_remote and settings.name and not POOL.name.accepts(settings.name) then
    refuse("name", POOL.name.expected .. " expected")
  elseif settings.history and settings.history == settings.checkpoint then
    refuse("history", "the checkpoint has that path")
  elseif settings.history and settings.history == settings.log then
    refuse("history", "the log has that path")
  elseif settings.log and settings.log == settings.checkpoint then
    refuse("log", "the checkpoint has that path")
  end
  if settings.launch and lazy.require("mw.launch").is_dry(settings.launch) then
    settings.checkpoint = nil -- it must be left as it is
  end
  if not takes_defaults then return end
  defaults.review(settings)
  defaults.spend()
  if options.on_check then options.on_check(settings, verb) end
end

---@param given any
---@param base? mw.PoolOptions
---@return mw.PoolOptions
function options.for_pool(given, base)
  local settings = options.merge(POOL, { verb = "pool" }, given, base)
  options.check_pool(settings, "pool", base ~= nil)
  return settings
end

return options

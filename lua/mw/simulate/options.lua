-- What a simulation is given: its platform, and distributions of work.
local check = require "mw.check"
local core = require "mw.core"
local draw = require "mw.simulate.draw"
local options = require "mw.options"
local units = require "mw.units"

local simulate_options = {}

---The lists describe hosts, among which the workers are spread evenly. A shorter one repeats.
---@class mw.Platform
---@field workers? integer Default: one for each usable CPU.
---@field pattern? string A pool's, or `"ideal"`.
---@field objective? mw.Objective
---@field slots? integer Workers for each `mw worker`. Default: they are the master's own.
---@field managers? integer Those among which the `mw worker`s are spread. Default: none.
---@field speeds? number|number[] A task of 1 s takes 0.5 s at a speed of 2.
---@field latency? number|number[] Seconds one way between the master and a host.
---@field bandwidth? number|string|(number|string)[] Bytes a second, each way. Default: no limit.
---@field load? number|number[] The mean number of other processes on a worker's core.
---@field load_period? number Seconds between changes of the load. Default 60.
---@field lifetime? number Mean seconds until a worker is evicted. Default: never.
---@field outage? number Seconds until it is replaced. Default 0.
---@field error? number The variability of the tasks' costs around their true times.
---@field overhead? number A worker's seconds on each task, besides the task's own.
---@field benchmark? boolean Whether the speeds are known from the start.
---@field seed? integer Default 1.
---@field history? string A pool's, for the times and bytes that a workflow does not state.

---@class mw.Distribution
---@field tasks integer
---@field seconds? number The mean, at a speed of 1. Default 1.
---@field variability? number The standard deviation over the mean. Default 0.
---@field distribution? "gamma"|"lognormal"|"uniform"
---@field costs? boolean Whether the tasks have a `cost`. Default: if they vary.
---@field input? number|string Bytes that go to each task.
---@field output? number|string Bytes that come from it.
---@field rate? number Tasks that arrive each second, at random. Default: all at once.
---@field deadline? number Each task's, from its arrival.

simulate_options.MOST_WORKERS, simulate_options.MOST_TASKS = 100000, 5000000
simulate_options.LONGEST = 1e9

local rule = options.rule

local function within(least, most)
  return function(value) return type(value) == "number" and value >= least and value <= most end
end

local function count_to(most)
  return rule(("count from 1 to %d"):format(most), function(value)
    return check.whole(value, 1, most)
  end)
end

---@param single mw.Rule
---@return mw.Rule
local function or_list(single)
  local accepts = options.one_or_list(single.accepts)
  return rule(single.expected:gsub(",$", "") .. ", or list of them,", function(value)
    return accepts(value) and (type(value) ~= "table" or #value > 0)
  end, single.default)
end

local function seconds(default)
  return rule("seconds from 0 to 1e9", within(0, simulate_options.LONGEST), default)
end

local function period(default)
  return rule("seconds from 1e-6 to 1e9", within(1e-6, simulate_options.LONGEST), default)
end

local function variability() return rule("number from 0 to 10", within(0, 10), 0) end

local BOOLEAN = rule("boolean", function(value) return type(value) == "boolean" end)
local BYTES = rule(units.BYTES, units.bytes, 0)
local PATTERN = options.POOL.pattern
-- Between two processes of one machine.
local LOCAL_LATENCY = 2.5e-5

local PLATFORM = {
  workers = count_to(simulate_options.MOST_WORKERS),
  pattern = rule('"ideal", ' .. PATTERN.expected, function(value)
    return value == "ideal" or PATTERN.accepts(value)
  end, PATTERN.default),
  objective = options.POOL.objective,
  slots = count_to(options.MOST_WORKERS),
  managers = count_to(simulate_options.MOST_WORKERS),
  speeds = or_list(rule("number from 0.001 to 1000", within(1e-3, 1e3), 1)),
  latency = or_list(rule("seconds from 0 to 3600", within(0, 3600), LOCAL_LATENCY)),
  bandwidth = or_list(rule('bytes a second, or a size such as "10M"', function(value)
    return (units.bytes(value) or 0) > 0
  end)),
  load = or_list(rule("number from 0 to 1000", within(0, 1000), 0)),
  load_period = period(60),
  lifetime = period(),
  outage = seconds(0),
  error = variability(),
  overhead = seconds(),
  benchmark = BOOLEAN,
  history = options.POOL.history,
  seed = rule("integer", options.POOL.seed.accepts, 1),
}

local NEEDS = { outage = "lifetime", load_period = "load" }

local SWEEP = {}
for name, each in pairs(PLATFORM) do SWEEP[name] = each end
SWEEP.workers, SWEEP.pattern = or_list(PLATFORM.workers), or_list(PLATFORM.pattern)

local DISTRIBUTION = {
  tasks = count_to(simulate_options.MOST_TASKS),
  seconds = seconds(1),
  variability = variability(),
  distribution = options.one_of { "gamma", "lognormal", "uniform" },
  costs = BOOLEAN,
  input = BYTES,
  output = BYTES,
  rate = rule("tasks a second, from 1e-6 to 1e9,", within(1e-6, 1e9)),
  deadline = seconds(),
}

simulate_options.SWEEP, simulate_options.DISTRIBUTION = SWEEP, DISTRIBUTION

---The usual advice on a misplaced option would send the user to a pool.
local function merge(rules, call, given)
  for name in pairs(type(given) == "table" and given or {}) do
    local is_elsewhere = SWEEP[name] or DISTRIBUTION[name]
    if not rules[name] and (is_elsewhere or options.POOL[name] or options.TASK[name]) then
      core.blame(("bad argument #%d to '%s' (option '%s' %s)"):format(call.position, call.verb,
        name, is_elsewhere and "belongs in the other argument" or "is not simulated"))
    end
  end
  return options.merge(rules, call, given)
end

---@param given any
---@param verb "run"|"sweep"
---@return mw.Platform
function simulate_options.platform(given, verb)
  local platform = merge(verb == "sweep" and SWEEP or PLATFORM, { verb = verb, position = 2 },
    given == nil and {} or given)
  platform.workers = platform.workers or core.cpu_count()
  for name, needed in pairs(NEEDS) do
    if given and given[name] and not given[needed] then
      core.say(("option '%s' has no effect without '%s'"):format(name, needed))
    end
  end
  return platform
end

---@param given table
---@param verb string
---@return mw.Distribution
function simulate_options.distribution(given, verb)
  local shape = merge(DISTRIBUTION, { verb = verb, position = 1 }, given)
  if not shape.tasks then
    core.blame(("bad argument #1 to '%s' (option 'tasks' is missing)"):format(verb))
  elseif shape.distribution == "uniform" and shape.variability > draw.WIDEST_UNIFORM then
    core.blame(("bad option 'variability' to '%s' (a uniform distribution has at most 0.577)")
      :format(verb))
  end
  return shape
end

return simulate_options

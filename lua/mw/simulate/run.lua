-- One simulation: some phases of work, on one platform, under one pattern.
local adapt = require "mw.adapt"
local core = require "mw.core"
local problem = require "mw.reading.problem"
local units = require "mw.units"
local work = require "mw.simulate.work"

local run = {}

---@class mw.PhasePrediction
---@field tasks integer
---@field makespan number Seconds until the last result.
---@field utilization number The part of the workers' time that went into results, from 0 to 1.
---@field latency number Mean seconds from a task's being ready until its result.
---@field missed integer Tasks that ended after their deadlines.
---@field bytes number Of inputs and outputs, on all links.
---@field recalled integer
---@field requeued integer
---@field evictions integer

---@class mw.Prediction: mw.PhasePrediction
---@field workers integer
---@field pattern string
---@field objective mw.Objective
---@field phases mw.PhasePrediction[]
---@field switches mw.Switch[]
---@field done_by integer[] Tasks by worker, host after host.

-- A worker's seconds on each task, from the benchmarks of `true` as a command and of `map`.
local FOR_A_PROGRAM, FOR_A_FUNCTION = 0.002, 1e-7
-- A task that lasts this many lifetimes succeeds once in 1,000 attempts.
local MOST_LIFETIMES = 6.9
local ENDLESS = "a task is evicted again and again: with its link's time, it outlasts the workers"
local IDEALS = { "planned", "fastest", "load-balancing" }
local SUMMED = { "tasks", "makespan", "missed", "bytes", "recalled", "requeued", "evictions" }

---@param platform mw.Platform
---@return table[] hosts
local function hosts_of(platform)
  local lists, count = {}, 1
  for _, name in ipairs { "speeds", "latency", "bandwidth", "load" } do
    lists[name] = type(platform[name]) == "table" and platform[name] or { platform[name] }
    count = math.max(count, #lists[name])
  end
  local hosts, workers = {}, platform.workers
  for i = 1, math.min(count, workers) do
    local function pick(name) return lists[name][(i - 1) % math.max(#lists[name], 1) + 1] end
    hosts[i] = {
      workers = (workers - i) // count + 1, speed = pick "speeds", latency = pick "latency",
      bandwidth = units.bytes(pick "bandwidth"), load = pick "load",
    }
  end
  return hosts
end

---@param phase mw.Phase
---@param hosts table[]
---@param lifetime? number
local function refuse_endless(phase, hosts, lifetime)
  local cores, speed = work.measure(phase, "cores"), 0
  for _, host in ipairs(hosts) do speed = math.max(speed, host.speed) end
  if cores > hosts[1].workers then
    problem.raise(nil, "a task needs %d cores, and the largest host has %d", cores,
      hosts[1].workers)
  end
  local longest = work.measure(phase, "seconds") / speed
  if lifetime and longest > MOST_LIFETIMES * lifetime then
    problem.raise(nil, "a task of %.3g s would hardly ever end on workers that last %.3g s",
      longest, lifetime)
  end
end

---@param simulation mw.Simulation
---@param adapter mw.Adapter
---@param phase mw.Phase
---@param workers integer
---@return mw.PhasePrediction
local function run_phase(simulation, adapter, phase, workers)
  simulation:begin(phase)
  repeat
    local status = simulation:run()
    if status == "census" then adapter:review() end
    if status == "endless" then problem.raise(nil, ENDLESS) end
  until status == "over"
  local found = simulation:result()
  found.tasks, found.latency = phase.count, found.latency / math.max(phase.count, 1)
  found.utilization = found.makespan > 0 and found.working / (workers * found.makespan) or 0
  found.working = nil
  return found
end

---@param phases mw.Phase[] with their costs
---@param platform mw.Platform
---@param pattern string
---@return mw.Prediction prediction with no totals yet
local function run_phases(phases, platform, pattern)
  local hosts, is_ideal = hosts_of(platform), platform.pattern == "ideal"
  local overhead, workers = FOR_A_FUNCTION, platform.workers --[[@as integer]]
  for _, phase in ipairs(phases) do
    refuse_endless(phase, hosts, platform.lifetime)
    if phase.are_programs then overhead = FOR_A_PROGRAM end
  end
  for _, host in ipairs(is_ideal and hosts or {}) do host.latency = 0 end
  local simulation <close> = core.simulation {
    hosts = hosts, overhead = is_ideal and 0 or platform.overhead or overhead,
    load_period = platform.load_period, lifetime = platform.lifetime, outage = platform.outage,
    benchmark = is_ideal or platform.benchmark, is_ideal = is_ideal, seed = platform.seed,
    slots = not is_ideal and (platform.slots or platform.managers and 1) or nil,
    managers = not is_ideal and platform.managers or nil,
  }
  local adapter = adapt.new(simulation, {
    pattern = pattern, objective = platform.objective,
    clock = function() return simulation:now() end,
    most_workers = function() return workers end,
  })
  local found = {}
  for i, phase in ipairs(phases) do found[i] = run_phase(simulation, adapter, phase, workers) end
  return { phases = found, switches = adapter.switches, done_by = simulation:done_by() }
end

---How far a prediction is behind another, as a fraction, in what the objective cares for.
---@param found mw.PhasePrediction
---@param other mw.PhasePrediction
---@param objective mw.Objective
---@return number
function run.behind(found, other, objective)
  if objective == "deadline" then
    return (found.missed - other.missed) / math.max(found.tasks, 1)
  end
  local measure = objective == "latency" and "latency" or "makespan"
  return found[measure] == other[measure] and 0 or found[measure] / other[measure] - 1
end

---The best that any pattern does in each phase, with exact knowledge and no overhead.
---@param phases mw.Phase[]
---@param platform mw.Platform
---@return mw.Prediction
local function run_ideal(phases, platform)
  local best = run_phases(phases, platform, IDEALS[1])
  for i = 2, #IDEALS do
    for at, found in ipairs(run_phases(phases, platform, IDEALS[i]).phases) do
      local behind = run.behind(found, best.phases[at], platform.objective)
      if behind < 0 or (behind == 0 and found.makespan < best.phases[at].makespan) then
        best.phases[at] = found
      end
    end
  end
  return best
end

---@param prediction mw.Prediction
local function add_up(prediction)
  for _, name in ipairs(SUMMED) do
    local sum = 0
    for _, phase in ipairs(prediction.phases) do sum = sum + phase[name] end
    prediction[name] = sum
  end
  local waited, used = 0, 0
  for _, phase in ipairs(prediction.phases) do
    waited, used = waited + phase.latency * phase.tasks, used + phase.utilization * phase.makespan
  end
  prediction.latency = waited / math.max(prediction.tasks, 1)
  prediction.utilization = prediction.makespan > 0 and used / prediction.makespan or 0
end

---Raises a problem if the work cannot end on the platform.
---@param phases mw.Phase[] with no costs yet
---@param platform mw.Platform checked
---@return mw.Prediction
function run.predict(phases, platform)
  local is_ideal, told = platform.pattern == "ideal", {}
  for i, phase in ipairs(phases) do
    told[i] = work.estimate(phase, platform.seed, not is_ideal and platform.error or nil)
  end
  local found = is_ideal and run_ideal(told, platform)
    or run_phases(told, platform, platform.pattern)
  add_up(found)
  found.workers, found.pattern = platform.workers, platform.pattern
  found.objective = platform.objective
  return found
end

return run

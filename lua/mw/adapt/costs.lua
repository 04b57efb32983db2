-- The built-in patterns' cost functions. Each is the form that list scheduling suggests for one
-- characteristic, times a weight that is fitted to simulations.
local weights = require "mw.adapt.weights"

local costs = {}

-- 1%, for all that the forms leave out. Near 0, any noise would be 5% of a score.
costs.BASE = 0.2
-- Past this many times a task's own time, more overhead changes no choice.
local MOST_OVERHEAD = 4
-- The master's seconds for a task of its own, and for an item of a `map`.
local FOR_A_SINGLE, FOR_AN_ITEM = 1e-6, 6e-8
-- Less waiting work than this is not recalled for an idle worker.
local LAST_BATCH = 0.002
-- With more workers, the scheduler does not plan.
local MOST_PLANNED = 1024
-- A real machine's time slices, which are not simulated, upset a plan of many tasks that are much
-- shorter. `bench/patterns.lua phases` shows a loss of over 10% in a run of half a second.
local SLICE, SLICED_RUN, SLICED_LOSS = 0.001, 0.5, 2

---What the forms share. Times are in mean task times.
---@class (private) mw.Terms
---@field s mw.Situation
---@field each number tasks for each worker
---@field length number what the ideal pattern achieves: a makespan or a mean latency
---@field extreme number standard deviations by which the unluckiest worker is behind
---@field bound number tasks that a worker is bound to, if things go badly for it
---@field crowded number from 0 to 1: whether tasks wait for workers

---@param s mw.Situation
---@param objective mw.Objective
---@param is_static boolean
---@return mw.Terms
local function terms_of(s, objective, is_static)
  local each = s.tasks / s.workers
  local longest = 1 + s.time_variability * math.sqrt(2 * math.log(s.tasks))
  return {
    s = s,
    each = each,
    length = objective == "throughput" and math.max(each, longest / s.fastest)
      or math.max(each / 2, 1 / s.fastest),
    extreme = math.sqrt(2 * math.log(s.workers)),
    bound = is_static and math.max(each, 1) or 1,
    crowded = math.min(each / 2, 1),
  }
end

---@param t mw.Terms
---@param variability number
---@return number
local function straggling(t, variability)
  return variability * t.extreme * math.sqrt(t.bound) * t.crowded / t.length
end

---@param t mw.Terms
---@param seconds number for each task
---@return number
local function on_master(t, seconds)
  return math.min(math.min(t.s.workers, t.s.tasks) * seconds / t.s.task_time, MOST_OVERHEAD)
end

---@type table<string, fun(t: mw.Terms): number>
local FORMS = {
  time_variability = function(t) return straggling(t, t.s.time_variability) end,
  estimate_error = function(t) return straggling(t, t.s.estimate_error) end,
  load_variability = function(t) return straggling(t, t.s.load_variability) end,
  speed_variability = function(t)
    return (1 / t.s.slowest - 1) * t.bound * math.min(t.each, 1) / t.length
  end,
  -- A long task may fall to a slow worker.
  mismatch = function(t)
    return (1 / t.s.slowest - 1) * t.s.time_variability * math.sqrt(t.bound) / t.length
  end,
  -- With a choice of workers, it matters which is taken.
  spare_workers = function(t) return (t.s.fastest - 1) * math.max(1 - t.each, 0) end,
  link_variability = function(t)
    local share = math.min(t.s.transfer_time / t.s.task_time, MOST_OVERHEAD)
    return share * t.s.link_variability * t.bound / t.length
  end,
  overhead = function(t) return math.min(t.s.overhead / t.s.task_time, MOST_OVERHEAD) end,
  master_load = function(t) return on_master(t, FOR_AN_ITEM) end,
  selection = function(t) return on_master(t, FOR_A_SINGLE * t.s.singles) end,
  -- A batch that suits the average worker lasts longer on a slow one.
  batching = function(t)
    return math.min((1 / t.s.slowest - 1) * LAST_BATCH / (t.length * t.s.task_time), 1)
  end,
}

---@param s mw.Situation
---@return number
local function time_slices(s)
  local length = s.tasks * s.task_time / s.workers
  return SLICED_LOSS * math.max(1 - s.task_time / SLICE, 0) * math.min(length / SLICED_RUN, 1)
end

---The characteristics, before they are weighted.
---@param name string of a built-in pattern
---@param objective mw.Objective
---@return table<string, mw.CostFunction>
function costs.forms(name, objective)
  local forms = {}
  for characteristic, form in pairs(FORMS) do
    forms[characteristic] = function(situation)
      return form(terms_of(situation, objective, name == "round-robin"))
    end
  end
  return forms
end

---An objective for which the pattern has no weights rules it out.
---@param name string
---@return table<mw.Objective, table<string, mw.CostFunction>>
function costs.of(name)
  local all = {}
  local function base(situation)
    return name == "planned" and situation.workers > MOST_PLANNED and math.huge or costs.BASE
  end
  for objective, by_pattern in pairs(weights) do
    local forms = costs.forms(name, objective)
    all[objective] = by_pattern[name]
      and { base = base, time_slices = name == "planned" and time_slices or nil }
    for characteristic, weight in pairs(by_pattern[name] or {}) do
      local form = forms[characteristic]
      all[objective][characteristic] = function(situation) return weight * form(situation) end
    end
  end
  return all
end

return costs

-- The patterns by name: the scheduler's rules that each stands for, and its cost functions.
local check = require "mw.check"
local core = require "mw.core"
local costs = require "mw.adapt.costs"
local options = require "mw.options"

local patterns = {}

---@alias mw.Objective "throughput"|"latency"|"deadline"
---@alias mw.Placement "any"|"best"|"turn"|"plan"
---How far a pattern is behind the ideal one, in units of 5%. Infinity rules it out.
---@alias mw.CostFunction fun(situation: mw.Situation): number

---@class mw.Pattern
---@field order? "submitted"|"longest"|"shortest" Among tasks of one priority.
---@field place? mw.Placement To any free worker, the best free one, each in turn, or by a plan.
---@field heuristic? string With `place = "plan"`, one of `mw.plan`'s.
---@field ahead? number Seconds of work that a worker is sent in advance.
---@field costs? table<mw.Objective, mw.CostFunction|table<any, mw.CostFunction>> Summed if several.

---@class (private) mw.SchedulerRules: mw.Pattern
---@field by_deadline boolean

patterns.BUILT_IN = { "round-robin", "load-balancing", "fastest", "planned" }

local RESERVED = { adaptive = true, ideal = true, all = true }

-- With single tasks at stake, little may wait behind a task that turns out long.
local HURRIED = 0.001

---@type table<string, mw.Pattern>
local known = {
  ["round-robin"] = { place = "turn" },
  ["load-balancing"] = {},
  fastest = { place = "best", order = "longest" },
  planned = { place = "plan", order = "longest" },
}
local names, is_built_in = table.move(patterns.BUILT_IN, 1, #patterns.BUILT_IN, 1, {}), {}
for name, pattern in pairs(known) do pattern.costs, is_built_in[name] = costs.of(name), true end

local function is_cost(value)
  if type(value) ~= "table" or check.is_callable(value) then return check.is_callable(value) end
  for _, each in pairs(value) do
    if not check.is_callable(each) then return false end
  end
  return next(value) ~= nil
end

local function are_costs(value)
  if type(value) ~= "table" then return false end
  for objective, cost in pairs(value) do
    if not (options.POOL.objective.accepts(objective) and is_cost(cost)) then return false end
  end
  return true
end

local FIELDS = {
  order = options.one_of { "submitted", "longest", "shortest" },
  place = options.one_of { "any", "best", "turn", "plan" },
  heuristic = options.one_of(core.HEURISTICS),
  ahead = options.rule("seconds from 1e-6 to 3600", function(value)
    return type(value) == "number" and value >= 1e-6 and value <= 3600
  end),
  costs = options.rule("table of objectives to functions", are_costs),
}

---Adds a pattern, which a pool can then name and `adaptive` can choose. For a built-in one, it
---replaces the cost functions that are given.
---@param name string
---@param given mw.Pattern
function patterns.register(name, given)
  local verb = "register_pattern"
  local is_name = type(name) == "string" and name:find("^[%w_.-]+$") and not RESERVED[name]
  check.argument(is_name, 1, verb, "name of letters, digits and _.- that is not reserved", name)
  local pattern = options.merge(FIELDS, { verb = verb, position = 2 }, given, {})
  local own_costs = {}
  for objective, cost in pairs(is_built_in[name] and known[name].costs or {}) do
    own_costs[objective] = cost
  end
  for objective, cost in pairs(pattern.costs or {}) do own_costs[objective] = cost end
  pattern.costs = nil
  if is_built_in[name] and next(pattern) then
    core.blame(("bad option '%s' to '%s' (a built-in pattern takes only 'costs')")
      :format(next(pattern), verb))
  elseif pattern.heuristic and pattern.place ~= "plan" then
    core.blame(("bad option 'heuristic' to '%s' (it needs place = \"plan\")"):format(verb))
  end
  if not known[name] then names[#names + 1] = name end
  known[name] = is_built_in[name] and known[name] or pattern
  known[name].costs = own_costs
end

---@return string[] names the built-in ones first, without "adaptive"
function patterns.names() return table.move(names, 1, #names, 1, {}) end

---@param name any
---@return mw.Pattern?
function patterns.find(name) return known[name] end

---What the scheduler must do for a pattern under an objective.
---@param name string
---@param objective mw.Objective
---@return mw.SchedulerRules
function patterns.rules(name, objective)
  local pattern, is_hurried = known[name], objective ~= "throughput"
  local order = pattern.order or "submitted"
  if objective == "latency" and (is_built_in[name] or not pattern.order) then order = "shortest" end
  return {
    order = order,
    place = pattern.place or "any",
    heuristic = pattern.heuristic or is_hurried and "mct" or "best",
    ahead = pattern.ahead or is_hurried and HURRIED or nil,
    by_deadline = objective == "deadline",
  }
end

return patterns

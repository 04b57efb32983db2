-- Maps independent tasks to unequal machines, from the time that each is expected to take on each.
require "mw" -- it tells our lines from the caller's, whom errors blame
local check = require "mw.check"
local core = require "mw.core"
local options = require "mw.options"
local problem = require "mw.reading.problem"
local read = require "mw.plan.read"

---@alias mw.Heuristic "mct"|"min-min"|"max-min"|"sufferage"|"segmented-min-min"
---|"segmented-sympathy"|"annealing"|"genetic"|"best"

---@class mw.PlanOptions
---@field heuristic? mw.Heuristic Default `"best"`.
---@field seconds? number How long a search may take. Default 1, or no limit with `iterations`.
---@field iterations? integer A limit on a search that makes it repeatable.
---@field seed? integer Default 1.

---@class mw.Plan
---@field assignment integer[] Each task's machine, from 1.
---@field makespan number When the last machine finishes.
---@field lower_bound number No assignment has a smaller makespan.

---@class mw.MatrixShape
---@field tasks? integer
---@field machines? integer

---@class mw.Planner
---@overload fun(times: number[][], options?: mw.PlanOptions): mw.Plan
local plan = {}

local DEFAULT_SECONDS = 1

local function is_heuristic(value)
  for _, name in ipairs(core.HEURISTICS) do
    if value == name then return true end
  end
  return false
end

local function whole_from(least)
  return function(value) return check.whole(value, least) end
end

local SOLVE = {
  heuristic = options.rule("one of " .. table.concat(core.HEURISTICS, ", "), is_heuristic, "best"),
  seconds = options.rule("number of seconds", function(value)
    return type(value) == "number" and value >= 0
  end),
  iterations = options.rule("count", whole_from(0)),
  seed = options.rule("integer", whole_from(math.mininteger), 1),
}

local COUNT = options.rule("count of at least 1", whole_from(1))
local LOAD = { tasks = COUNT, machines = COUNT }

---@param times number[][] A row for each task, with its time on each machine.
---@param given? mw.PlanOptions
---@return mw.Plan
function plan.solve(times, given)
  check.argument(type(times) == "table" and (#times > 0 or next(times) == nil), 1, "solve",
    "list of rows", times)
  local chosen = options.merge(SOLVE, { verb = "solve", position = 2 }, given or {})
  if #times == 0 then return { assignment = {}, makespan = 0.0, lower_bound = 0.0 } end
  local assignment, makespan, lower_bound = core.plan(times, chosen.heuristic,
    chosen.seconds or chosen.iterations and math.huge or DEFAULT_SECONDS,
    chosen.iterations or math.maxinteger, chosen.seed)
  return { assignment = assignment, makespan = makespan, lower_bound = lower_bound }
end

---Reads the times from a Braun file or from CSV.
---@param path string
---@param shape? mw.MatrixShape For a file that does not tell its own.
---@return number[][]? times
---@return string? message What is wrong, after the file and the line.
function plan.load(path, shape)
  check.argument(type(path) == "string", 1, "load", "path", path)
  return problem.catch(read.file, path,
    options.merge(LOAD, { verb = "load", position = 2 }, shape or {}))
end

setmetatable(plan --[[@as table]], { __call = function(_, ...) return plan.solve(...) end })

return plan

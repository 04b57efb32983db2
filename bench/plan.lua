-- Measures the static heuristics: `best` against its lower bound, and how Min-Min's time grows.
-- usage: lua5.4 bench/plan.lua [FILE ...]      With files, it measures `best` on those alone.
local mw = require "mw"
local plan = require "mw.plan"

local SECONDS = 5

---The range-based method of Braun et al., with high heterogeneity of tasks and of machines.
---@return number[][]
local function generate(tasks, machines, is_consistent)
  math.randomseed(tasks, machines)
  local rows = {}
  for task = 1, tasks do
    local row, size = {}, 1 + 2999 * math.random()
    for machine = 1, machines do row[machine] = size * (1 + 999 * math.random()) end
    if is_consistent then table.sort(row) end
    rows[task] = row
  end
  return rows
end

local function measure_best(name, rows)
  local found = plan(rows, { seconds = SECONDS })
  local min_min = plan(rows, { heuristic = "min-min" }).makespan
  print(("%-28s best %.3f: %.2f%% above its bound, %.1f%% below Min-Min"):format(name,
    found.makespan, 100 * (found.makespan / found.lower_bound - 1),
    100 * (1 - found.makespan / min_min)))
end

local function measure_min_min(tasks)
  local rows = generate(tasks, 100, false)
  local start = mw.clock()
  plan(rows, { heuristic = "min-min" })
  print(("%-28s Min-Min in %.2f s"):format(tasks .. " x 100", mw.clock() - start))
end

for _, file in ipairs(arg) do measure_best(file:match("[^/]*$"), assert(plan.load(file))) end
if #arg > 0 then return end

for _, shape in ipairs { { 128, 32 }, { 2048, 64 }, { 100000, 100 } } do
  for _, kind in ipairs { "inconsistent", "consistent" } do
    measure_best(("%d x %d, %s"):format(shape[1], shape[2], kind),
      generate(shape[1], shape[2], kind == "consistent"))
  end
end
for _, tasks in ipairs { 25000, 50000, 100000, 200000 } do measure_min_min(tasks) end

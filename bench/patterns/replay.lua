-- Recorded workflows, replayed on real workers as scaled sleeps, beside the simulator's prediction.
local mw = require "mw"
local simulate = require "mw.simulate"

local COUNTS, SECONDS = { 4, 16 }, 4 -- of workers; that a replay is scaled to take

---The same graph, with a `sleep` for each task.
local function as_sleeps(file, scale)
  local flow = mw.workflow()
  for _, step in ipairs(mw.workflow.load(file)._graph.order) do
    local seconds, after = step.cost * scale, {}
    for i, parent in ipairs(step.parents) do after[i] = parent.name end
    flow:task {
      name = step.name, after = after, cost = seconds,
      command = { "sleep", ("%.6f"):format(seconds) },
    }
  end
  return flow
end

local function measure(flow, workers)
  local folder = os.tmpname()
  os.remove(folder)
  local began = mw.clock()
  local outcome = flow:run { workers = workers, folder = folder }
  local seconds = mw.clock() - began
  require("mw.core").files.remove(folder)
  assert(outcome.ok, outcome.why)
  return seconds
end

return function(...)
  assert(..., "give some WfFormat files")
  local worst = 0
  print(("%-48s %7s %9s %9s %7s"):format("workflow", "workers", "simulated", "measured", "error"))
  for _, file in ipairs { ... } do
    for _, workers in ipairs(COUNTS) do
      local flow = as_sleeps(file, SECONDS / simulate(file, { workers = workers }).makespan)
      local predicted, measured = simulate(flow, { workers = workers }).makespan,
        measure(flow, workers)
      local off = 100 * (predicted / measured - 1)
      worst = math.max(worst, math.abs(off))
      print(("%-48s %7d %7.3f s %7.3f s %+6.1f%%")
        :format(file:match("[^/]*$"), workers, predicted, measured, off))
    end
  end
  print(("The worst error is %.1f%%."):format(worst))
end

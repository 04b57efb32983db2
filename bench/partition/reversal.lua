-- Partitioning by edge reversal, which the GRAND paper suggests without giving an algorithm. In
-- scheduling by edge reversal the sinks of an acyclic graph act, and then turn their edges round,
-- which makes new sinks. Here a task acts by choosing its site, so neighbours never choose at once.
local layout = require "mw.workflow.partition.layout"
local partition = require "mw.workflow.partition"
local refine = require "mw.workflow.partition.refine"

local reversal = {}

---The tasks in the order in which they first become sinks.
---@param work mw.FlowWork
---@return integer[]
local function first_period(work)
  local leaving, order = {}, {}
  for task = 1, work.count do leaving[task] = 0 end
  for _, parent in ipairs(work.parents) do leaving[parent] = leaving[parent] + 1 end
  for task = 1, work.count do order[#order + 1] = leaving[task] == 0 and task or nil end
  for _, sink in ipairs(order) do
    for at = work.first_parent[sink], work.first_parent[sink + 1] - 1 do
      local parent = work.parents[at]
      leaving[parent] = leaving[parent] - 1
      if leaving[parent] == 0 then order[#order + 1] = parent end
    end
  end
  return order
end

---It has the same limits, attempts and refinement as the library's methods.
---@type mw.Divider
function reversal.divide(work, sites)
  local order = first_period(work)
  return partition.search(work, sites, function(tasks, how)
    local placed = layout.new(tasks, how.phases, how.capacities)
    for _, task in ipairs(order) do placed:place(task) end
    refine.run(placed, how.random, 6)
    return placed.site_of --[[@as integer[] ]]
  end)
end

return reversal

-- For independent tasks: each site gets a run of neighbours, in proportion to its capacity. If
-- there are edges after all, it gets such a run of each phase.
local phases = require "mw.workflow.partition.phases"

local blocks = {}

---@param work mw.FlowWork
---@param capacities number[] by site
---@return integer[] sites by task
function blocks.divide(work, capacities)
  local depth, deepest = phases.depths(work)
  local ends, sums, counts, passed, current, site_of = {}, {}, {}, {}, {}, {}
  for site, capacity in ipairs(capacities) do ends[site] = (ends[site - 1] or 0) + capacity end
  for phase = 1, deepest do
    sums[phase], counts[phase], passed[phase], current[phase] = 0, 0, 0, 1
  end
  for task, phase in ipairs(depth) do
    if not work.fixed[task] then
      sums[phase], counts[phase] = sums[phase] + work.cost[task], counts[phase] + 1
    end
  end
  for task, phase in ipairs(depth) do
    if not work.fixed[task] then
      local part = sums[phase] > 0 and work.cost[task] / sums[phase] or 1 / counts[phase]
      local middle = (passed[phase] + part / 2) * ends[#ends]
      while current[phase] < #ends and middle > ends[current[phase]] do
        current[phase] = current[phase] + 1
      end
      passed[phase] = passed[phase] + part
    end
    site_of[task] = work.fixed[task] or current[phase]
  end
  return site_of
end

return blocks

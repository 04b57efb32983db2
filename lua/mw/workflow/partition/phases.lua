-- Balance in time. The tasks of one depth are a phase, and each site may have only so much of each
-- phase: a site with its fair share of the sum could still have all of the first phase.
local heap = require "mw.heap"

local phases = {}

-- With more tasks than this for each worker, a phase is taken to divide evenly.
local FEW_ROUNDS = 6

---A site may have `max(time[phase] * its capacity, least[phase])` of weight.
---@class (private) mw.Phases
---@field of integer[] by task
---@field weight number[] by task
---@field time number[]
---@field least number[]

---@class (private) mw.Tolerance
---@field slack number the part of the whole time that imbalance may add
---@field fills? boolean a site may be filled for as long as the phase must last anyway

---@param work mw.FlowWork
---@return integer[] depth by task, from 1
---@return integer deepest
function phases.depths(work)
  local depth, first, parents, deepest = {}, work.first_parent, work.parents, 0
  for task = 1, work.count do
    local above = 0
    for at = first[task], first[task + 1] - 1 do
      if depth[parents[at]] > above then above = depth[parents[at]] end
    end
    depth[task] = above + 1
    if above == deepest then deepest = above + 1 end
  end
  return depth, deepest
end

local function is_less(a, b) return a < b end

---@param costs number[] more than there are workers
---@param workers integer
---@return number time if the longest go first
local function time_in_rounds(costs, workers)
  table.sort(costs)
  local ends = heap.new(is_less, table.move(costs, #costs - workers + 1, #costs, 1, {}))
  local last = costs[#costs]
  for i = #costs - workers, 1, -1 do
    local finish = ends[1] + costs[i]
    ends:drop_top()
    ends:push(finish)
    last = math.max(last, finish)
  end
  return last
end

---@param work mw.FlowWork
---@param depth integer[]
---@param counts integer[]
---@param workers integer
---@return table<integer, number> times of the phases that take a few rounds
local function time_short_phases(work, depth, counts, workers)
  local found = {}
  for task, phase in ipairs(depth) do
    if counts[phase] > workers and counts[phase] <= FEW_ROUNDS * workers then
      found[phase] = found[phase] or {}
      table.insert(found[phase], work.cost[task])
    end
  end
  for phase, costs in pairs(found) do found[phase] = time_in_rounds(costs, workers) end
  return found
end

---@param work mw.FlowWork
---@param workers integer of all sites
---@param tolerance mw.Tolerance
---@return mw.Phases
function phases.new(work, workers, tolerance)
  local depth, deepest = phases.depths(work)
  local sums, counts, longest, time, weight, whole = {}, {}, {}, {}, {}, 0
  for phase = 1, deepest do sums[phase], counts[phase], longest[phase] = 0, 0, 0 end
  for task, phase in ipairs(depth) do
    local cost = work.cost[task]
    sums[phase], counts[phase] = sums[phase] + cost, counts[phase] + 1
    if cost > longest[phase] then longest[phase] = cost end
  end
  local short = tolerance.fills and time_short_phases(work, depth, counts, workers)
  for phase = 1, deepest do
    local needed = math.max(sums[phase] / workers, longest[phase])
    time[phase] = short and (short[phase] or needed) or sums[phase] / workers
    whole = whole + needed
  end
  -- Half of the slack goes to all phases alike, which frees the light ones to follow their files.
  for phase = 1, deepest do
    time[phase] = time[phase] + tolerance.slack / 2 * (time[phase] + whole / deepest)
    sums[phase] = 0
  end
  -- Two tasks of over half a phase cannot share a worker, so each counts as all of one.
  for task, phase in ipairs(depth) do
    local cost = work.cost[task]
    weight[task] = short and 2 * cost > time[phase] and time[phase] or cost
    sums[phase] = sums[phase] + weight[task]
  end
  for phase = 1, deepest do
    time[phase] = math.max(time[phase], sums[phase] / workers) * (1 + 1e-9)
  end
  return { of = depth, weight = weight, time = time, least = longest }
end

return phases

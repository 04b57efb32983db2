-- How long work would take on sites, by list scheduling: a free worker takes the ready task with
-- the longest path after it, as the runner has it do.
local heap = require "mw.heap"

local model = {}

---@param work mw.FlowWork
---@return integer[][] children
---@return number[] remaining
local function rank(work)
  local children, remaining = {}, {}
  for task = 1, work.count do children[task], remaining[task] = {}, 0 end
  for task = work.count, 1, -1 do
    remaining[task] = remaining[task] + work.cost[task]
    for at = work.first_parent[task], work.first_parent[task + 1] - 1 do
      local parent = work.parents[at]
      table.insert(children[parent], task)
      remaining[parent] = math.max(remaining[parent], remaining[task])
    end
  end
  return children, remaining
end

---@param work mw.FlowWork
---@param sites mw.FlowSite[]
---@return fun(site_of: integer[]?): number, integer[] schedule gives the makespan and each task's
---site. With no `site_of`, the sites take turns at any task
function model.of(work, sites)
  local children, remaining = rank(work)
  local function outranks(a, b)
    return remaining[a] > remaining[b] or remaining[a] == remaining[b] and a < b
  end
  return function(site_of)
    local free, ready, missing, ends, ran_on = {}, {}, {}, {}, {}
    local running = heap.new(function(a, b) return ends[a] < ends[b] end, {})
    local now, turn = 0, 0
    for i, site in ipairs(sites) do
      free[i], ready[i] = site.workers, not site_of and ready[1] or heap.new(outranks, {})
    end
    local function release(task) ready[site_of and site_of[task] or 1]:push(task) end
    local function start_all()
      local passed = 0
      while passed < #sites do
        turn, passed = turn % #sites + 1, passed + 1
        local task = free[turn] > 0 and ready[turn][1]
        if task then
          ready[turn]:drop_top()
          free[turn], ran_on[task], passed = free[turn] - 1, turn, 0
          ends[task] = now + work.cost[task] / sites[turn].speed
          running:push(task)
        end
      end
    end
    for task = 1, work.count do
      missing[task], ends[task], ran_on[task] =
        work.first_parent[task + 1] - work.first_parent[task], 0, 0
      if missing[task] == 0 then release(task) end
    end
    start_all()
    while running[1] do
      local task = running[1]
      running:drop_top()
      now, free[ran_on[task]] = ends[task], free[ran_on[task]] + 1
      for _, child in ipairs(children[task]) do
        missing[child] = missing[child] - 1
        if missing[child] == 0 then release(child) end
      end
      if not running[1] or ends[running[1]] > now then start_all() end
    end
    return now, ran_on
  end
end

return model

-- For loosely coupled graphs: a depth-first search along the files, whose tree is cut from the
-- leaves up into subtrees that a site has room for.
local clusters = require "mw.workflow.partition.clusters"

local subtrees = {}

-- A task takes no subtree over a file that binds less than this part of its strongest. That would
-- use up the room for the subtree that matters.
local WEAK = 0.25

---@class (private) mw.Subtree
---@field size integer of `loads`
---@field loads table<integer, number> by phase

---Adds the smaller to the larger, unless that would exceed the room in some phase.
---@param a mw.Subtree
---@param b mw.Subtree
---@param room fun(phase: integer): number
---@return mw.Subtree?
local function unite(a, b, room)
  if a.size < b.size then a, b = b, a end
  local loads = a.loads
  for phase, weight in pairs(b.loads) do
    if loads[phase] and loads[phase] + weight > room(phase) then return nil end
  end
  for phase, weight in pairs(b.loads) do
    a.size, loads[phase] = a.size + (loads[phase] and 0 or 1), (loads[phase] or 0) + weight
  end
  return a
end

---@param tasks mw.Clusters
---@param bonds number[]
---@return (integer|false)[] files by task
local function find_strongest(tasks, bonds)
  local strongest = {}
  for task = 1, tasks.count do
    local best = false ---@type integer|false
    for at = tasks.first_file[task], tasks.first_file[task + 1] - 1 do
      local file = tasks.files[at]
      if not best or bonds[file] > bonds[best] then best = file end
    end
    strongest[task] = best
  end
  return strongest
end

---@param tasks mw.Clusters one for each task
---@param room fun(phase: integer): number
---@return integer[] order in which the search has met them
---@return (integer|false)[] joined the task in whose subtree each is, unless it begins one
local function search(tasks, room)
  local bonds, order, joined = clusters.bonds(tasks), {}, {}
  local strongest, first_user, users = find_strongest(tasks, bonds), tasks.first_user, tasks.users
  local next_user, next_file = table.move(first_user, 1, #first_user, 1, {}), {}
  for task = 1, tasks.count do joined[task], next_file[task] = false, false end
  local function unvisited(file)
    for at = next_user[file], first_user[file + 1] - 1 do
      next_user[file] = at + 1
      if not (next_file[users[at]] or tasks.fixed[users[at]]) then return users[at], file end
    end
  end
  local function neighbour(task)
    local found, file = nil, nil
    if strongest[task] then found, file = unvisited(strongest[task]) end
    while not found and next_file[task] < tasks.first_file[task + 1] do
      found, file = unvisited(tasks.files[next_file[task]])
      if not found then next_file[task] = next_file[task] + 1 end
    end
    return found, file
  end
  local path, via, trees = {}, {}, {}
  local function enter(task, file)
    local top = #path + 1
    path[top], via[top], order[#order + 1] = task, file, task
    next_file[task] = tasks.first_file[task]
    trees[top] = { size = 1, loads = { [tasks.phase[task]] = tasks.weight[task] } }
  end
  local function leave()
    local top = #path
    local above = path[top - 1]
    local is_bound = above and bonds[via[top]] >= WEAK * bonds[strongest[above]]
    local united = is_bound and unite(trees[top - 1], trees[top], room)
    if united then trees[top - 1], joined[path[top]] = united, above end
    path[top], trees[top] = nil, nil
  end
  for root = 1, tasks.count do
    if tasks.fixed[root] then order[#order + 1] = root
    elseif not next_file[root] then enter(root, false) end
    while path[1] do
      local task, file = neighbour(path[#path])
      if task then enter(task, file) else leave() end
    end
  end
  return order, joined
end

---@type mw.Grouping
function subtrees.group(tasks, room, _, level)
  if level > 1 then return nil end
  local order, joined = search(tasks, room)
  local cluster_of, count = {}, 0
  for task = 1, tasks.count do cluster_of[task] = 0 end
  for _, task in ipairs(order) do
    if not joined[task] then count = count + 1 end
    cluster_of[task] = joined[task] and cluster_of[joined[task]] or count
  end
  return cluster_of, count
end

return subtrees

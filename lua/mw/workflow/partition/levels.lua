-- One attempt at a partition: groups tasks into ever larger clusters, places the largest, and then
-- refines the layout at each level on the way back.
local clusters = require "mw.workflow.partition.clusters"
local layout = require "mw.workflow.partition.layout"
local refine = require "mw.workflow.partition.refine"

local levels = {}

local PASSES = 6

---Gives each cluster's group and their number, or nil if there is to be no further level.
---@alias mw.Grouping fun(all: mw.Clusters, room: (fun(phase: integer): number),
---random: (fun(most: integer): integer), level: integer): integer[]?, integer?

---@class (private) mw.CutAttempt
---@field phases mw.Phases
---@field capacities number[] by site
---@field grain number the part of an average site's room that a cluster may take
---@field order "heaviest"|"densest"|"listed" which clusters are placed first
---@field random fun(most: integer): integer

---@param all mw.Clusters
---@param order string
---@return integer[] clusters that are not fixed
local function line_up(all, order)
  local list, keys = {}, {}
  for cluster = 1, all.count do
    local weight, bytes = 0, 0
    for at = all.first_load[cluster], all.first_load[cluster + 1] - 1 do
      weight = weight + all.weight[at]
    end
    for at = all.first_file[cluster], all.first_file[cluster + 1] - 1 do
      bytes = bytes + all.bytes[all.files[at]]
    end
    keys[cluster] = order == "heaviest" and weight or weight > 0 and bytes / weight or math.huge
    if not all.fixed[cluster] then list[#list + 1] = cluster end
  end
  if order == "listed" then return list end
  table.sort(list, function(a, b) return keys[a] > keys[b] or keys[a] == keys[b] and a < b end)
  return list
end

---@param tasks mw.Clusters
---@param group mw.Grouping
---@param how mw.CutAttempt
---@return integer[] sites by task
function levels.divide(tasks, group, how)
  local phases, capacities, total = how.phases, how.capacities, 0
  for _, capacity in ipairs(capacities) do total = total + capacity end
  local function room(phase) return how.grain * phases.time[phase] * total / #capacities end
  local function solve(all, level)
    local cluster_of, count, sites = nil, nil, nil
    if all.count > #capacities then cluster_of, count = group(all, room, how.random, level) end
    if cluster_of and count then
      local above = solve(clusters.merge(all, cluster_of, count), level + 1)
      sites = cluster_of
      for member, cluster in ipairs(cluster_of) do sites[member] = above[cluster] end
    end
    local placed = layout.new(all, phases, capacities, sites)
    for _, cluster in ipairs(sites and {} or line_up(all, how.order)) do placed:place(cluster) end
    refine.run(placed, how.random, PASSES)
    return placed.site_of
  end
  return solve(tasks, 1)
end

return levels

-- Divides a workflow among sites, so that few bytes cross between them and little time is lost.
-- All here is pure: the same work and sites give the same answer.
local blocks = require "mw.workflow.partition.blocks"
local clusters = require "mw.workflow.partition.clusters"
local levels = require "mw.workflow.partition.levels"
local matching = require "mw.workflow.partition.matching"
local model = require "mw.workflow.partition.model"
local phases = require "mw.workflow.partition.phases"
local subtrees = require "mw.workflow.partition.subtrees"
local works = require "mw.workflow.partition.work"

local partition = {}

---@alias mw.Coupling "independent"|"loosely-coupled"|"tightly-coupled"

---@class (private) mw.FlowSite
---@field name string
---@field workers integer at least 1
---@field speed number of its average worker, where that of all sites' workers is 1
---@field bandwidth? number bytes a second

---@alias mw.Divider fun(work: mw.FlowWork, sites: mw.FlowSite[]): integer[]

-- A graph is tightly coupled if more than this part of its edges join a fork to a join.
local MOST_TANGLED = 0.25
-- Attempts are made until they have handled this many tasks and uses of files, or are this many.
-- The run starts no new step meanwhile.
local EFFORT, MOST_ATTEMPTS = 12000, 20
-- An attempt that scores below this has next to no cut and no stretch, and ends the search.
local GOOD_ENOUGH = 0.12
-- The stretch of the makespan that is free, and what more of it weighs against the relative cut.
local FREE_STRETCH, STRETCH_WEIGHT = 1.05, 6

-- Their numbers have no common factor, so the attempts go through every combination.
local TOLERANCES = {
  { slack = 0.04, fills = true }, { slack = 0.02 }, { slack = 0.12, fills = true },
  { slack = 0.12 }, { slack = 0.3, fills = true },
}
local GRAINS = { 0.25, 1, 0.5, 0.125 }
local ORDERS = { "listed", "heaviest", "densest" }

---Trees, and phases that fan out from one task and in to another, have no edge from a task with
---several children to one with several parents.
---@param graph mw.Graph sealed
---@return mw.Coupling
function partition.classify(graph)
  if graph.edge_count == 0 then return "independent" end
  local tangled = 0
  for _, step in ipairs(graph.steps) do
    for _, parent in ipairs(step.parents) do
      if step.parents[2] and parent.children[2] then tangled = tangled + 1 end
    end
  end
  return tangled > MOST_TANGLED * graph.edge_count and "tightly-coupled" or "loosely-coupled"
end

---Its own generator, since `math.random` is the user's.
---@return fun(most: integer): integer
local function new_random()
  local state = 1
  return function(most)
    state = state * 6364136223846793005 + 1442695040888963407
    return (state >> 33) % most + 1
  end
end

---Lower is better. Both the cut and the makespan are measured against a schedule that ignores
---sites. Transfers count as free, since the links are unknown.
---@param work mw.FlowWork
---@param sites mw.FlowSite[]
---@return fun(site_of: integer[]): number
local function scorer(work, sites)
  local schedule = model.of(work, sites)
  local shortest, anywhere = schedule()
  local all_written, all_given = works.cut(work, anywhere)
  return function(site_of)
    local stretch = shortest > 0 and schedule(site_of) / shortest or 1
    local written, given = works.cut(work, site_of)
    return (written + given) / (all_written + all_given + 1) + written / (all_written + 1)
      + 2 * STRETCH_WEIGHT * math.max(0, stretch - FREE_STRETCH) + stretch / 10
  end
end

---@param sites mw.FlowSite[]
---@return number[] capacities in workers of average speed
---@return integer workers of all sites
local function capacities_of(sites)
  local capacities, workers = {}, 0
  for i, site in ipairs(sites) do
    capacities[i], workers = site.workers * site.speed, workers + site.workers
  end
  return capacities, workers
end

---Tries a method with several tolerances, as far as the work's size allows, and keeps the best.
---@param work mw.FlowWork
---@param sites mw.FlowSite[]
---@param method fun(tasks: mw.Clusters, how: mw.CutAttempt): integer[]
---@return integer[] sites by task
function partition.search(work, sites, method)
  local size = (work.count + #work.users + #work.parents) * math.max(1, #sites / 4)
  local attempts = math.max(1, math.min(MOST_ATTEMPTS, EFFORT // (size + 1)))
  local score, random = attempts > 1 and scorer(work, sites), new_random()
  local capacities, workers = capacities_of(sites)
  local best, least = nil, math.huge
  for i = 0, attempts - 1 do
    local limits = phases.new(work, workers, TOLERANCES[i % #TOLERANCES + 1])
    local site_of = method(clusters.of(work, limits), {
      phases = limits, capacities = capacities, grain = GRAINS[i % #GRAINS + 1],
      order = ORDERS[i % #ORDERS + 1], random = random,
    })
    local points = score and score(site_of) or 0
    if not best or points < least then best, least = site_of, points end
    if least < GOOD_ENOUGH then break end
  end
  return best --[[@as integer[] ]]
end

---@param group mw.Grouping
---@return mw.Divider
local function by_clusters(group)
  local function method(tasks, how) return levels.divide(tasks, group, how) end
  return function(work, sites) return partition.search(work, sites, method) end
end

---@type table<mw.Coupling, mw.Divider>
partition.METHODS = {
  independent = function(work, sites) return blocks.divide(work, (capacities_of(sites))) end,
  ["loosely-coupled"] = by_clusters(subtrees.group),
  ["tightly-coupled"] = by_clusters(matching.group),
}

return partition

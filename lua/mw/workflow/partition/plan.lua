-- Which site is to do each step of one graph, as the run goes on.
local lazy = require "mw.lazy"

local plan = {}

-- A plan holds until some site's capacity has changed by this factor,
local MOST_CHANGE = 1.15
-- or this part of its steps, and more than there are workers, have been done at other sites.
local MOST_STRAYS = 0.125

---What the run knows of its steps.
---@class (private) mw.RunFacts: mw.Knowledge
---@field ran_at fun(step: mw.FlowStep): (string|true)? true if it is over, and ran at no site
---@field needs fun(step: mw.FlowStep): mw.Needs
---@field on_change fun() after the steps' sites have changed

---@class (private) mw.SitePlan
---@field graph mw.Graph
---@field facts mw.RunFacts
---@field hint? mw.Coupling
---@field method? mw.Divider by default the one for the hint, or else for the graph's shape
---@field sites mw.FlowSite[] that it was made for
---@field shares table<string, number> of the workers, by site
---@field site_of table<mw.FlowStep, string>
---@field holds table<string, table<string, true>> the files that each site has fetched
---@field is_whole table<mw.FlowStep, boolean> whether its children were to run where it was
---@field size integer of the work that was divided
---@field strays integer
local Plan = {}
Plan.__index = Plan

---It places nothing until it has been divided.
---@param graph mw.Graph sealed
---@param facts mw.RunFacts
---@param hint? mw.Coupling
---@return mw.SitePlan
function plan.new(graph, facts, hint)
  return setmetatable({
    graph = graph, facts = facts, hint = hint, sites = {}, shares = {}, site_of = {},
    holds = {}, is_whole = {}, size = 0, strays = 0,
  }, Plan)
end

---@param sites mw.FlowSite[] in the order of their names
---@return boolean
function Plan:suits(sites)
  local workers = 0
  for i, site in ipairs(sites) do
    local old = self.sites[i]
    if not old or old.name ~= site.name then return false end
    local change = site.workers * site.speed / (old.workers * old.speed)
    if change > MOST_CHANGE or change < 1 / MOST_CHANGE then return false end
    workers = workers + site.workers
  end
  return #sites == #self.sites and self.strays <= math.max(workers, MOST_STRAYS * self.size)
end

---@param self mw.SitePlan
---@param sites mw.FlowSite[]
---@param site_of table<mw.FlowStep, string>
local function adopt(self, sites, site_of)
  local workers = 0
  for _, site in ipairs(sites) do workers = workers + site.workers end
  self.sites, self.site_of, self.shares, self.is_whole, self.strays = sites, site_of, {}, {}, 0
  for _, site in ipairs(sites) do self.shares[site.name] = site.workers / workers end
  self.facts.on_change()
end

function Plan:clear()
  if self.sites[1] then adopt(self, {}, {}) end
end

---Divides the steps that have not begun. Those that have draw them to their sites.
---@param roster mw.FlowRoster
---@param running table<mw.FlowStep, string> the sites of those under way, where that is known
function Plan:divide(roster, running)
  local graph, facts, sites, numbers, site_of = self.graph, self.facts, roster.sites, {}, {}
  for i, site in ipairs(sites) do numbers[site.name] = i end
  local function begun(step)
    local site = running[step] or facts.ran_at(step)
    site_of[step] = numbers[site] and site
    return numbers[site] or site ~= nil
  end
  local function only_site(step)
    local able = roster.able(facts.needs(step))
    local first = next(able)
    return not next(able, first) and numbers[first] or nil
  end
  local partition = lazy.require "mw.workflow.partition"
  local work = lazy.require("mw.workflow.partition.work").of(graph, {
    cost = facts.cost, bytes = facts.bytes, begun = begun, only_site = only_site,
  })
  self.method = self.method or partition.METHODS[self.hint or partition.classify(graph)]
  for task, site in ipairs(work.count > 0 and self.method(work, sites) or {}) do
    if work.steps[task] then site_of[work.steps[task]] = sites[site].name end
  end
  self.size = work.count
  adopt(self, sites, site_of)
end

---The bytes that a site would have to fetch for a step. An edge counts as one more.
---@param step mw.FlowStep
---@param site string
---@return number
function Plan:lacks(step, site)
  local facts, holds, sum = self.facts, self.holds[site] or {}, 0
  for _, parent in ipairs(step.parents) do
    if facts.ran_at(parent) ~= site then sum = sum + 1 end
  end
  self.graph:each_input(step, function(file, writer)
    if holds[file] or writer and facts.ran_at(writer) == site then return end
    sum = sum + (facts.bytes(file, writer) or 0)
  end)
  return sum
end

---@param self mw.SitePlan
---@param step mw.FlowStep
---@return boolean
local function is_whole(self, step)
  if self.is_whole[step] == nil then
    local site_of, is_cut = self.site_of, false
    for _, child in ipairs(step.children) do is_cut = is_cut or site_of[child] ~= site_of[step] end
    self.is_whole[step] = not is_cut
  end
  return self.is_whole[step]
end

---A step that was to run with a parent follows it to another site, if it has less to fetch there.
---So a chain crosses once when it is moved, and not back again.
---@param step mw.FlowStep whose parents are done
---@return string?
function Plan:site_for(step)
  local planned = self.site_of[step]
  local best, least, seen = planned, nil, {}
  for _, parent in ipairs(planned and step.parents or {}) do
    local site = self.facts.ran_at(parent) --[[@as string]]
    if site ~= planned and self.shares[site] and not seen[site]
      and self.site_of[parent] == planned and is_whole(self, parent) then
      local bytes = self:lacks(step, site)
      seen[site], least = true, least or self:lacks(step, planned)
      if bytes < least then best, least = site, bytes end
    end
  end
  return best
end

---@param step mw.FlowStep that has succeeded
---@param site string
function Plan:note_done(step, site)
  if not self.sites[1] then return end
  if site ~= self.site_of[step] then self.strays = self.strays + 1 end
  local holds = self.holds[site] or {}
  self.holds[site] = holds
  self.graph:each_input(step, function(file) holds[file] = true end)
end

return plan

-- Clusters on sites, and what a move would do to the cut and to the balance.
local layout = {}

---The tables by two numbers have the key `number * sites + site`, and lack what is zero.
---@class (private) mw.CutLayout
---@field clusters mw.Clusters
---@field phases mw.Phases
---@field capacities number[] by site
---@field site_of (integer|false)[]
---@field load table<integer, number> by phase and site
---@field present table<integer, integer> users, by file and site
local Layout = {}
Layout.__index = Layout

---@param clusters mw.Clusters
---@param phases mw.Phases
---@param capacities number[]
---@param sites? integer[] by cluster; otherwise only the fixed ones are placed
---@return mw.CutLayout
function layout.new(clusters, phases, capacities, sites)
  local self = setmetatable({
    clusters = clusters, phases = phases, capacities = capacities, site_of = {}, load = {},
    present = {},
  }, Layout)
  for cluster = 1, clusters.count do
    local site = (sites or clusters.fixed)[cluster]
    self.site_of[cluster] = false
    if site then self:move(cluster, site) end
  end
  return self
end

---@param cluster integer
---@param to integer
function Layout:move(cluster, to)
  local all, from, sites = self.clusters, self.site_of[cluster], #self.capacities
  local load, present, phase, weight, files =
    self.load, self.present, all.phase, all.weight, all.files
  for at = all.first_load[cluster], all.first_load[cluster + 1] - 1 do
    local row = phase[at] * sites
    load[row + to] = (load[row + to] or 0) + weight[at]
    if from then load[row + from] = load[row + from] - weight[at] end
  end
  for at = all.first_file[cluster], all.first_file[cluster + 1] - 1 do
    local row = files[at] * sites
    present[row + to] = (present[row + to] or 0) + 1
    if from then
      local left = present[row + from] - 1
      present[row + from] = left > 0 and left or nil
    end
  end
  self.site_of[cluster] = to
end

---The time by which a site is over its limits because of the cluster, or would be.
---@param cluster integer
---@param site integer
---@return number overrun
---@return number fullness the site's time in the cluster's phases, with the cluster
function Layout:overrun(cluster, site)
  local all, load, sites = self.clusters, self.load, #self.capacities
  local capacity = self.capacities[site]
  local time, least, is_there = self.phases.time, self.phases.least, self.site_of[cluster] == site
  local sum, fullness = 0, 0
  for at = all.first_load[cluster], all.first_load[cluster + 1] - 1 do
    local phase, weight = all.phase[at], all.weight[at]
    local total, limit = (load[phase * sites + site] or 0) + (is_there and 0 or weight),
      time[phase] * capacity
    local over = total - (limit > least[phase] and limit or least[phase])
    if over > 0 then sum = sum + (over < weight and over or weight) end
    fullness = fullness + total
  end
  return sum / capacity, fullness / capacity
end

---The bytes that a site needs only because of the cluster, or would need.
---@param cluster integer
---@param site integer
---@return number
function Layout:need(cluster, site)
  local all, present, sites, sum = self.clusters, self.present, #self.capacities, 0
  local files, bytes, alone = all.files, all.bytes, self.site_of[cluster] == site and 1 or nil
  for at = all.first_file[cluster], all.first_file[cluster + 1] - 1 do
    local file = files[at]
    if present[file * sites + site] == alone then sum = sum + bytes[file] end
  end
  return sum
end

---Puts a cluster where it overruns least, then where it needs the fewest bytes, and then where
---there is most room.
---@param cluster integer
function Layout:place(cluster)
  local best, least_overrun, least_need, least_fullness = 1, math.huge, math.huge, math.huge
  for site = 1, #self.capacities do
    local overrun, fullness = self:overrun(cluster, site)
    local need = overrun <= least_overrun and self:need(cluster, site)
    if need and (overrun < least_overrun or need < least_need
      or need == least_need and fullness < least_fullness) then
      best, least_overrun, least_need, least_fullness = site, overrun, need, fullness
    end
  end
  self:move(cluster, best)
end

return layout

-- Improves a layout by moves and swaps, none of which makes its balance worse.
local refine = {}

-- How many clusters are looked at as partners for a swap.
local PARTNERS = 24
-- A cluster with more files than this is not swapped: trying it for each partner is quadratic.
local MOST_FILES = 512
-- Sums of floats differ by this part of them for no reason.
local NOISE = 1e-9

---@class (private) mw.Refiner
---@field layout mw.CutLayout
---@field random fun(most: integer): integer
---@field peers table<integer, integer[]> the clusters that may be swapped, by their main phase
---@field swaps integer that may yet be tried

---@param all mw.Clusters
---@param cluster integer
---@return integer? phase in which it weighs most, if it may be swapped
local function main_phase(all, cluster)
  local best = all.first_load[cluster]
  for at = best + 1, all.first_load[cluster + 1] - 1 do
    if all.weight[at] > all.weight[best] then best = at end
  end
  local is_small = all.first_file[cluster + 1] - all.first_file[cluster] <= MOST_FILES
  return is_small and not all.fixed[cluster] and all.phase[best] or nil
end

---@param self mw.Refiner
---@param cluster integer
---@param to integer
---@param overrun number that the cluster's move adds
---@param bytes number the same
---@param scale number of the bytes
---@return boolean swapped
local function swap(self, cluster, to, overrun, bytes, scale)
  local layout, peers = self.layout, self.peers[main_phase(self.layout.clusters, cluster)]
  if not peers or self.swaps <= 0 then return false end
  self.swaps = self.swaps - 1
  local from, best, least = layout.site_of[cluster] --[[@as integer]], nil, math.huge
  local start, noise = self.random(#peers), NOISE * math.abs(overrun)
  layout:move(cluster, to)
  for i = 1, math.min(#peers, PARTNERS) do
    local other = peers[#peers > PARTNERS and self.random(#peers) or (start + i) % #peers + 1]
    if other ~= cluster and layout.site_of[other] == to then
      local added = overrun + layout:overrun(other, from) - layout:overrun(other, to)
      local cost = added <= noise and bytes + layout:need(other, from) - layout:need(other, to)
      if cost and cost < least and cost <= NOISE * scale then best, least = other, cost end
    end
  end
  layout:move(best or cluster, from)
  return best ~= nil
end

---@param self mw.Refiner
---@param cluster integer
---@return boolean moved
local function improve(self, cluster)
  local layout = self.layout
  local from = layout.site_of[cluster] --[[@as integer]]
  local saved, relief = layout:need(cluster, from), layout:overrun(cluster, from)
  if saved == 0 and relief == 0 then return false end
  local best, least, wanted, wanted_bytes, wanted_overrun = nil, math.huge, nil, 0, 0
  for site = 1, #layout.capacities do
    local bytes = site ~= from and layout:need(cluster, site) - saved
    if bytes and (bytes <= 0 or relief > 0) then
      local overrun = layout:overrun(cluster, site) - relief
      if overrun < -relief / 2 or overrun <= NOISE * relief and bytes < 0 then
        if bytes < least then best, least = site, bytes end
      elseif bytes < wanted_bytes then
        wanted, wanted_bytes, wanted_overrun = site, bytes, overrun
      end
    end
  end
  if best then layout:move(cluster, best) end
  return best ~= nil or wanted ~= nil
    and swap(self, cluster, wanted, wanted_overrun, wanted_bytes, saved)
end

---@param layout mw.CutLayout with every cluster placed
---@param random fun(most: integer): integer
---@param passes integer at most
function refine.run(layout, random, passes)
  local all, peers = layout.clusters, {}
  for cluster = 1, all.count do
    local phase = main_phase(all, cluster)
    if phase then
      peers[phase] = peers[phase] or {}
      table.insert(peers[phase], cluster)
    end
  end
  local self = { layout = layout, random = random, peers = peers, swaps = 2000 + all.count // 16 }
  for _ = 1, passes do
    local moves = 0
    for cluster = 1, all.count do
      if not all.fixed[cluster] and improve(self, cluster) then moves = moves + 1 end
    end
    if moves <= all.count // 200 then return end
  end
end

return refine

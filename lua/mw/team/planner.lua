-- A member's choices of shapes and segments, made again as its figures change.
local cost = require "mw.team.cost"
local tree = require "mw.team.tree"

local planner = {}

local KEEP = 0.05 -- seconds for which a choice stands

---@class (private) mw.Planner
---@field gauge mw.Gauge
---@field layout mw.Layout
---@field home mw.Site
---@field crowd integer the most members on one host of its site
---@field clock fun(): number
---@field small_shape integer for small messages inside this site; it has blocks
---@field reviewed_at number
local Planner = {}
Planner.__index = Planner

---@param site mw.Site
---@param hosts integer[] by rank
---@return integer count the most members that share a host
function planner.crowd_of(site, hosts)
  local counts, most = {}, 0
  for _, rank in ipairs(site) do
    counts[hosts[rank]] = (counts[hosts[rank]] or 0) + 1
    most = math.max(most, counts[hosts[rank]])
  end
  return most
end

---@param gauge mw.Gauge
---@param layout mw.Layout
---@param wire mw.Wire
---@return mw.Planner
function planner.new(gauge, layout, wire)
  local home = layout.site_of[wire.rank]
  return setmetatable({
    gauge = gauge, layout = layout, home = home, clock = wire.clock,
    crowd = planner.crowd_of(home, wire.hosts), small_shape = tree.BINOMIAL,
    reviewed_at = -math.huge,
  }, Planner)
end

---@param self mw.Planner
---@param sites mw.Site[]
---@return mw.Figures? figures nil if there is no other site among them
local function slowest(self, sites)
  local worst
  for _, site in pairs(sites) do
    local figures = site ~= self.home and self.gauge:figures(site.name)
    if figures and (not worst or figures.per_byte > worst.per_byte) then worst = figures end
  end
  return worst
end

---@param self mw.Planner
---@return mw.Spread
local function at_home(self)
  local near = self.gauge:figures(self.home.name)
  return { near = near, others = 0, members = #self.home, crowd = self.crowd }
end

---Chooses `small_shape` again. That takes longer than a send, so it is done after the sends.
function Planner:review()
  if #self.home <= 3 or self.clock() - self.reviewed_at < KEEP then return end
  self.small_shape = cost.broadcast(at_home(self), 0, cost.LEAST_SEGMENT, true)
  self.reviewed_at = self.clock()
end

---@param bytes integer
---@param segment? integer if another has chosen it
---@param crosses? boolean whether this member also sends to the other sites
---@return integer shape
---@return integer segment
function Planner:broadcast(bytes, segment, crosses)
  if bytes <= cost.LEAST_SEGMENT then return self.small_shape, cost.LEAST_SEGMENT end
  local spread = at_home(self)
  -- Segments that come over a slow link leave time for more children.
  if crosses or segment then spread.far = slowest(self, self.layout.sites) end
  if spread.far then spread.far.latency = 0 end -- it is the same for every choice
  if crosses then spread.others = #self.layout.sites - 1 end
  return cost.broadcast(spread, bytes, segment)
end

---@param bytes integer of the longest message
---@param addressees table<integer, any> by rank
---@return integer segment
function Planner:direct(bytes, addressees)
  if bytes <= cost.LEAST_SEGMENT then return cost.LEAST_SEGMENT end
  local sites = {}
  for rank in pairs(addressees) do
    sites[self.layout.site_of[rank].name] = self.layout.site_of[rank]
  end
  return cost.direct(self.gauge:figures(self.home.name), slowest(self, sites), bytes)
end

return planner

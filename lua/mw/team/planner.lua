-- A member's choices of shapes and segments, made again as its figures change.
local cost = require "mw.team.cost"
local tree = require "mw.team.tree"

local planner = {}

local KEEP = 0.05 -- seconds for which a choice stands

---@class (private) mw.Planner
---@field gauge mw.Gauge
---@field layout mw.Layout
---@field home mw.Site
---@field clock fun(): number
---@field small? { shape: integer, at: number } the choice for a small broadcast
local Planner = {}
Planner.__index = Planner

---@param gauge mw.Gauge
---@param layout mw.Layout
---@param wire mw.Wire
---@return mw.Planner
function planner.new(gauge, layout, wire)
  return setmetatable({
    gauge = gauge, layout = layout, home = layout.site_of[wire.rank], clock = wire.clock,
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
  return { near = self.gauge:figures(self.home.name), others = 0, members = #self.home }
end

---The shape for small messages inside this site, which has blocks.
---@return integer shape
function Planner:small_shape()
  if #self.home <= 3 then return tree.BINOMIAL end
  local now = self.clock()
  if not self.small or now - self.small.at >= KEEP then
    self.small = { shape = cost.broadcast(at_home(self), 0, cost.LEAST_SEGMENT, true), at = now }
  end
  return self.small.shape
end

---@param bytes integer
---@param segment? integer if another has chosen it
---@param crosses? boolean whether this member also sends to the other sites
---@return integer shape
---@return integer segment
function Planner:broadcast(bytes, segment, crosses)
  if bytes <= cost.LEAST_SEGMENT then return self:small_shape(), cost.LEAST_SEGMENT end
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

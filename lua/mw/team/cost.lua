-- Chooses tree shapes and segment sizes by their times under parameterized LogP. A message of m
-- bytes keeps its path busy for gap + m * per_byte, and has arrived one latency after that.
local tree = require "mw.team.tree"

local cost = {}

---@class (private) mw.Figures
---@field latency number
---@field gap number
---@field per_byte number

---@class (private) mw.Spread
---@field near mw.Figures
---@field far? mw.Figures of the slowest link to another site
---@field others integer the sites that it also goes to
---@field members integer of a site
---@field crowd? integer the most of them on one host, whose letters all pass through one process

cost.LEAST_SEGMENT = 16 << 10
local MOST_SEGMENT = 1 << 20
-- The figures are rough, so a shape must beat the binomial tree by this factor.
local MARGIN = 1.1

local function gap_of(figures, bytes) return figures.gap + bytes * figures.per_byte end

---@param shape mw.Shape
---@param members integer
---@return integer levels on the longest path
---@return integer turns the sends along it, counting those to siblings who come first
---@return integer fan the most children that a member has
local function measure(shape, members)
  local levels, turns, width = 0, 0, shape.radix or shape.degree or 1
  if shape.degree == 1 then return members - 1, members - 1, math.min(members - 1, 1) end
  local reached, row = 1, 1
  while reached < members do
    local fan = shape.degree or math.min(width, math.ceil(members / reached)) - 1
    levels, turns, row = levels + 1, turns + fan, row * width
    reached = shape.radix and row or reached + row
  end
  return levels, turns, shape.radix and turns or math.min(width, members - 1)
end

---The first segment goes all the way, and the rest follow at the pace of the narrowest place.
---No shape spares a host's one process the passing of each segment to each member there.
---@param spread mw.Spread
---@param shape mw.Shape
---@param bytes integer
---@param segment integer
---@return number seconds
local function time_of(spread, shape, bytes, segment)
  local count = math.max(math.ceil(bytes / segment), 1)
  local levels, turns, fan = measure(shape, spread.members)
  local near, far = gap_of(spread.near, bytes / count), 0
  local first = levels * spread.near.latency + (turns + spread.others) * near
  if spread.far then far = gap_of(spread.far, bytes / count) end
  local pipelined = first + (count - 1) * math.max((fan + spread.others) * near, far)
  local crowded = spread.near.latency + count * ((spread.crowd or 1) - 1) * near
  return (spread.far and spread.far.latency + far or 0) + math.max(pipelined, crowded)
end

---@param spread mw.Spread
---@param shape mw.Shape
---@param bytes integer
---@return integer segment
local function best_segment(spread, shape, bytes)
  local best, least, segment = MOST_SEGMENT, math.huge, MOST_SEGMENT
  while segment >= cost.LEAST_SEGMENT do
    local seconds = time_of(spread, shape, bytes, segment)
    if seconds < least then best, least = segment, seconds end
    segment = segment // 2
  end
  -- Of equal size, as `time_of` takes them to be.
  return math.max(math.ceil(bytes / math.max(math.ceil(bytes / best), 1)), 1)
end

---@param spread mw.Spread
---@param bytes integer
---@param segment? integer if the root has fixed it
---@param in_blocks? boolean only such shapes count
---@return integer shape
---@return integer segment
function cost.broadcast(spread, bytes, segment, in_blocks)
  local best, best_size, least = tree.BINOMIAL, 0, math.huge
  for number, shape in ipairs(tree.SHAPES) do
    local size = segment or best_segment(spread, shape, bytes)
    local seconds = time_of(spread, shape, bytes, size)
    if number == tree.BINOMIAL then seconds = seconds / MARGIN end
    if seconds < least and (shape.radix or not in_blocks) then
      best, best_size, least = number, size, seconds
    end
  end
  return best, best_size
end

local RELAYS = { name = "a letter's two hops, to its station and from there", degree = 1 }

---For messages that go straight to their addressees.
---@param near mw.Figures
---@param far? mw.Figures
---@param bytes integer
---@return integer segment
function cost.direct(near, far, bytes)
  return best_segment({ near = near, far = far, others = 0, members = 3 }, RELAYS, bytes)
end

return cost

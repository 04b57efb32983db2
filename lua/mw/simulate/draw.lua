-- Seeded random numbers that leave `math.random` as it is.
local draw = {}

---@class (private) mw.Dice
---@field state integer
local Dice = {}
Dice.__index = Dice

---@param seed integer
---@param stream integer
---@return mw.Dice
function draw.dice(seed, stream)
  return setmetatable({ state = seed * 0x2545F4914F6CDD1D + (stream << 40) }, Dice)
end

---Between 0 and 1, and neither of them (SplitMix64).
---@return number
function Dice:fraction()
  local bits = self.state + 0x9E3779B97F4A7C15
  self.state = bits
  bits = (bits ~ (bits >> 30)) * 0xBF58476D1CE4E5B9
  bits = (bits ~ (bits >> 27)) * 0x94D049BB133111EB
  return (((bits ~ (bits >> 31)) >> 12) + 0.5) * 2 ^ -52
end

---@return number
function Dice:normal()
  return math.sqrt(-2 * math.log(self:fraction())) * math.cos(2 * math.pi * self:fraction())
end

---With a scale of 1, by the method of Marsaglia and Tsang.
---@param shape number
---@return number
function Dice:gamma(shape)
  if shape < 1 then return self:gamma(shape + 1) * self:fraction() ^ (1 / shape) end
  local base = shape - 1 / 3
  while true do
    local normal = self:normal()
    local cube = (1 + normal / math.sqrt(9 * base)) ^ 3
    local limit = cube > 0 and normal * normal / 2 + base * (1 - cube + math.log(cube))
    if limit and math.log(self:fraction()) < limit then return base * cube end
  end
end

---The most variability that a uniform distribution of positive numbers can have.
draw.WIDEST_UNIFORM = 1 / math.sqrt(3)

---Each gives a positive number with a mean of 1 and this standard deviation.
---@type table<string, fun(dice: mw.Dice, variability: number): number>
draw.DISTRIBUTIONS = {
  gamma = function(dice, variability)
    local variance = math.max(variability * variability, 1e-12)
    return dice:gamma(1 / variance) * variance
  end,
  lognormal = function(dice, variability)
    local variance = math.log(1 + variability * variability)
    return math.exp(math.sqrt(variance) * dice:normal() - variance / 2)
  end,
  uniform = function(dice, variability)
    return 1 + (2 * dice:fraction() - 1) * variability / draw.WIDEST_UNIFORM
  end,
}

return draw

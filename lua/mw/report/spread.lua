-- The distribution of task times, in cells so narrow that a quantile is within about 1%.
local spread = {}

spread.CELLS_IN_OCTAVE = 64

local SHORTEST = 2 ^ -30
local CELLS, floor, log = spread.CELLS_IN_OCTAVE, math.floor, math.log

---@class (private) mw.TaskTimes
---@field count number
---@field summarized number of those, the ones known only to a power of two
---@field seconds number
---@field longest number
---@field counts table<integer, number> by cell
---@field sums table<integer, number> by cell

---@return mw.TaskTimes
function spread.new()
  return { count = 0.0, summarized = 0.0, seconds = 0, longest = 0, counts = {}, sums = {} }
end

local function put(self, count, each)
  local cell = floor(log(each > SHORTEST and each or SHORTEST, 2) * CELLS)
  self.counts[cell] = (self.counts[cell] or 0.0) + count
  self.sums[cell] = (self.sums[cell] or 0.0) + count * each
  if each > self.longest then self.longest = each end
end

---What the tasks would take if each were in the middle of its octave; nil for a faulty list.
---@return number?
local function middle_sum(octaves, count)
  local sum = 0
  for _, pair in ipairs(octaves) do
    if type(pair) ~= "table" then return nil end
    local power, n = pair[1], pair[2]
    if type(power) ~= "number" or type(n) ~= "number" then return nil end
    if math.abs(power) > 40 or n <= 0 then return nil end
    sum, count = sum + n * 2 ^ (power + 0.5), count - n
  end
  return count == 0 and sum or nil
end

---@param self mw.TaskTimes
---@param count integer
---@param seconds number of all together
---@param octaves? table a line's `spread`
function spread.add(self, count, seconds, octaves)
  self.count, self.seconds = self.count + count, self.seconds + seconds
  if count > 1 then self.summarized = self.summarized + count end
  local middle = octaves and middle_sum(octaves, count)
  if not (octaves and middle) then return put(self, count, seconds / count) end
  local within = math.min(math.max(2 ^ 0.5 * seconds / middle, 1), 1.999)
  for _, pair in ipairs(octaves) do put(self, pair[2], 2 ^ pair[1] * within) end
end

---@param kinds mw.TaskKind[]
---@return mw.TaskTimes
function spread.of_all(kinds)
  local all = spread.new()
  for _, kind in ipairs(kinds) do
    local times = kind.times
    all.count, all.summarized = all.count + times.count, all.summarized + times.summarized
    all.seconds, all.longest = all.seconds + times.seconds, math.max(all.longest, times.longest)
    for cell, count in pairs(times.counts) do
      all.counts[cell] = (all.counts[cell] or 0) + count
      all.sums[cell] = (all.sums[cell] or 0) + times.sums[cell]
    end
  end
  return all
end

---@param self mw.TaskTimes
---@return integer[] cells that hold tasks, in order
function spread.cells(self)
  local cells = {}
  for cell in pairs(self.counts) do cells[#cells + 1] = cell end
  table.sort(cells)
  return cells
end

---@param self mw.TaskTimes
---@param share number
---@return number seconds within which that share of the tasks ended
function spread.quantile(self, share)
  local left = self.count * share
  for _, cell in ipairs(spread.cells(self)) do
    left = left - self.counts[cell]
    if left <= 0 then return self.sums[cell] / self.counts[cell] end
  end
  return self.longest
end

return spread

-- Finds what a run's samples say of a time.
local sampling = {}

---@param time number
---@return number seconds within which a change at that time is in a sample
function sampling.lag(time) return 1.5 * math.min(math.max(time / 100, 0.025), 15) end

---@param samples table[] in order
---@param from number
---@param to number
---@return table? sample
function sampling.last_within(samples, from, to)
  local low, high = 0, #samples
  while low < high do
    local middle = (low + high + 1) // 2
    if samples[middle].time <= to then low = middle else high = middle - 1 end
  end
  return low > 0 and samples[low].time >= from and samples[low] or nil
end

return sampling

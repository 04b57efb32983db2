-- How each pattern's measured overhead compares with the model's, from run to run.
local patterns = require "mw.adapt.patterns"

local overheads = {}

local MOST_FACTOR = 4
-- Modelled seconds. A smaller sample tells more of chance than of the pattern.
local LEAST_SAMPLE = 1e-3

local function clamp(factor) return math.max(math.min(factor, MOST_FACTOR), 1 / MOST_FACTOR) end

---A pattern with no record has the mean of the others, so that being untried is no advantage.
---@param history mw.History
---@return table<string, number> factors by pattern
function overheads.corrections(history)
  local factors, sum, count = {}, 0, 0
  for _, name in ipairs(patterns.names()) do
    local factor = history:find("pattern", name)
    if factor then factors[name], sum, count = clamp(factor), sum + clamp(factor), count + 1 end
  end
  local mean = count > 0 and sum / count or 1
  return setmetatable(factors, { __index = function() return mean end })
end

---@param history mw.History
---@return fun(pattern: string, measured: number, modelled: number) on_overhead for an adapter
function overheads.recorder(history)
  local samples = {}
  return function(pattern, measured, modelled)
    local sample = samples[pattern] or { measured = 0, modelled = 0 }
    sample.measured, sample.modelled = sample.measured + measured, sample.modelled + modelled
    samples[pattern] = sample
    if sample.modelled < LEAST_SAMPLE then return end
    history:learn("pattern", pattern, clamp(sample.measured / sample.modelled), sample.modelled)
    samples[pattern] = nil
  end
end

return overheads

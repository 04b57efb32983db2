-- Whether what a process holds stays flat.
--
-- The first fifth of a run is warm-up. The second is the early window, and the last the late one.
-- A leak lifts even the low readings, and a passing load does not. So a window's level is its
-- lower quartile, and a series has grown if nine tenths of its late readings lie above the early
-- level, by more than the allowance.
local flatness = {}

local FEWEST_READINGS = 12 -- in each window

-- Memory is in KiB, and its allowance is for the allocator's scatter. Caches are among the files. A
-- master starts up to eight threads for files, as it comes to need them. The rest have none.
local ALLOWANCES = {
  memory = function(early) return 512 + 0.05 * early end,
  threads = function() return 7 end,
  files = function(early) return 4 + 0.25 * early end,
}

local function window(series, from, to)
  local values = {}
  for _, reading in ipairs(series) do
    if reading.time >= from and reading.time <= to then values[#values + 1] = reading.value end
  end
  table.sort(values)
  return #values >= FEWEST_READINGS and values or nil
end

-- `series` is a list of { time =, value = } from a run of so many seconds. Returns the `early` and
-- `late` levels and `has_grown`, or nil if there are too few readings.
function flatness.judge(measure, series, seconds)
  local early = window(series, 0.2 * seconds, 0.4 * seconds)
  local late = window(series, 0.8 * seconds, seconds)
  if not (early and late) then return nil end
  local level, allowance = early[#early // 4 + 1], ALLOWANCES[measure]
  return {
    early = level,
    late = late[#late // 4 + 1],
    has_grown = late[#late // 10 + 1] > level + (allowance and allowance(level) or 0),
  }
end

return flatness

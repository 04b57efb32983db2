-- Real runs on workers of unequal speed, through phases from tiny tasks to long and uneven ones.
-- Tasks wait on the clock, so that few cores can carry the workers: the tiny ones by spinning.
local mw = require "mw"

local SPEEDS, ROUNDS = { 1, 1, 2, 4 }, 7
local PATTERNS = { "round-robin", "load-balancing", "fastest", "planned", "adaptive" }

local function spin(seconds)
  local clock = mw.clock
  local done = clock() + seconds / mw.current().data
  repeat until clock() >= done
end

local function sleep(seconds) mw.sleep(seconds / mw.current().data) end

local function same(count, seconds)
  local list = {}
  for i = 1, count do list[i] = seconds end
  return list
end

local function uneven(pool, count, mean, seed)
  math.randomseed(seed)
  local futures = {}
  for i = 1, count do
    local seconds = -mean * math.log(1 - math.random())
    futures[i] = pool:with { cost = seconds }:submit(sleep, seconds)
  end
  for _, future in ipairs(futures) do future:get() end
end

local TINY, SHORT = same(200000, 5e-6), same(1500, 0.004)
local PHASES = {
  { "200,000 of 5 us", function(pool) pool:map(spin, TINY) end },
  { "1,500 of 4 ms", function(pool) pool:map(sleep, SHORT) end },
  { "24 uneven, of 0.4 s", function(pool) uneven(pool, 24, 0.4, 1) end },
  { "200,000 of 5 us", function(pool) pool:map(spin, TINY) end },
}

local function run(pattern)
  local pool <close> = mw.pool {
    workers = #SPEEDS, pattern = pattern,
    on_worker = function(worker) return SPEEDS[(worker.id - 1) % #SPEEDS + 1] end,
  }
  pool:wait_for(#SPEEDS)
  local seconds = {}
  for i, phase in ipairs(PHASES) do
    collectgarbage()
    local began = mw.clock()
    phase[2](pool)
    seconds[i] = mw.clock() - began
  end
  return seconds, #pool:stats().switches
end

local function summary(values)
  table.sort(values)
  return values[(#values + 1) // 2], values[1], values[#values]
end

return function()
  local times, switches = {}, {}
  for round = 1, ROUNDS do
    for _, pattern in ipairs(PATTERNS) do
      local seconds, count = run(pattern)
      for i, each in ipairs(seconds) do
        times[pattern .. i] = times[pattern .. i] or {}
        times[pattern .. i][round] = each
      end
      if pattern == "adaptive" then switches[round] = count end
    end
  end
  print(("Seconds on speeds %s: the median of %d rounds, and the range")
    :format(table.concat(SPEEDS, ", "), ROUNDS))
  for i, phase in ipairs(PHASES) do
    print("\n" .. phase[1])
    local best = math.huge
    for _, pattern in ipairs(PATTERNS) do
      local median, least, most = summary(times[pattern .. i])
      local ratio = pattern == "adaptive" and ("  %.3f x the best"):format(median / best) or ""
      print(("  %-15s %.3f (%.3f-%.3f)%s"):format(pattern, median, least, most, ratio))
      best = math.min(best, median)
    end
  end
  print(("\nSwitches in a run: %d (%d-%d)"):format(summary(switches)))
end

-- Tasks that sleep for 5 ms, on four sites of 8 workers and on one site of 32. That one site is the
-- best case: the workers are the master's own, with no network and no manager. Each pool is new, so
-- the time includes all that it takes to learn the tasks' length and to fill the links.
local grid = require "spec.wan.grid"
local measure = require "measure"
local mw = require "mw"
local trial = require "sites.trial"
local wan = require "spec.wan.wan"
local work = require "sites.work"

local throughput = {}

local SITE, WORKERS = { 0, 4, 4 }, 32 -- a manager and two stations
local TASKS, TARGET = 50000, 90

function throughput.measure(settings)
  if settings.is_spread then
    local all <close> = grid.open(wan.open(trial.DELAY), grid.alike(wan.SITES, SITE))
    return work.run(all.pool, settings)
  end
  local pool <close> = mw.pool { workers = WORKERS }
  pool:wait_for(WORKERS)
  return work.run(pool, settings)
end

local function rate(verb, is_spread)
  local settings = { tasks = TASKS, milliseconds = 5, verb = verb, is_spread = is_spread }
  return TASKS / trial.run("throughput", settings).seconds
end

---@param rounds integer
function throughput.report(rounds)
  local layout = "  %-7s %-20s %-20s %-20s %s"
  print(("\nTasks a second, for %d tasks of 5 ms on %d workers (%d rounds)")
    :format(TASKS, WORKERS, rounds))
  print(layout:format("", "one site", "four sites", "percent", "target"))
  for _, verb in ipairs { "map", "submit" } do
    local one, four, shares = {}, {}, {}
    for round = 1, rounds do
      one[round], four[round] = rate(verb, false), rate(verb, true)
      shares[round] = 100 * four[round] / one[round]
    end
    print(layout:format(verb, trial.spread(one, "%.0f"), trial.spread(four, "%.0f"),
      trial.spread(shares, "%.1f"),
      (">= %d %s"):format(TARGET, trial.verdict(measure.median(shares) >= TARGET))))
  end
end

return throughput

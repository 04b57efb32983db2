-- The messages that the master sends and receives for 100,000 tasks. Each of four sites has four
-- stations of two workers, which join either the site's manager or the master itself.
local grid = require "spec.wan.grid"
local measure = require "measure"
local trial = require "sites.trial"
local wan = require "spec.wan.wan"
local work = require "sites.work"

local messages = {}

local TASKS, TARGET = 100000, 10
-- How the tasks are given, and their milliseconds.
local CASES = { { "map", 0 }, { "submit", 0 }, { "map", 1 }, { "map", 5 } }

function messages.measure(settings)
  local site = { 0, 2, 2, 2, 2, direct = settings.direct }
  local all <close> = grid.open(wan.open(trial.DELAY), grid.alike(wan.SITES, site))
  return work.run(all.pool, settings)
end

local LAYOUT = "  %-13s %-24s %-5s %-21s %-5s %-19s %s"

local function report_case(verb, milliseconds, rounds)
  local counts, seconds, ratios = { {}, {} }, { {}, {} }, {}
  for round = 1, rounds do
    for side, direct in ipairs { true, false } do
      local run = trial.run("messages",
        { tasks = TASKS, milliseconds = milliseconds, verb = verb, direct = direct })
      counts[side][round], seconds[side][round] = run.messages, run.seconds
    end
    ratios[round] = counts[1][round] / counts[2][round]
  end
  print(LAYOUT:format(verb .. ", " .. (milliseconds == 0 and "no-op" or milliseconds .. " ms"),
    trial.spread(counts[1], "%.0f"), ("%.1f"):format(measure.median(seconds[1])),
    trial.spread(counts[2], "%.0f"), ("%.1f"):format(measure.median(seconds[2])),
    trial.spread(ratios, "%.1f"),
    (">= %d %s"):format(TARGET, trial.verdict(measure.median(ratios) >= TARGET))))
end

---@param rounds integer
function messages.report(rounds)
  print(("\nThe master's messages for %d tasks on 16 stations (%d rounds)")
    :format(TASKS, rounds))
  print(LAYOUT:format("task", "direct", "s", "with managers", "s", "times fewer", "target"))
  for _, case in ipairs(CASES) do report_case(case[1], case[2], rounds) end
end

return messages

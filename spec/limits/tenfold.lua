-- Runs each kind of input at its usual size and at ten times that: tenfold.lua [PATTERN].
-- It fails on a wrong result or a broken cap, and only prints the times.
package.path = "./?.lua;" .. package.path

local trial = require "spec.limits.trial"

local CAP = 1024 -- MiB
-- A tenfold input that takes this many times as long is marked, unless it is quick anyway.
local STEEP, QUICK = 20, 0.5

local faults = 0
print(("%-46s %9s %15s %13s"):format("Input", "Usual", "CPU seconds", "Peak MiB"))
for _, case in ipairs(trial.cases("loads", { "values", "tasks", "commands", "files" })) do
  if case.name:find(arg[1] or "") then
    local usual, large = trial.run(case, case.size, CAP), trial.run(case, 10 * case.size, CAP)
    local fault = usual.fault or usual.refusal or large.fault or large.refusal
    io.write(("%-46s %9d "):format(case.name, case.size))
    if fault then
      faults = faults + 1
      print("FAILED: " .. fault)
    else
      print(("%7.2f %7.2f %6d %6d%s"):format(usual.seconds, large.seconds,
        math.max(usual.master, usual.worker), math.max(large.master, large.worker),
        large.seconds > math.max(QUICK, STEEP * usual.seconds) and "  steep" or ""))
    end
  end
end
os.exit(faults == 0)

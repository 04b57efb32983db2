-- Tries both sides of the limits that are too costly for the specs: heavy.lua [PATTERN].
-- With a pattern it tries the cheap ones too. It only prints the times.
package.path = "./?.lua;" .. package.path

local sides = require "spec.limits.sides"

local faults = 0
print(("%-46s %-20s %-20s %s"):format("Limit: CPU seconds, MiB of master/worker", "At it",
  "Just past", "Far past"))
for _, case in ipairs(sides.cases) do
  if arg[1] and case.name:find(arg[1]) or not arg[1] and case.is_heavy then
    local outcomes, fault = sides.try(case)
    io.write(("%-46s"):format(case.name))
    for _, each in ipairs(outcomes or {}) do
      io.write((" %6.2f %6d/%-6d"):format(each.seconds, each.master, each.worker))
    end
    print(fault and " FAILED " .. fault or "")
    faults = faults + (fault and 1 or 0)
  end
end
os.exit(faults == 0)

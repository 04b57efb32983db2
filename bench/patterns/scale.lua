-- How long the simulator takes over a million tasks on 10,000 workers.
local mw = require "mw"
local simulate = require "mw.simulate"

local PATTERNS = { "load-balancing", "round-robin", "fastest", "planned", "adaptive" }
local WORK = {
  { "equal, of 1 s", { tasks = 1000000 } },
  { "uneven, of 100 s", { tasks = 1000000, seconds = 100, variability = 1 } },
}

return function()
  for _, work in ipairs(WORK) do
    for _, pattern in ipairs(PATTERNS) do
      collectgarbage()
      local began = mw.clock()
      local found = simulate(work[2], { workers = 10000, speeds = { 1, 2 }, pattern = pattern })
      print(("%-17s %-15s makespan %8.1f s, simulated in %5.1f s")
        :format(work[1], pattern, found.makespan, mw.clock() - began))
    end
  end
end

-- Figure 5 of "Dynamic Adaptation of the Master-Worker Paradigm" (André, Gauvrit and Pérez, 2009):
-- the extra cost over the ideal pattern, against the variability of the tasks' times.
local simulate = require "mw.simulate"

-- The paper gives the error of the estimates, and none of the other parameters.
local WORKERS, EACH, DISTRIBUTION, MEAN_ERROR = 32, 4, "gamma", 0.08
local SECONDS, STEPS, MOST_VARIABILITY, SEEDS = 10, 10, 1, 20
-- Past this, the longest task holds up even the ideal pattern, and the curves bend down.
local MOST_FITTED = 0.7
local PATTERNS = { "round-robin", "load-balancing", "fastest" }
local PUBLISHED = { 1.15, 0.49, 0 }

---@return number[] extra for each pattern, as a mean over the seeds
local function extra_costs(variability)
  local extra = { 0, 0, 0 }
  for seed = 1, SEEDS do
    local found = simulate.sweep({
      tasks = WORKERS * EACH, seconds = SECONDS, variability = variability, costs = true,
      distribution = DISTRIBUTION,
    }, {
      workers = WORKERS, pattern = { "ideal", table.unpack(PATTERNS) }, seed = seed,
      error = MEAN_ERROR * math.sqrt(math.pi / 2), -- the deviation that has this mean error
    })
    for i in ipairs(PATTERNS) do
      extra[i] = extra[i] + (found[i + 1].makespan / found[1].makespan - 1) / SEEDS
    end
  end
  return extra
end

return function()
  print(("%d equal workers, %d tasks each, %s times, estimates off by %g%% on average, %d seeds\n")
    :format(WORKERS, EACH, DISTRIBUTION, 100 * MEAN_ERROR, SEEDS))
  local row = "%-12s %14s %14s %14s"
  print(row:format("variability", table.unpack(PATTERNS)))
  local function print_row(label, numbers, form)
    local cells = {}
    for i, number in ipairs(numbers) do cells[i] = form:format(number) end
    print(row:format(label, table.unpack(cells)))
  end
  local slopes, squares = { 0, 0, 0 }, 0
  for step = 0, STEPS do
    local variability = MOST_VARIABILITY * step / STEPS
    local extra = extra_costs(variability)
    print_row(("%.2f"):format(variability), extra, "%.3f")
    local weight = variability <= MOST_FITTED and variability or 0
    squares = squares + weight * variability
    for i, each in ipairs(extra) do slopes[i] = slopes[i] + weight * each end
  end
  for i, sum in ipairs(slopes) do slopes[i] = sum / squares end
  print_row("slope to " .. MOST_FITTED, slopes, "%.2f")
  print_row("published", PUBLISHED, "%.2f")
end

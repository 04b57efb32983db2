-- From the scheduler's census to the parameters that cost functions see.
local monitor = {}

---A variability is a standard deviation over the mean.
---@class mw.Situation
---@field pattern string The one in force.
---@field workers integer Those that are ready.
---@field max_workers integer The most that have been, or that the pool may start.
---@field queued integer Tasks that wait only for a worker.
---@field running integer Tasks on workers.
---@field tasks number The most that were ready at once, since there were last none.
---@field task_time number Mean seconds on an average worker.
---@field time_variability number
---@field estimate_error number Variability of a task's time around what is expected of it.
---@field singles number The share of tasks that were submitted one by one, and not by `map`.
---@field deadlines number The share of tasks that have one.
---@field speed_variability number Between workers.
---@field slowest number Its speed over the mean.
---@field fastest number
---@field load_variability number Of one worker's speed over time.
---@field transfer_time number Mean seconds that a task spends on its link.
---@field link_variability number Of that time, between workers.
---@field overhead number Seconds that a worker loses on each task, under the pattern being scored.

-- Seconds: a local round trip; and the master's time for a task that goes alone.
local HAND_OVER = 1e-4
local SELECTION = { any = 3e-7, turn = 4e-7, best = 4e-7, plan = 8e-7 }
-- A task this long is sent alone, and waits for a round trip. Shorter ones come in batches.
local LONG_TASK = 0.1

-- An estimate stands until it is off by a part of itself, and for some by an amount too. Otherwise
-- its noise would swing the choice between patterns that are about as good.
local TOLERANCE = 0.25
local SLACK = {
  tasks = 0, task_time = 0, transfer_time = 0, slowest = 0, fastest = 0, time_variability = 0.05,
  estimate_error = 0.05, speed_variability = 0.05, load_variability = 0.05, link_variability = 0.05,
}

---@param situation mw.Situation
---@param last? mw.Situation
---@return mw.Situation
local function steady(situation, last)
  for name, slack in pairs(last and SLACK or {}) do
    local old = last and last[name]
    if math.abs(situation[name] - old) <= TOLERANCE * old + slack then situation[name] = old end
  end
  return situation
end

---@param census mw.SchedulerCensus
---@param pattern string
---@param max_workers integer
---@param last? mw.Situation
---@return mw.Situation? situation nil while nothing is known of the work
function monitor.read(census, pattern, max_workers, last)
  if census.workers == 0 or census.seconds == 0 then return nil end
  return steady({
    pattern = pattern,
    workers = census.workers,
    max_workers = math.max(max_workers, census.workers),
    queued = census.queued,
    running = census.held,
    tasks = math.max(census.tasks, 1),
    task_time = census.seconds,
    time_variability = census.time_spread,
    estimate_error = census.error,
    singles = census.singles,
    deadlines = census.deadlines,
    speed_variability = census.speed_spread,
    slowest = census.slowest,
    fastest = census.fastest,
    load_variability = census.drift,
    transfer_time = census.transfer,
    link_variability = census.transfer_spread,
    overhead = 0,
  }, last)
end

---A model of the seconds that a worker loses on each task.
---@param situation mw.Situation
---@param place? mw.Placement
---@return number
function monitor.overhead(situation, place)
  local is_alone = situation.task_time >= LONG_TASK
  local batch = is_alone and 1 or math.max(situation.tasks / situation.workers, 1)
  return (HAND_OVER + situation.transfer_time) / batch
    + SELECTION[place or "any"] * situation.singles
end

return monitor

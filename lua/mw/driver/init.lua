-- The driver: for work that grows as its results come in.
local bound = require "mw.bound"
local controls = require "mw.driver.controls"
local core = require "mw.core"
local driver_options = require "mw.driver.options"
local heed_cancel = require("mw.failure").heed_cancel
local lazy = require "mw.lazy"
local orphans = require "mw.driver.orphans"
local pool = require "mw.pool"
local progress = require "mw.progress"
local queue = require "mw.driver.queue"
local worker = require "mw.worker"

local driver = {}

---@class mw.DriverStats: mw.Stats
---@field pruned integer
---@field cycles integer How often the queue drained.

---@class (private) mw.Run
---@field options mw.DriverOptions
---@field driver mw.Driver
---@field queue mw.Queue
---@field saver? mw.Saver
---@field orphans mw.Orphans
---@field counts table<"added"|"done"|"failed"|"pruned"|"cycles"|"arrivals", integer> in all runs
---@field absorbed_before integer results that the saved state had taken in
---@field parent integer the identity of what the present callback is for
---@field children integer tasks that it has added
---@field first_tasks integer that had been added when its loop began
---@field stopped? boolean
local Run = {}
Run.__index = Run

-- The roots of identities, for callbacks that are not for a task.
local SETUP, CYCLE, ARRIVAL = 1, 2, 3

---Callbacks for workers can come inside a wait in another callback, whose numbering must go on.
---@param callback? function
---@param handle mw.Worker
---@return any
function Run:call_for_worker(callback, handle)
  if not callback then return nil end
  local parent, children = self.parent, self.children
  self.counts.arrivals = self.counts.arrivals + 1
  self.parent, self.children = core.mix(ARRIVAL, self.counts.arrivals), 0
  local result = callback(self.driver, handle)
  self.parent, self.children = parent, children
  return result
end

---@param callback? function
---@param identity integer
function Run:call_for_work(callback, identity)
  self.parent, self.children = identity, 0
  if callback then callback(self.driver) end
end

---@param task mw.DriverTask
function Run:absorb(task)
  local future, given, counts = self.queue:close(task), self.options, self.counts
  local failure = future:error()
  self.parent, self.children = task._identity, 0
  if failure then
    heed_cancel()
    if not given.on_failure then error(failure) end
    counts.failed = counts.failed + 1
    given.on_failure(self.driver, task._value, failure)
  else
    counts.done = counts.done + 1
    if given.on_result then given.on_result(self.driver, task._value, future:get()) end
  end
end

-- Adding a task holds back all of them until the next wait. In a long row of callbacks the workers
-- would run dry, so there is an empty wait after this many seconds.
local LONGEST_HOLD = 0.005

function Run:absorb_finished()
  local finished, release_at = self.queue.finished, core.clock() + LONGEST_HOLD
  self.queue.finished = {}
  for _, task in ipairs(finished) do
    if self.stopped then return end
    if task._future then self:absorb(task) end
    if not self.stopped and core.clock() >= release_at then
      self.driver.pool:wait_for(0)
      release_at = core.clock() + LONGEST_HOLD
    end
    if self.saver and not self.stopped then self.saver:save_if_due() end
  end
end

-- Seconds between looks at a starting worker, whose death brings no news.
local NEWCOMER_PAUSE = 0.005

---A wait for news would judge the orphans' tasks unschedulable if the newcomers died.
function Run:await_news()
  local workers = self.driver.pool
  if self.orphans:place() then
    core.await_news(workers._engine, self.queue:any_future(), math.huge)
  else
    workers:wait_for(workers:stats().workers + 1, NEWCOMER_PAUSE)
  end
end

---How far the best open key is from the bound, if both count in the same direction.
---@return number?
function Run:gap()
  local sense, order = next(self.options.bound or {}), self.queue.order
  local is_aligned = type(order) == "table" and order[sense == "min" and "lowest" or "highest"]
  local task = sense and is_aligned and self.queue:extreme("best", "best_key")
  if not task then return nil end
  local best = self.driver.bound:get() + 0.0
  local gap = (sense == "min" and best - task._key or task._key - best) / math.abs(best)
  return gap < math.huge and math.max(gap, 0) or nil
end

---@return mw.Reading
function Run:reading()
  local counts = self.counts
  return {
    kind = "driver", name = self.options.name, done = counts.done, failed = counts.failed,
    total = counts.done + counts.failed + self.queue.count, grows = counts.added > self.first_tasks,
    reused = self.absorbed_before + self.driver.pool._engine:stats().reused, gap = self:gap(),
  }
end

function Run:loop()
  local tasks = self.queue
  self.first_tasks = self.counts.added
  local _ <close> =
    progress.begin(self.driver.pool, self.options.progress, function() return self:reading() end)
  while not self.stopped do
    progress.tick()
    if #tasks.finished > 0 then
      self:absorb_finished()
    elseif tasks.count > 0 then
      self:await_news()
    else
      self.counts.cycles = self.counts.cycles + 1
      self:call_for_work(self.options.on_cycle, core.mix(CYCLE, self.counts.cycles))
      self.stopped = self.stopped or tasks.count == 0
    end
    if self.saver and not self.stopped then self.saver:save_if_due() end
  end
end

---@return mw.DriverStats
function Run:finish()
  for _, task in ipairs(self.queue:list()) do self.queue:drop(task) end
  local stats, counts = self.driver.pool:stats() --[[@as mw.DriverStats]], self.counts
  stats.done, stats.failed, stats.pruned, stats.cycles =
    counts.done, counts.failed, counts.pruned, counts.cycles
  stats.reused = math.min(stats.reused + self.absorbed_before, counts.done)
  stats.submitted, stats.cancelled = counts.added, counts.added - counts.done - counts.failed
  if self.saver then self.saver:save(stats) end
  return stats
end

---@param given mw.DriverOptions
---@param settings mw.PoolOptions
---@return mw.Run
local function open(given, settings)
  local run = setmetatable({
    options = given,
    counts = { added = 0, done = 0, failed = 0, pruned = 0, cycles = 0, arrivals = 0 },
    absorbed_before = 0,
    parent = SETUP,
    children = 0,
  }, Run)
  run.driver = controls.new(run, given.state == nil and {} or given.state)
  function settings.on_worker(handle)
    local data = run:call_for_worker(given.on_worker, handle)
    run.orphans:note_enrolled(handle)
    return data
  end
  run.driver.pool = pool.new_driven(settings, given.on_worker, function(handle)
    run.orphans:note_lost(handle, not given.on_lost)
    run:call_for_worker(given.on_lost, handle)
  end)
  run.orphans = orphans.new(run.driver.pool)
  return run
end

---What a worker runs. It has no upvalue but these three, so nothing else travels with it.
local function wrap(work, its_bound)
  local enter = worker.enter_driven
  return function(task) return work(task, enter(its_bound)) end
end

---@param task_options mw.TaskOptions
---@return { head: mw.SnapshotHead, body: string }? saved
function Run:prepare(task_options)
  local given, d = self.options, self.driver
  local digest, saved
  d.bound = given.bound and bound.new(d.pool, given.bound)
  if given.checkpoint then
    self.saver = lazy.require("mw.driver.saver").new(self)
    saved, digest = self.saver:find(), self.saver.work
  end
  local work = d.pool:_seal("the 'work' function", wrap(given.work, d.bound), true)
  self.queue = queue.new(d.pool:with(task_options), work, digest, given.order, given.work)
  return saved
end

---Runs a computation whose results may add tasks, to its end.
---@param options mw.DriverOptions
---@return any state
---@return mw.DriverStats stats
---@return mw.Bound? bound
function driver.drive(options)
  local given, settings, task_options = driver_options.split(options)
  local run = open(given, settings)
  local d = run.driver
  local _ <close> = d.pool
  local saved = run:prepare(task_options)
  d.pool._engine:hold()
  local stats = saved and run.saver:restore(saved)
  if not stats then
    d.pool:_start()
    if not saved then run:call_for_work(given.setup, SETUP) end
    if not saved and run.saver and not run.stopped then run.saver:save() end
    run:loop()
    stats = run:finish()
  end
  return d.state, stats, d.bound
end

return driver

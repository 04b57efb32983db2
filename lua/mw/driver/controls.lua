-- The object `d`, by which a driver's callbacks steer the run.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local driver_options = require "mw.driver.options"
local options = require "mw.options"
local queue = require "mw.driver.queue"

local controls = {}

---@class mw.Driver
---@field state any Saved with the queue. Callbacks keep here all that they remember.
---@field pool mw.Pool
---@field bound? mw.Bound
---@field _run mw.Run
local Driver = { __name = "mw.driver" }
Driver.__index = Driver
codec.forbid(Driver, "it is the driver, which stays on the master")

---@param run mw.Run
---@param state any
---@return mw.Driver
function controls.new(run, state) return setmetatable({ _run = run, state = state }, Driver) end

---@param self any
---@param verb string
---@return mw.Run
local function run_of(self, verb)
  check.self(getmetatable(self) == Driver, verb, "d")
  return self._run
end

---Queues a task. It is copied now, and `work` receives the copy.
---@param task any
---@param task_options? mw.TaskOptions
---@return mw.DriverTask
function Driver:add(task, task_options)
  local run = run_of(self, "add")
  check.argument(task ~= nil and not options.is_future(task), 1, "add", "task", task)
  if task_options ~= nil then task_options = driver_options.for_task(task_options) end
  local key = queue.key_of(run.queue.order, task)
  -- Nothing goes out before the next wait: the callback may yet add better tasks, or change groups.
  self.pool._engine:hold()
  local added = run.queue:add(task, core.mix(run.parent, run.children + 1), key, task_options)
  run.children, run.counts.added = run.children + 1, run.counts.added + 1
  return added
end

---Drops the tasks, queued or running, whose keys are no better than this.
---@param key number
---@return integer dropped
function Driver:prune(key)
  local run = run_of(self, "prune")
  check.argument(type(key) == "number" and key == key, 1, "prune", "number", key)
  local dropped = run.queue:prune(key)
  run.counts.pruned = run.counts.pruned + dropped
  return dropped
end

---Ranks the open tasks, and all later ones, by another order.
---@param order mw.Order
function Driver:reorder(order)
  local run = run_of(self, "reorder")
  check.argument(driver_options.is_order(order), 1, "reorder", driver_options.ORDER, order)
  if type(order) == "table" then order = { lowest = order.lowest, highest = order.highest } end
  run.queue:reorder(order)
end

---The best key among the tasks that are queued or running, or nil if there is none.
---@return number?
function Driver:best_key()
  local task = run_of(self, "best_key").queue:extreme("best", "best_key")
  return task and task._key
end

---@return { queued: integer, running: integer, done: integer, failed: integer, pruned: integer }
function Driver:counts()
  local run = run_of(self, "counts")
  local running = math.min(self.pool._engine:stats().running, run.queue.count)
  return {
    queued = run.queue.count - running,
    running = running,
    done = run.counts.done,
    failed = run.counts.failed,
    pruned = run.counts.pruned,
  }
end

---Saves the run as soon as this callback has returned. Without a checkpoint it does nothing.
function Driver:checkpoint()
  local saver = run_of(self, "checkpoint").saver
  if saver then saver.due_at = 0 end
end

---Finishes the run once this callback has returned, and drops the open tasks.
function Driver:stop() run_of(self, "stop").stopped = true end

function Driver:__tostring()
  return ("mw.driver (%d tasks open, %d done)"):format(self._run.queue.count, self._run.counts.done)
end

return controls

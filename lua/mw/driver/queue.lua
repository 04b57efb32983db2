-- A driver's open tasks. The engine orders and runs them; this keeps what it cannot know, which is
-- each task's value, identity and key.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local heap = require "mw.heap"
local options = require "mw.options"

local queue = {}

local CAN_CHANGE = { table = true, ["function"] = true, userdata = true }

---A task that has been added to a driver.
---@class mw.DriverTask
---@field _queue mw.Queue
---@field _value any
---@field _sealed? mw.Share a copy of the value as it was added, for snapshots
---@field _identity integer
---@field _number integer in the order of adding
---@field _key? number
---@field _options? mw.TaskOptions
---@field _future? mw.Future nil once it is closed
---@field _dropped? mw.Future
local Task = { __name = "mw.task" }
Task.__index = Task
codec.forbid(Task, "it is the handle of a driver's task")

---@class (private) mw.Queue
---@field view mw.View
---@field own_work function the user's, by which the history knows its tasks
---@field work mw.Share
---@field digest? string
---@field order mw.Order
---@field tasks mw.DriverTask[] oldest first; closed ones are removed in bulk
---@field count integer
---@field added integer
---@field oldest integer none before this one in `tasks` is open
---@field finished mw.DriverTask[] as the news came
---@field heaps { best: mw.Heap?, worst: mw.Heap? } made when first needed
local Queue = {}
Queue.__index = Queue

---@param view mw.View
---@param work mw.Share
---@param digest? string
---@param order mw.Order
---@param own_work function
---@return mw.Queue
function queue.new(view, work, digest, order, own_work)
  return setmetatable({
    view = view, work = work, digest = digest, order = order, own_work = own_work,
    tasks = {}, count = 0, added = 0, oldest = 1, finished = {}, heaps = {},
  }, Queue)
end

---@param order mw.Order
---@param value any
---@return number?
function queue.key_of(order, value)
  if type(order) == "string" then return nil end
  local key = (order.lowest or order.highest)(value)
  if type(key) == "number" and key == key then return key end
  return core.blame(("the order's function must return a number, not %s"):format(check.show(key)))
end

---@param task mw.DriverTask
---@return number? rank higher goes first
function Queue:rank(task)
  local order = self.order
  if type(order) == "string" then return order == "lifo" and task._number or nil end
  return order.lowest and -(task._key + 0.0) or task._key
end

---@param task mw.DriverTask
---@return mw.View
function Queue:view_for(task)
  return task._options and self.view:with(task._options) or self.view
end

---@param value any
---@param identity integer
---@param key? number
---@param task_options? mw.TaskOptions
---@param sent? any what `work` is to receive, if the value has been changed since it was added
---@return mw.DriverTask
function Queue:add(value, identity, key, task_options, sent)
  local pool, number = self.view._pool, self.added + 1
  local task = setmetatable({
    _queue = self, _value = value, _identity = identity, _number = number, _key = key,
    _options = task_options, _future = nil,
  }, Task)
  if sent == nil then sent = value end
  if pool._stored and CAN_CHANGE[type(sent)] then task._sealed = pool:_seal("the task", sent) end
  local future, subject = core.add(self:view_for(task), self.work, self.digest, identity,
    self:rank(task), sent, self.own_work)
  task._future, pool._agenda.watches[subject] = future, task
  if #self.tasks > 2 * self.count + 64 then self.tasks, self.oldest = self:list(), 1 end
  self.tasks[#self.tasks + 1], self.added, self.count = task, number, self.count + 1
  for side, each in pairs(self.heaps) do
    if #each > 2 * self.count + 64 then self.heaps[side] = nil else each:push(task) end
  end
  return task
end

---Called with the news that it has settled.
function Task:_notify()
  self._dropped = nil
  if self._future then table.insert(self._queue.finished, self) end
end

---@param task mw.DriverTask
---@return mw.Future
function Queue:close(task)
  local future = task._future --[[@as mw.Future]]
  self.count = self.count - 1
  task._future, task._sealed = nil, nil
  return future
end

---Closes the task, and drops its result if it has one.
---@param task mw.DriverTask
function Queue:drop(task)
  -- News names a call by its address, so the call must be kept until its news has come.
  task._dropped = self:close(task)
  task._dropped:cancel()
end

---@return mw.DriverTask[] oldest first
function Queue:list()
  local tasks = {}
  for _, task in ipairs(self.tasks) do
    if task._future then tasks[#tasks + 1] = task end
  end
  return tasks
end

---Some open task's future. There must be one.
---@return mw.Future
function Queue:any_future()
  while not self.tasks[self.oldest]._future do self.oldest = self.oldest + 1 end
  return self.tasks[self.oldest]._future --[[@as mw.Future]]
end

local function is_lower(a, b) return a._key < b._key end
local function is_higher(a, b) return a._key > b._key end

---The open task with the best or the worst key.
---@param side "best"|"worst"
---@param verb string
---@return mw.DriverTask?
function Queue:extreme(side, verb)
  local order = self.order
  if type(order) == "string" then
    core.blame(("'%s' needs an order by key, and the order is \"%s\""):format(verb, order))
  end
  local before = (order.lowest ~= nil) == (side == "best") and is_lower or is_higher
  self.heaps[side] = self.heaps[side] or heap.new(before, self:list())
  local each = self.heaps[side]
  while each[1] and not each[1]._future do each:drop_top() end
  return each[1]
end

---@param key number
---@return integer dropped
function Queue:prune(key)
  local dropped, task = 0, self:extreme("worst", "prune")
  local lowest = self.order.lowest
  while task and (lowest and task._key >= key or not lowest and task._key <= key) do
    self:drop(task)
    dropped, task = dropped + 1, self:extreme("worst", "prune")
  end
  return dropped
end

---@param task mw.DriverTask
function Queue:amend(task) core.amend(self:view_for(task), task._future, self:rank(task)) end

---@param order mw.Order
function Queue:reorder(order)
  local tasks, keys = self:list(), {}
  for i, task in ipairs(tasks) do keys[i] = queue.key_of(order, task._value) end
  self.view._pool._engine:hold()
  self.order, self.heaps = order, {}
  for i, task in ipairs(tasks) do
    task._key = keys[i]
    self:amend(task)
  end
end

---@param task mw.DriverTask
---@param verb "join"|"leave"
---@param group any
---@return boolean
local function regroup(task, verb, group)
  check.self(getmetatable(task) == Task, verb, "task")
  check.argument(options.is_group(group), 1, verb, "string or integer", group)
  if not task._future then return false end
  local groups = {}
  for _, each in ipairs(task._queue:view_for(task)._options.groups --[[@as mw.Group[] ]]) do
    if each ~= group then groups[#groups + 1] = each end
  end
  if verb == "join" then groups[#groups + 1] = group end
  task._options = task._options or {}
  task._options.groups = groups
  task._queue:amend(task)
  return true
end

---Lets the workers of this group run the task. One that is already running is not disturbed.
---@param group mw.Group
---@return boolean open False if the task is over.
function Task:join(group) return regroup(self, "join", group) end

---A task that leaves its last group can run anywhere.
---@param group mw.Group
---@return boolean open False if the task is over.
function Task:leave(group) return regroup(self, "leave", group) end

---Drops the task. No callback hears of it.
---@return boolean cancelled False if it was already over.
function Task:cancel()
  check.self(getmetatable(self) == Task, "cancel", "task")
  if not self._future then return false end
  self._queue:drop(self)
  return true
end

function Task:__tostring()
  return ("mw.task %d (%s)"):format(self._number, self._future and self._future:state() or "over")
end

return queue

-- Lets a workflow's steps wait for their jobs, each in a coroutine, on the user's thread.
local attend = require "mw.attend"
local core = require "mw.core"
local options = require "mw.options"
local pool = require "mw.pool"

local executor = {}

-- Jobs on the master are mostly short scripts that wait, so there may be more of them than CPUs.
local MOST_ON_MASTER = 20
-- Between looks at the master's own pool while both have work, in seconds.
local TURN = 0.005
-- Between looks at the workers' pool while only the other has work.
local GLANCE = 0.1

---@class (private) mw.Activity
---@field thread thread
---@field futures? mw.Future[] that it waits for
---@field pending integer of those
---@field on_cancel? fun()
---@field is_over? boolean

---The futures of one pool, oldest first. Settled ones are passed over when they are met.
---@class (private) mw.Lane
---@field pool mw.Pool
---@field futures mw.Future[]
---@field first integer
---@field last integer

---@class (private) mw.Executor
---@field pool mw.Pool
---@field lanes { workers: mw.Lane?, master: mw.Lane? } each made when it is first needed
---@field due mw.Activity[]
---@field current mw.Activity
---@field pauses integer that jobs have added to the pool, and that have yet to be taken off
local Executor = {}
Executor.__index = Executor

---@param workers mw.Pool with no workers yet
---@return mw.Executor
function executor.new(workers)
  return setmetatable({ pool = workers, lanes = {}, due = {}, pauses = 0 }, Executor)
end

function Executor:__close()
  self.pool:close()
  if self.lanes.master then self.lanes.master.pool:close() end
end

---A run that has nothing to do starts no worker, and submits no batch job.
---@param on_master? boolean
---@return mw.Pool
function Executor:pool_for(on_master)
  local name, chosen = on_master and "master" or "workers", self.pool
  if self.lanes[name] then return self.lanes[name].pool end
  if on_master then
    chosen = pool.new_unlisted(options.for_pool {
      workers = {
        max = math.min(math.max(MOST_ON_MASTER, core.cpu_count()), options.MOST_WORKERS),
      },
      command = chosen._settings.command,
    })
  end
  chosen:_start()
  self.lanes[name] = { pool = chosen, futures = {}, first = 1, last = 0 }
  return chosen
end

---It begins at the next `resume_due`.
---@param body function
---@return mw.Activity
function Executor:spawn(body)
  local activity = { thread = coroutine.create(body), pending = 0 }
  table.insert(self.due, activity)
  return activity
end

---@param activity mw.Activity
function Executor:wake(activity) table.insert(self.due, activity) end

---Within an activity: waits until it is woken.
---@param on_cancel? fun()
function Executor:sleep(on_cancel)
  local activity = self.current
  activity.on_cancel = on_cancel
  coroutine.yield()
  activity.on_cancel = nil
end

---Within an activity: waits until all have settled.
---@param futures mw.Future[]
---@param on_master? boolean
---@param pauses? boolean whether a success pauses the pool
function Executor:await(futures, on_master, pauses)
  local activity, lane =
    self.current, self.lanes[on_master and "master" or "workers"] --[[@as mw.Lane]]
  local function count_pause(future)
    if pauses and future:state() == "done" then self.pauses = self.pauses + 1 end
  end
  for _, future in ipairs(futures) do
    local watch = attend.watch(future)
    if watch then
      activity.pending, lane.last = activity.pending + 1, lane.last + 1
      lane.futures[lane.last] = future
      table.insert(watch.listeners, function()
        count_pause(future)
        activity.pending = activity.pending - 1
        if activity.pending == 0 then self:wake(activity) end
      end)
    else
      count_pause(future)
    end
  end
  if activity.pending == 0 then return end
  self:sleep(function()
    for _, future in ipairs(futures) do future:cancel() end
  end)
end

---It is never resumed again.
---@param activity mw.Activity
function executor.cancel(activity)
  if activity.is_over then return end
  activity.is_over = true
  if activity.on_cancel then activity.on_cancel() end
end

---@return boolean any
function Executor:resume_due()
  local due = self.due
  self.due = {}
  for _, activity in ipairs(due) do
    self.current = activity
    local resumed, thrown = activity.is_over, nil
    if not resumed then resumed, thrown = coroutine.resume(activity.thread) end
    if not resumed then
      local is_ours = type(thrown) == "string" and not core.is_interruption(thrown)
        and thrown:find("mw/[%w_/]+%.lua:%d+:")
      error(is_ours and debug.traceback(activity.thread, thrown) or thrown, 0)
    end
  end
  return #due > 0
end

---@param lane? mw.Lane
---@return mw.Future?
local function oldest_open(lane)
  while lane and lane.first <= lane.last do
    local state = lane.futures[lane.first]:state()
    if state == "waiting" or state == "running" then return lane.futures[lane.first] end
    lane.futures[lane.first], lane.first = nil, lane.first + 1
  end
  return nil
end

---Lets the pool go on, and waits until something may have become due.
---@param timeout? number
---@param has_hope? boolean for a task that no worker can take, since it may yet be moved
function Executor:wait(timeout, has_hope)
  local engine, master = self.pool._engine, self.lanes.master
  if self.pauses > 0 then engine:pause(-self.pauses) end
  self.pauses = 0
  local on_workers, on_master = oldest_open(self.lanes.workers), oldest_open(master)
  if on_workers then
    core.await_news(engine, on_workers, on_master and TURN or timeout or math.huge,
      not (on_master or has_hope))
  elseif on_master and master then
    core.await_news(master.pool._engine, on_master, GLANCE, true)
  end
  if not on_workers then self.pool:poll() end
  if master then master.pool:poll() end
end

return executor

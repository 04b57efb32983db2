-- Futures: what is not on the fast path in C.
local attend = require "mw.attend"
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local options = require "mw.options"

local future = {}

---A task's results to come. Dropping it does not cancel the task.
---@class mw.Future
---@field get fun(self: mw.Future, timeout?: number): ... All the results, or raises the failure.
---@field wait fun(self: mw.Future, timeout?: number): boolean Whether it has finished.
---@field state fun(self: mw.Future): "waiting"|"running"|"done"|"failed"|"cancelled"
---@field error fun(self: mw.Future): mw.Failure? Its failure, if it has finished with one.
---@field cancel fun(self: mw.Future): boolean False if it had already finished.
local Future = core.Future

codec.forbid(Future, "it is a future, and only a whole argument can be a dependency;"
  .. " send what its :get() returns")

---Calls `callback(future)` once it has finished: inside a later wait or poll, or at once.
---@param callback fun(future: mw.Future)
---@return mw.Future self
function Future:on_done(callback)
  check.self(options.is_future(self), "on_done", "future")
  check.argument(check.is_callable(callback), 1, "on_done", "function", callback)
  self:state() -- waits for a task's own task, which might otherwise not run until that task ends
  local watch = attend.watch(self)
  if watch then table.insert(watch.callbacks, callback) else callback(self) end
  return self
end

function Future:__tostring()
  local name, site = core.origin(self)
  local failure = self:state() == "failed" and self:error()
  return ("mw.future%s (%s%s)%s"):format(name and (" '%s'"):format(name) or "", self:state(),
    site and ", submitted at " .. site or "", failure and ": " .. failure.message or "")
end

-- One thread cannot sleep on several pools, so it gives each this long in turn.
local TURN = 0.002
-- As in a wait with a timeout, since a result from one pool may lead to a worker for another.
local PATIENCE = 3

---Waits for news of some future in the lists.
---@param pending table<mw.Pool, mw.Future[]>
---@param finished table<mw.Future, true>
---@param since number when this wait began
local function await_any(pending, finished, since)
  for pool, list in pairs(pending) do
    while finished[list[#list]] do list[#list] = nil end
    if #list == 0 then pending[pool] = nil end
  end
  local timeout = next(pending, (next(pending))) and TURN or math.huge
  local gives_up = core.clock() - since > PATIENCE
  for pool, list in pairs(pending) do
    core.await_news(pool._engine, list[#list], timeout, gives_up)
  end
end

---Iterates over futures as they finish.
---@param futures mw.Future[]
---@return fun(): integer, mw.Future
function future.as_completed(futures)
  check.argument(type(futures) == "table", 1, "as_completed", "list of futures", futures)
  local ready, pending, finished, total, yielded = {}, {}, {}, 0, 0
  local function follow(index, each)
    if not options.is_future(each) then
      check.argument(false, 1, "as_completed", "future at index " .. check.show(index), each)
    end
    local function arrive() ready[#ready + 1], finished[each] = { index, each }, true end
    local watch, pool = attend.watch(each)
    total = total + 1
    if watch and pool then
      table.insert(watch.listeners, arrive)
      pending[pool] = pending[pool] or {}
      table.insert(pending[pool], each)
    else
      arrive()
    end
  end
  for index, each in pairs(futures) do
    if index ~= "n" or type(each) ~= "number" then follow(index, each) end
  end
  return function()
    local since = core.clock()
    while yielded == #ready and yielded < total do await_any(pending, finished, since) end
    yielded = math.min(yielded + 1, total + 1)
    local next_one = ready[yielded] or {}
    return next_one[1], next_one[2]
  end
end

return future

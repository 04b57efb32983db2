-- The verbs that give a pool work, and views that carry task options for them.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local groups = require "mw.groups"
local lazy = require "mw.lazy"
local options = require "mw.options"
local worker = require "mw.worker"

local view = {}

---A pool under some task options.
---@class mw.View
---@field _pool mw.Pool
---@field _options mw.TaskOptions
---@field _terms userdata
---@field submit fun(self: mw.View, fn: function, ...: any): mw.Future Runs `fn(...)` on a worker.
local View = { __name = "mw.view", submit = core.submit }
View.__index = View
view.View = View

view.CANNOT_TRAVEL = "it is a pool; inside a task, use mw.submit and mw.map"
codec.forbid(View, view.CANNOT_TRAVEL)

---Raises an error unless `self` is a view of an open pool.
---@param self any
---@param verb string
function view.check(self, verb)
  check.self(type(self) == "table" and rawget(self, "_terms"), verb, "pool")
  if self._pool._engine:is_closed() then core.blame("the pool is closed") end
end

---In a task, groups are those of the worker's own pool, whose master knows them by their names.
---@param task_options table
---@param wanted mw.Group[]
local function name_groups(task_options, wanted)
  local servant, names, is_member = worker.innermost(), {}, false
  for i, group in ipairs(wanted) do
    group = check.whole(group, math.mininteger) or group
    names[i] = string.pack("<s4", core.pack("a group", math.maxinteger, group))
    is_member = is_member or not servant or rawget(servant.groups, group) ~= nil
  end
  task_options._wanted, task_options._is_foreign = table.concat(names), not is_member
end

---Makes `self` a view of the pool.
---@param self table
---@param pool mw.Pool
---@param task_options mw.TaskOptions
function view.attach(self, pool, task_options)
  local wanted = task_options.groups --[[@as mw.Group[] ]]
  if pool._nested and wanted[1] ~= nil then name_groups(task_options, wanted) end
  local ids = groups.pack(pool, pool._nested and {} or wanted)
  self._pool, self._options = pool, task_options
  local digest = pool._stored and lazy.require("mw.checkpoint.keys").of_terms(pool, task_options)
  self._terms = core.terms(pool._engine, task_options, ids, task_options.after, digest)
end

---@param pool mw.Pool
---@param task_options mw.TaskOptions checked and complete
---@return mw.View
function view.new(pool, task_options)
  local self = setmetatable({}, View)
  view.attach(self, pool, task_options)
  return self
end

---Runs a program on a worker. The future gives its exit code and its output.
---@param command mw.Command
---@return mw.Future
function View:exec(command) return lazy.require("mw.exec").submit(self, command) end

---Runs `fn(comm, ...)` on `size` workers at once. The future gives the list of their results.
---@param size integer
---@param fn fun(comm: any, ...: any): any
---@param ... any
---@return mw.Future
function View:team(size, fn, ...) return lazy.require("mw.team").submit(self, size, fn, ...) end

---Builds `constructor(...)` on one worker, and returns a proxy for it. Methods that are called
---through the proxy run in order, and return futures.
---@param constructor fun(...: any): any
---@param ... any
---@return mw.Actor
function View:actor(constructor, ...)
  return lazy.require("mw.actor").new(self, constructor, ...)
end

---Calls `fn` on each item, and returns the first results in order.
---The first failure is raised and cancels the rest, unless `keep_going` is set.
---@generic T, R
---@param fn fun(item: T): R
---@param list T[]
---@return R[] results With `n` if one of them is nil.
---@return table<integer, mw.Failure>? failures With `keep_going`.
function View:map(fn, list, ...) return lazy.require("mw.map").all(self, fn, list, ...) end

---As `map`, for a `for` loop over `index, value, failure`. It reads a list or an iterator lazily,
---and leaving the loop cancels the rest.
---@param fn function
---@param ... any
---@return fun(): integer?, any, mw.Failure?
function View:imap(fn, ...) return lazy.require("mw.map").lazily(self, fn, ...) end

---A view with these options on top of the present ones.
---@param task_options mw.TaskOptions
---@return mw.View
function View:with(task_options)
  view.check(self, "with")
  return view.new(self._pool, options.for_task(task_options, self._options))
end

---A handle on a copy of the value, which reaches each worker once. Tasks call `handle:get()`.
---@param value any
---@return mw.Share
function View:share(value)
  view.check(self, "share")
  return self._pool:_seal("the shared value", value)
end

---A live best value, which the master and running tasks can read and improve.
---@param limits { min: number?, max: number? } Which way is better, and the value to start from.
---@return mw.Bound
function View:bound(limits)
  view.check(self, "bound")
  local bound = lazy.require "mw.bound"
  check.argument(bound.is_limits(limits), 1, "bound", bound.LIMITS, limits)
  if self._pool._on_lost and self._pool._stored then
    core.blame("a driver with a checkpoint can save only the bound of its 'bound' option")
  end
  return bound.new(self._pool, limits, true)
end

function View:__tostring() return "view of " .. tostring(self._pool) end

return view

-- Fault-tolerant master-worker computing. docs/reference.md describes every name here.
local core = require "mw.core"

-- Test runners empty package.loaded, and a Lua state must keep one set of classes and hooks.
if core.restore then return core.restore() end

local defaults_of_pools = require "mw.defaults"
local future = require "mw.future"
local grid = require "mw.grid"
local lazy = require "mw.lazy"
local pool = require "mw.pool"
local registry = require "mw.registry"
local worker = require "mw.worker"

local mw = {
  pool = pool.new,
  as_completed = future.as_completed,
  current = worker.current,
  serve = worker.serve,
  grid = grid.new,
  register = registry.register,
  encode = core.encode,
  decode = core.decode,
  clock = core.clock,
  sleep = core.sleep,
}

---By how many tasks are on the stack, since a nested pool's one worker is busy while its task runs.
---A method can be suspended and go on at another depth, so each actor has its own.
---@type table<integer|table, mw.Pool>
local defaults = setmetatable({}, { __mode = "k" })

-- Lua allows about 200 nested C calls. To run out inside the engine would lose a message.
local C_CALLS_NEEDED = 16

---@param calls integer
---@return boolean
local function has_room(calls)
  return calls == 0 or select(2, pcall(has_room, calls - 1)) == true
end

---@return mw.Pool
local function default_pool()
  local depth = worker.depth()
  if depth > 0 and not has_room(C_CALLS_NEEDED) then
    core.blame(("tasks are nested too deeply (%d levels)"):format(depth))
  end
  local key = worker.actor() or depth
  -- The script's own is never replaced: a second pool would have no checkpoint or launcher.
  if depth > 0 and defaults[key] and defaults[key]._is_spoiled then defaults[key] = nil end
  defaults[key] = defaults[key] or (depth == 0 and pool.new or pool.new_nested)()
  if depth > 0 then worker.note_residents() end
  return defaults[key]
end

---Runs `fn(...)` on the default pool. A future among the arguments is a dependency.
---@param fn function
---@param ... any
---@return mw.Future
function mw.submit(fn, ...) return default_pool():submit(fn, ...) end

---Calls `fn` on each item, on the default pool, and returns the first results in order.
---@generic T, R
---@param fn fun(item: T): R
---@param list T[]
---@return R[]
function mw.map(fn, list, ...) return (default_pool():map(fn, list, ...)) end

---As `mw.map`, lazily, for a `for` loop over `index, value, failure`.
---@param fn function
---@param ... any A list, or an iterator.
---@return fun(): integer?, any, mw.Failure?
function mw.imap(fn, ...) return default_pool():imap(fn, ...) end

---Runs a program on the default pool. The future gives its exit code and its output.
---@param command mw.Command
---@return mw.Future
function mw.exec(command) return default_pool():exec(command) end

---Builds an object on one worker of the default pool. Its methods return futures.
---@param constructor fun(...: any): any
---@param ... any
---@return mw.Actor
function mw.actor(constructor, ...) return default_pool():actor(constructor, ...) end

---Runs `fn(comm, ...)` on `size` workers of the default pool at once.
---@param size integer
---@param fn fun(comm: any, ...: any): any
---@param ... any
---@return mw.Future
function mw.team(size, fn, ...) return default_pool():team(size, fn, ...) end

---A view of the default pool with these task options.
---@param options mw.TaskOptions
---@return mw.View
function mw.with(options) return default_pool():with(options) end

---A handle on a value that reaches each worker once. Tasks call `handle:get()`.
---@param value any
---@return mw.Share
function mw.share(value) return default_pool():share(value) end

---Runs a computation whose results may add tasks, to its end.
---@param options mw.DriverOptions
---@return any state
---@return mw.DriverStats stats
---@return mw.Bound? bound
function mw.drive(options) return lazy.require("mw.driver").drive(options) end

---Adds a way to distribute work, which a pool can name and `adaptive` can choose.
---@param name string
---@param pattern mw.Pattern
function mw.register_pattern(name, pattern)
  lazy.require("mw.adapt.patterns").register(name, pattern)
end

---@class mw.WorkflowMaker
---@field load fun(file: string): mw.Workflow Reads a GRID-ADL, PSS, DAGMan or WfFormat file.
---@overload fun(): mw.Workflow
mw.workflow = setmetatable({
  load = function(file) return lazy.require("mw.workflow").load(file) end,
}, { __call = function() return lazy.require("mw.workflow").new() end }) --[[@as any]]

---@class mw.Launch
---@field [string] function
mw.launch = setmetatable({}, {
  __index = function(_, name) return lazy.require("mw.launch").public[name] end,
  __pairs = function() return pairs(lazy.require("mw.launch").public) end,
})

defaults_of_pools.withhold()
lazy.note_loaded()
function core.restore()
  lazy.restore()
  return mw
end
return mw

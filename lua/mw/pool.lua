-- A pool: its making, its workers and its end.
local attend = require "mw.attend"
local check = require "mw.check"
local codec = require "mw.codec"
local command = require "mw.command"
local core = require "mw.core"
local handle = require "mw.handle"
local inquiry = require "mw.inquiry"
local lazy = require "mw.lazy"
local options = require "mw.options"
local registry = require "mw.registry"
local view = require "mw.view"

local pool = {}

---@class mw.Stats
---@field submitted integer
---@field done integer
---@field failed integer
---@field cancelled integer
---@field unfinished integer
---@field requeued integer Tasks that a lost or restarted worker held.
---@field retried integer Reruns after an error or a timeout.
---@field recalled integer Tasks that were sent ahead and taken back.
---@field reused integer Results that came from the checkpoint; they count as done.
---@field running integer
---@field workers integer Those that are ready.
---@field workers_lost integer
---@field bytes_sent integer
---@field bytes_received integer
---@field seconds number Since the pool began.
---@field work_seconds number That workers have spent on tasks.
---@field weighted_seconds number The same, each worker's multiplied by its benchmark.
---@field parallel_performance number Time working, over time up and not suspended.
---@field workers_present number On average.
---@field workers_active number On average.
---@field pattern string The one in force.
---@field switches mw.Switch[] The latest 1,000 that `adaptive` has made.
---@field missed integer Tasks that ended after their deadlines.
---@field late mw.Miss[] The first 1,000 of those.

---@class mw.Miss
---@field seconds number By which it missed.
---@field name? string
---@field index? integer In its `map` or `imap`.
---@field submitted? string File and line.

---@class mw.Pool: mw.View
---@field address? string What to give to `mw worker`, if the pool listens.
---@field _engine mw.Engine
---@field _settings mw.PoolOptions
---@field _agenda mw.Agenda
---@field _adapter? mw.Adapter
---@field _log? mw.Log
---@field _keeps? boolean it saves its failed tasks
---@field _history? mw.History
---@field _nested boolean?
---@field _is_spoiled? boolean by a lack of memory
---@field _token integer by which its actors' proxies know it
---@field _given_bound? { id: integer, name: string } a driver's
---@field _most integer
---@field _bounds mw.Bound[]
---@field _stored? mw.Contents what its checkpoint held, if it has one
---@field _digest? string
---@field _sources? mw.Sources
---@field _unsettled table<mw.Trace, true> its bounds that have no lineage yet
---@field _mapped? any the list of the `map` that is being begun
---@field _has_warned_of_keys? boolean
---@field _on_lost? fun(worker: mw.Worker)
---@field _mourned? integer the worker that `_on_lost` is being called for
---@field _handles table<integer, mw.Worker>
---@field _group_ids table<mw.Group, integer>
---@field _group_names mw.Group[]
---@field _group_values table<integer, table<mw.Group, any>> by worker
local Pool = {}
for name, member in pairs(view.View) do Pool[name] = member end
Pool.__index, Pool.__name = Pool, "mw.pool"
codec.forbid(Pool, view.CANNOT_TRAVEL)

-- A worker must find this module even if the program has since changed its search paths.
local FIRST_PATH, FIRST_CPATH = package.path, package.cpath

local function with_fallback(path, first) return path == first and path or path .. ";" .. first end

---@param self mw.Pool
local function update_context(self)
  local path, cpath = package.path, package.cpath
  local context = { path = path, cpath = cpath, classes = registry.export() }
  context.token, context.bound, context.keeps = self._token, self._given_bound, self._keeps
  self._engine:set_context(path, cpath, core.seal("the context", math.maxinteger, false, context),
    with_fallback(path, FIRST_PATH), with_fallback(cpath, FIRST_CPATH))
end
core.hooks.update_context = update_context

---@param self any
---@param verb string
local function check_self(self, verb) check.self(getmetatable(self) == Pool, verb, "pool") end

---A worker that takes the child of a driver's task may never have had such a task itself.
---@param id integer
---@param name string
function Pool:_give_bound(id, name)
  self._given_bound = { id = id, name = name }
  if self._settings.transport ~= "inline" then update_context(self) end
end

---@param label string
---@param value any
---@param watchful? boolean whether workers compare the plain fields of the modules in it
---@return mw.Share
function Pool:_seal(label, value, watchful)
  local inline = self._settings.transport == "inline"
  if self._engine and not inline and not self._engine:has_context() then update_context(self) end
  return core.seal(label, self._settings.max_value_size, inline, value, watchful and not inline)
end

---For what a worker is given outside any task.
---@param label string
---@param value any
---@return mw.Share
function Pool:_seal_data(label, value)
  if next(self._unsettled) then lazy.require("mw.checkpoint.keys").note_data(self, value) end
  return self:_seal(label, value)
end

---Handles on the workers, oldest first.
---@return mw.Worker[]
function Pool:workers()
  check_self(self, "workers")
  local list = {}
  for _, id in ipairs(self._engine:workers()) do
    local worker = handle.of(self, id)
    local is_hidden = self._mourned and (id == self._mourned or worker.state == "lost")
    if not is_hidden then list[#list + 1] = worker end
  end
  return list
end

---Waits until `count` workers are ready. False after `timeout`, or at once if they never can be.
---@param count integer
---@param timeout? number
---@return boolean
function Pool:wait_for(count, timeout)
  check_self(self, "wait_for")
  check.argument(check.whole(count, 0), 1, "wait_for", "count", count)
  core.await_workers(self._engine, math.min(count, 1 << 30), timeout)
  return self._engine:stats().workers >= count
end

---Changes the number of local workers. One that must go first finishes its running task.
---@param workers integer|{ min: integer?, max: integer? }
function Pool:resize(workers)
  check_self(self, "resize")
  view.check(self, "resize")
  local least, most = options.worker_range(workers)
  check.argument(least, 1, "resize", options.WORKERS, workers)
  ---@cast least integer
  ---@cast most integer
  self._most = most
  self._engine:resize(self._settings.transport == "inline" and most or least, most)
end

---Gets the pool its first workers.
function Pool:_start()
  local settings, started = self._settings, false
  local _ <close> = setmetatable({}, {
    __close = function() return started or self._engine:close() end,
  })
  if settings.listen or settings.launch then
    lazy.require("mw.listen").start(self)
    inquiry.open(self)
  end
  self:resize(settings.workers or settings.launch and 0 or core.cpu_count())
  started = true
end

---Makes the workers load modules afresh: each is restarted once its running task has finished.
function Pool:reload()
  check_self(self, "reload")
  view.check(self, "reload")
  if self._settings.transport == "inline" then return end
  update_context(self)
  self._sources = nil
  self._engine:reload()
end

---Runs the callbacks that are due, without blocking.
function Pool:poll()
  check_self(self, "poll")
  self._engine:turn()
  attend.to(self)
end

---A descriptor that is readable while `poll` has something to do.
---@return integer
function Pool:fd()
  check_self(self, "fd")
  view.check(self, "fd")
  return self._engine:fd()
end

---@return mw.Stats
function Pool:stats()
  check_self(self, "stats")
  local stats, adapter = self._engine:stats(), self._adapter
  local switches = adapter and adapter.switches or {}
  stats.pattern = adapter and adapter.pattern or self._settings.pattern --[[@as string]]
  stats.switches, stats.late = table.move(switches, 1, #switches, 1, {}), self._engine:misses()
  return stats
end

---Cancels what is left and stops the workers.
---@return integer cancelled
function Pool:close()
  check_self(self, "close")
  if self._engine:is_closed() then return 0 end
  if self._history then self._adapter:observe() end
  local cancelled = self._engine:close()
  attend.to(self)
  return cancelled
end

function Pool:__close(problem)
  local cancelled = self:close()
  if cancelled == 0 or problem ~= nil then return end
  core.say(("cancelled %d unfinished task%s as the pool closed")
    :format(cancelled, cancelled == 1 and "" or "s"))
end

function Pool:__tostring()
  if self._engine:is_closed() then return "mw.pool (closed)" end
  local stats, workers = self._engine:stats(), #self._engine:workers()
  return ("mw.pool (%d worker%s; tasks: %d unfinished, %d done, %d failed)")
    :format(workers, workers == 1 and "" or "s", stats.unfinished, stats.done, stats.failed)
end

---A pool that balances its load for throughput, and keeps no history, needs none of this loaded.
---@param self mw.Pool
local function set_pattern(self)
  local settings, log, history = self._settings, self._log, self._history
  local is_plain = settings.pattern == "load-balancing" and settings.objective == "throughput"
  if is_plain and not history then return end
  local overheads = history and lazy.require "mw.history.overheads"
  self._adapter = lazy.require("mw.adapt").new(self._engine, {
    pattern = settings.pattern,
    objective = settings.objective,
    clock = core.clock,
    most_workers = function() return self._most end,
    on_switch = log and function(switch) log:write("switch", switch) end,
    corrections = overheads and overheads.corrections(history),
    on_overhead = overheads and overheads.recorder(history),
  })
end

---@class (private) mw.Role
---@field nested? boolean
---@field envoy? boolean
---@field driven? boolean
---@field on_worker? function the user's own
---@field one_at_a_time? boolean no task is sent ahead
---@field itemized? boolean each task has a line in the log
---@field unlisted? boolean it is no run of the user's
---@field discreet? boolean it does not say how much of its checkpoint it has reused

---For `mw run --chaos`.
---@type fun(pool: mw.Pool)?
pool.on_open = nil

---@type table<integer, mw.Pool>
local by_token = setmetatable({}, { __mode = "v" })

---@param token integer
---@return mw.Pool? pool if it is of this Lua state
function pool.find(token) return by_token[token] end

---@param settings mw.PoolOptions
---@param role mw.Role
---@return mw.Pool pool with no workers yet
local function open(settings, role)
  local inline, nested = settings.transport == "inline", role.nested
  if core.is_expected() and not inline then
    core.blame("this program was started as a worker, and must call mw.serve() before it makes"
      .. " a pool (MW_WORKER is set; the number of workers is MW_WORKERS)")
  end
  local self = setmetatable({
    _settings = settings,
    _nested = nested,
    _token = core.random_id(),
    _history = settings.history and lazy.require("mw.history").open(settings.history),
    _agenda = attend.new_agenda(),
    _handles = setmetatable({}, { __mode = "v" }),
    _most = 0,
    _bounds = {},
    _unsettled = {},
    _group_ids = {},
    _group_names = {},
    _group_values = {},
  }, Pool)
  self._engine = core.open(self, {
    inline = inline,
    socket = settings.transport == "ipc",
    nested = nested,
    envoy = role.envoy,
    command = not inline and command.words(settings.command),
    enrols = settings.on_worker,
    waits = settings.on_suspend == "wait",
    lost_after = settings.lost_after,
    limit = settings.max_value_size,
    transfers = settings.max_transfers,
    one_at_a_time = role.one_at_a_time,
    discreet = role.discreet,
    seed = settings.seed,
    checkpoint = settings.checkpoint,
    history = self._history,
    fresh = settings.resume == "fresh",
    driven = role.driven,
    init = settings.init and self:_seal("the 'init' function", settings.init),
    benchmark = settings.benchmark and self:_seal("the 'benchmark' function", settings.benchmark),
  })
  local opened = false
  local _ <close> = setmetatable({}, {
    __close = function() return opened or self._engine:close() end,
  })
  if settings.checkpoint then
    self._stored = core.stored(self._engine)
    self._digest = lazy.require("mw.checkpoint.keys").of_pool(self, role.on_worker)
  end
  self._log = settings.log and lazy.require("mw.log").open(self._engine, settings, role.itemized)
  if (settings.log or settings.checkpoint) and settings.save_failures > 0 then
    lazy.require("mw.replay.keep").start(self)
  end
  if not (nested or role.unlisted) then
    inquiry.open(self)
    if pool.on_open then pool.on_open(self) end
  end
  set_pattern(self)
  view.attach(self, self, options.for_task {})
  if not inline then update_context(self) end
  by_token[self._token], opened = self, true
  return self
end

---Starts a pool of workers. It returns at once, and tasks wait until a worker is ready.
---@param given? mw.PoolOptions
---@return mw.Pool
function pool.new(given)
  local settings = options.for_pool(given == nil and {} or given, options.pool_defaults())
  local self = open(settings, { on_worker = settings.on_worker })
  self:_start()
  return self
end

---A pool that runs a task's own tasks in place, but for those that other workers take.
---@return mw.Pool
function pool.new_nested()
  local self = open(options.for_pool { transport = "inline" }, { nested = true })
  self:resize(1)
  self:wait_for(1)
  return self
end

---A pool with no worker, through which a worker's tasks call actors.
---@param servant mw.Servant
---@return mw.Pool
function pool.new_envoy(servant)
  local settings = options.for_pool { transport = "inline", max_value_size = servant.limit }
  local self = open(settings, { nested = true, envoy = true })
  core.appoint_envoy(self._engine, servant.runner)
  return self
end

---A driver's pool, with no workers yet.
---@param settings mw.PoolOptions checked
---@param on_worker? function the user's own, which the one in `settings` calls
---@param on_lost fun(worker: mw.Worker)
---@return mw.Pool
function pool.new_driven(settings, on_worker, on_lost)
  local self = open(settings, { driven = true, on_worker = on_worker })
  self._on_lost = on_lost
  return self
end

---A pool that serves this library itself, with no workers yet.
---@param settings mw.PoolOptions checked
---@return mw.Pool
function pool.new_unlisted(settings) return open(settings, { unlisted = true }) end

---A workflow's pool, with no workers yet.
---@param settings mw.PoolOptions checked
---@param one_at_a_time? boolean
---@return mw.Pool
function pool.new_for_workflow(settings, one_at_a_time)
  return open(settings, {
    on_worker = settings.on_worker, one_at_a_time = one_at_a_time, discreet = true,
    itemized = true,
  })
end

return pool

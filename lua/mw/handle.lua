-- The master's handle on a worker. Its fields are read from the engine each time.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local groups = require "mw.groups"
local options = require "mw.options"

local handle = {}

---@class mw.Worker
---@field id integer Never reused within a pool.
---@field host string
---@field pid integer
---@field site string
---@field _site? integer its number in this pool
---@field _speed? number over the mean, as far as the scheduler knows
---@field state "starting"|"idle"|"busy"|"set aside"|"suspended"|"lost"|"leaving"|"gone"
---@field groups table<mw.Group, any> Each to its value or to true; once lost, those that it had.
---@field benchmark any What the pool's `benchmark` returned on it, or else a remote one's `flops`.
---@field remote boolean Whether it came through `mw worker`.
---@field job? string Its id in the batch system.
---@field cores integer What its host offers to the pool.
---@field memory integer
---@field load? number Its host's load average.
---@field free_memory? integer
---@field flops? number Floating-point operations a second, on one core.
---@field round_trip? number Seconds, for a remote one.
---@field bandwidth? number Bytes a second from the master, for a remote one.
local Worker = {}

---@type table<mw.Worker, { pool: mw.Pool, facts: table }>
local private = setmetatable({}, { __mode = "k" })

---What is true of the worker now. Of one that has gone, what was last known.
---@param worker mw.Worker
---@param with_groups? boolean which take time in proportion to their number
---@return table
local function facts_of(worker, with_groups)
  local pool, facts = private[worker].pool, private[worker].facts
  local benchmark, ids, state, pid, host = pool._engine:worker(facts.id, with_groups)
  facts.state = state or "gone"
  if with_groups and pool._mourned ~= facts.id then
    local is_here = state and state ~= "lost"
    facts.groups = is_here and groups.of_worker(pool, facts.id, ids)
      or pool._group_values[facts.id] or facts.groups
  end
  if state then
    facts.pid, facts.host = pid, host
    if benchmark and facts.benchmark == nil then facts.benchmark = benchmark:get() end
  end
  return facts
end

-- Measuring the master's own machine takes a moment, so it is done only for these.
local MEASURED = { load = true, free_memory = true, flops = true }
local OF_MACHINE = {
  remote = true, job = true, cores = true, memory = true, round_trip = true, bandwidth = true,
  benchmark = true, _speed = true,
}

---@param worker mw.Worker
---@param measures? boolean
local function update_machine(worker, measures)
  local pool, facts = private[worker].pool, private[worker].facts
  for name, value in pairs(core.machine(pool._engine, facts.id, measures) or {}) do
    facts[name] = value
  end
  if facts.remote and not pool._settings.benchmark then facts.benchmark = facts.flops end
end

---@return mw.Pool
local function pool_of(worker, verb, group)
  check.self(private[worker], verb, "worker")
  check.argument(options.is_group(group), 1, verb, "string or integer", group)
  return private[worker].pool
end

---Lets the worker run the group's tasks, and delivers `value` to it before any of them.
---@param group mw.Group
---@param value? any Tasks find it in `mw.current().groups[group]`.
---@return boolean joined False if the worker is lost or gone.
function Worker:join(group, value)
  local pool = pool_of(self, "join", group)
  if pool._engine:is_closed() then return false end
  local sealed = value ~= nil and pool:_seal_data("the group's value", value) or nil
  local id = self.id
  local joined = pool._engine:join(id, groups.id_of(pool, group), sealed)
  if joined then groups.remember(pool, id, group, value == nil or value) end
  return joined
end

---@param group mw.Group
---@return boolean present False if the worker is lost or gone.
function Worker:leave(group)
  local pool = pool_of(self, "leave", group)
  if pool._engine:is_closed() then return false end
  local present = pool._engine:leave(self.id, groups.id_of(pool, group))
  if present then groups.remember(pool, self.id, group, nil) end
  return present
end

local metatable = { __name = "mw.worker" }
codec.forbid(metatable, "it is a worker's handle; send its id")

function metatable.__index(worker, key)
  if MEASURED[key] or OF_MACHINE[key] then update_machine(worker, MEASURED[key]) end
  return Worker[key] or facts_of(worker, key == "groups")[key]
end

function metatable.__pairs(worker)
  update_machine(worker, true)
  local shown = {}
  for name, value in pairs(facts_of(worker, true)) do shown[name] = value end
  shown._site, shown._speed = nil, nil
  return next, shown
end

function metatable.__tostring(worker)
  local facts = facts_of(worker)
  return ("mw.worker %d (%s, pid %s on %s)"):format(facts.id, facts.state, facts.pid, facts.host)
end

---The one handle for this worker.
---@param pool mw.Pool
---@param id integer
---@return mw.Worker
function handle.of(pool, id)
  local worker = pool._handles[id]
  if worker then return worker end
  worker = setmetatable({}, metatable)
  private[worker] = { pool = pool, facts = { id = id, site = "local", groups = {} } }
  pool._handles[id] = worker
  facts_of(worker)
  update_machine(worker)
  return worker
end

---@class (private) mw.Loss
---@field worker mw.Worker
---@field groups table<mw.Group, any> that it had

---Takes in the news that a worker has lost its groups. It may be back by now, and have new ones.
---@param pool mw.Pool
---@param id integer
---@param pid integer
---@return mw.Loss
function handle.lose(pool, id, pid)
  local worker = handle.of(pool, id)
  local facts, had = facts_of(worker, true), pool._group_values[id] or {}
  local is_back = facts.state ~= "gone" and facts.state ~= "lost"
  pool._group_values[id] = is_back and facts.groups or nil
  facts.pid, facts.host = facts.pid or pid, facts.host or core.identity()
  if not is_back then facts.groups = had end
  return { worker = worker, groups = had }
end

---Until the result is closed, the worker shows the groups that it had, and is not among its pool's.
---@param loss mw.Loss
---@return table
function handle.show_lost(loss)
  local pool, facts = private[loss.worker].pool, private[loss.worker].facts
  local outer = pool._mourned
  local guard = setmetatable({}, { __close = function() pool._mourned = outer end })
  pool._mourned, facts.groups = facts.id, loss.groups
  return guard
end

return handle

-- The driver's options: its own, any of a pool's, and defaults for its tasks.
local bound = require "mw.bound"
local check = require "mw.check"
local core = require "mw.core"
local options = require "mw.options"

local driver_options = {}

---@alias mw.KeyOf fun(task: any): number
---@alias mw.Order "fifo"|"lifo"|{ lowest: mw.KeyOf }|{ highest: mw.KeyOf }

---@class mw.DriverOptions: mw.PoolOptions, mw.TaskOptions
---@field work fun(task: any, data: any): ... Runs on a worker.
---@field state? any Saved with the queue. Default `{}`.
---@field setup? fun(d: mw.Driver) Adds the first tasks. Skipped on resume.
---@field on_result? fun(d: mw.Driver, task: any, ...: any)
---@field on_failure? fun(d: mw.Driver, task: any, failure: mw.Failure) Default: stop and raise.
---@field on_worker? fun(d: mw.Driver, worker: mw.Worker): any Its result is the worker's `data`.
---@field on_lost? fun(d: mw.Driver, worker: mw.Worker)
---@field on_cycle? fun(d: mw.Driver) The queue has drained; the run ends unless this adds tasks.
---@field order? mw.Order Default `"fifo"`.
---@field bound? { min: number?, max: number? }
---@field checkpoint_every? { seconds: number?, tasks: integer? } Default: 10 seconds.

driver_options.ORDER = '"fifo", "lifo", { lowest = function } or { highest = function }'

---@param order any
---@return boolean
function driver_options.is_order(order)
  if type(order) ~= "table" then return order == "fifo" or order == "lifo" end
  local sense, key_of = next(order)
  return (sense == "lowest" or sense == "highest") and check.is_callable(key_of)
    and next(order, sense) == nil
end

local function is_period(every)
  if type(every) ~= "table" or next(every) == nil then return false end
  for unit, amount in pairs(every) do
    local is_time = unit == "seconds" and type(amount) == "number" and amount >= 0
    if not (is_time or (unit == "tasks" and check.whole(amount, 1))) then return false end
  end
  return true
end

local callback = options.rule("function", check.is_callable)
local DRIVER = {
  work = callback,
  setup = callback,
  on_result = callback,
  on_failure = callback,
  on_lost = callback,
  on_cycle = callback,
  progress = options.TASK.progress,
  state = options.rule("any value", function() return true end),
  order = options.rule(driver_options.ORDER, driver_options.is_order, "fifo"),
  bound = options.rule(bound.LIMITS, bound.is_limits),
  checkpoint_every = options.rule("{ seconds = number } or { tasks = count }", is_period),
}

-- A dependency on a future could not be saved, and the others are not for single tasks.
local NOT_FOR_TASKS = { after = true, ordered = true, keep_going = true, progress = true }
local TASK = {}
for name, rule in pairs(options.TASK) do TASK[name] = not NOT_FOR_TASKS[name] and rule or nil end
for _, rules in ipairs { options.POOL, TASK } do
  for name, rule in pairs(rules) do DRIVER[name] = rule end
end

---The usual advice on a misplaced option would send the user to a pool.
local function merge(rules, call, given, base)
  for name in pairs(type(given) == "table" and given or {}) do
    if not rules[name] and (DRIVER[name] or options.TASK[name]) then
      core.blame(("bad option '%s' to '%s' (%s)"):format(name, call.verb,
        DRIVER[name] and "it is an option of the whole driver" or "a driver does not take it"))
    end
  end
  return options.merge(rules, call, given, base)
end

local function pick(all, rules)
  local picked = {}
  for name in pairs(rules) do picked[name] = all[name] end
  return picked
end

---@param given any
---@return mw.DriverOptions all
---@return mw.PoolOptions for_pool
---@return mw.TaskOptions for_tasks
function driver_options.split(given)
  local base = options.pool_defaults()
  for name, rule in pairs(DRIVER) do
    if not options.POOL[name] then base[name] = rule.default end
  end
  local all = merge(DRIVER, { verb = "drive" }, given, base)
  if not all.work then core.blame("bad argument #1 to 'drive' (option 'work' is missing)") end
  options.check_pool(all, "drive", true)
  local for_tasks = pick(all, TASK)
  for_tasks.name = given.name -- which names both, unless it is only a default for the pool
  return all, pick(all, options.POOL), for_tasks
end

---A checked copy of the options of one task.
---@param given any
---@return mw.TaskOptions
function driver_options.for_task(given)
  local own = merge(TASK, { verb = "add", position = 2 }, given, {})
  local groups = own.groups
  if type(groups) == "table" then own.groups = table.move(groups, 1, #groups, 1, {}) end
  return own
end

return driver_options

-- A worker's Lua side: its set-up, its groups, and what a task can learn of it.
local codec = require "mw.codec"
local core = require "mw.core"
local failure = require "mw.failure"
local lazy = require "mw.lazy"
local modules = require "mw.modules"
local registry = require "mw.registry"

local worker = {}

---@class mw.Current
---@field worker integer The worker's id.
---@field host string
---@field pid integer
---@field site string
---@field attempt integer From 1.
---@field data any What `on_worker` or `init` returned.
---@field groups table<mw.Group, any> Each of the worker's groups, to its value or to true.
---@field bound? mw.Bound In a driver's task, the driver's.

---@class (private) mw.Servant
---@field runner mw.Runner
---@field id integer set by the runner
---@field limit integer set by the runner
---@field remote boolean set by the runner
---@field host integer set by the runner
---@field site string set by the runner
---@field roster? string set by the runner, before a team's task
---@field engine? mw.Engine its master's, if it is inline
---@field desk? mw.Desk
---@field own? { path: string, cpath: string } a remote worker's search paths
---@field data any
---@field groups table<mw.Group, any>
---@field problems table<mw.Group, string> why a group's value could not be decoded
---@field nested boolean? It runs another worker's subtasks, under that one's name.
---@field bound? mw.Bound
---@field given_bound? { id: integer, name: string } a driver's
---@field busy boolean?
---@field is_held_up boolean? It is inline, and has waited along with another's task.
---@field itself mw.Servant also for a stand-in on the stack of tasks
---@field token? integer its pool's
---@field is_kept? boolean its failed tasks are saved
---@field siblings? mw.Servant[] if it is inline: all of its pool's, with itself
---@field envoy? mw.Pool
---@field actors table<integer, mw.Tenant>
---@field suspended mw.Stay[]
---@field tenant? mw.Tenant on the stack of tasks: the actor whose method runs
local Servant = {}
Servant.__index = Servant

---@param runner mw.Runner
---@param pool? mw.Pool if it is inline
---@return mw.Servant
function worker.new(runner, pool)
  local problems = {}
  local groups = setmetatable({}, {
    __index = function(_, group) return problems[group] and error(problems[group], 2) end,
  })
  local self = setmetatable({
    runner = runner, groups = groups, problems = problems,
    nested = pool and pool._nested, engine = pool and pool._engine,
    token = pool and pool._token, siblings = pool and pool._agenda.servants,
    is_kept = pool and pool._keeps, actors = {}, suspended = {},
  }, Servant)
  self.itself = self
  return self
end

local controls = {}

---The places of the first search path, and then those that only the second has.
---@param first string
---@param second string
---@return string
local function unite(first, second)
  local places, seen = {}, {}
  for place in (first .. ";" .. second):gmatch("[^;]+") do
    places[#places + 1], seen[place] = not seen[place] and place or nil, true
  end
  return table.concat(places, ";")
end

function controls.context(self, handle)
  if self.remote and not self.own then
    self.own = { path = package.path, cpath = package.cpath }
    lazy.require("mw.borrow").from(self.runner)
  end
  local context, own = handle:get(), self.own
  self.token, self.given_bound, self.is_kept = context.token, context.bound, context.keeps
  package.path = own and unite(own.path, context.path) or context.path
  package.cpath = own and unite(own.cpath, context.cpath) or context.cpath
  local imported, why = true, nil
  if context.classes then imported, why = pcall(registry.import, context.classes) end
  if not imported then core.say("a worker cannot take on the registered classes: " .. why) end
end

function controls.join(self, name, value)
  local group, decoded, result = name:get(), true, true
  if value then decoded, result = pcall(value.get, value) end
  self.groups[group], self.problems[group] = nil, nil
  if decoded then
    self.groups[group] = result
  else
    self.problems[group] = ("cannot decode the value of group '%s': %s"):format(group, result)
  end
end

function controls.leave(self, name)
  self.groups[name:get()], self.problems[name:get()] = nil, nil
end

---Turns a step of the set-up into a control that replies.
---@param option string
---@param step function
---@return function
local function replying(option, step)
  return function(...)
    local succeeded, reply = xpcall(step, failure.as_text, ...)
    return succeeded, succeeded and reply or ("'%s' failed: %s"):format(option, reply)
  end
end

controls.benchmark = replying("benchmark", function(self, benchmark)
  local result = benchmark:get()()
  local is_weight = type(result) == "number" and result >= 0 and result < math.huge
  return string.pack("<d", is_weight and result or 1) .. core.pack("its result", self.limit, result)
end)

---The globals as `init` has left them, which every worker of the pool is taken to have.
local founding_globals = {}

local function note_founding_state()
  modules.note_pristine(true)
  founding_globals = {}
  for name, value in next, _G do founding_globals[name], core.unshared[name] = value, nil end
end

controls.init = replying("init", function(self, init, data)
  self.data = data and data:get()
  if init then
    local result = init:get()(self.data)
    if result ~= nil then self.data = result end
  end
  if not self.engine then note_founding_state() end
  return ""
end)

---Called by the runner.
---@param verb string
---@param first? mw.Share
---@param second? mw.Share
---@return boolean? succeeded if the master awaits a reply
---@return string? reply
function Servant:obey(verb, first, second) return controls[verb](self, first, second) end

---Called by the runner.
---@param generator? string the state of math.random as the task began
---@return string
---@return boolean? is_final
function Servant:describe(note, stage, generator)
  local kept = self.is_kept and generator
    and { generator = generator, classes = self.engine and registry.export() }
  return failure.describe(note, stage, self.limit, kept or nil)
end

---@type mw.Servant[] those whose tasks are on the stack, outermost first
local running = {}
---The globals from before the outermost began. A worker process has none that its tasks brought.
local globals_before = {}

---Globals that `init` or a task has set belong to the worker. In one process, they must not be
---taken for the caller's and be sent along. A nested task that uses one which only this worker has
---must stay here.
function worker.note_residents()
  local resident, rawequal = core.resident, rawequal
  for name, value in next, _G do
    if not rawequal(resident[name], value) and not rawequal(globals_before[name], value) then
      resident[name] = value
      if not rawequal(founding_globals[name], value) then core.unshared[name] = value end
    end
  end
end

local leaving = setmetatable({}, {
  __close = function() table.remove(running).busy = false end,
})

---Obeys the master until dismissed or, if inline, until it has no more orders.
---@return boolean worked
function Servant:run()
  running[#running + 1], self.busy = self, true
  local _ <close> = leaving
  local worked = self.runner:run(self)
  return self.engine and (self.suspended[1] or self.is_held_up) and self:receive() or worked
end

---Called by the runner, when a visit has come or a method is suspended.
---@return boolean worked
function Servant:receive() return lazy.require("mw.visits").receive(self) end

---Called by the runner.
---@param id integer of an actor that has ended
function Servant:release(id) self.actors[id] = nil end

local unstacking = setmetatable({}, { __close = function() running[#running] = nil end })

---Counts a visit among the tasks on the stack, until the result is closed.
---@param stand_in mw.Servant
---@return table
function worker.stack(stand_in)
  running[#running + 1] = stand_in
  return unstacking
end

---The actor whose method is the running task.
---@return mw.Tenant?
function worker.actor() return running[1] and running[#running].tenant end

---Lets inline workers do what they have been sent.
---@param servants mw.Servant[]
---@return boolean worked
function worker.run_inline(servants)
  local outermost, worked = #running == 0, false
  if outermost then
    globals_before = {}
    for name, value in next, _G do globals_before[name] = value end
  end
  for _, servant in ipairs(servants) do
    if servant.busy then core.blame("a task of an inline pool cannot wait for that pool") end
    worked = servant:run() or worked
  end
  if outermost then worker.note_residents() end
  return worked
end

---How many tasks are on the stack.
---@return integer
function worker.depth() return #running end

---The worker whose task is running, passing over those that run its subtasks.
---@return mw.Servant?
local function innermost()
  local depth = #running
  while depth > 1 and running[depth].nested do depth = depth - 1 end
  return running[depth]
end

worker.innermost = innermost

---Runs visits, or else sleeps, while the running task waits for tasks that are elsewhere.
---@param frame integer
---@param deadline number
function core.hooks.idle(frame, deadline)
  local self = innermost() or core.blame("the future of a task's call is of use only in a task")
  lazy.require("mw.visits").idle(self, frame, deadline)
end

---A child that cannot be decoded on the worker that has taken it goes back to its parent.
---@param name string of a module
---@param fields table<string, any> its plain ones, as the parent had them
function core.hooks.insist(name, fields)
  if not running[#running].nested then modules.insist(name, fields) end
end

---Ends the task that builds an actor.
---@param id integer
---@param object any
function worker.house(id, object)
  if type(object) ~= "table" and type(object) ~= "userdata" then
    failure.raise("error", ("the actor's constructor must return an object, not %s")
      :format(object == nil and "nil" or "a " .. type(object)), nil, true)
  end
  running[#running].actors[id] = { id = id, object = object }
end

core.known[worker.house] = core.pack("", math.maxinteger, "house")
function codec.builders.house() return worker.house end

codec.builders[core.ACTOR_MARK] = function(...) return lazy.require("mw.actor").rebuild(...) end
function codec.builders.actor_method(name) return lazy.require("mw.actor").method(name) end

---This worker's copy of a bound.
---@param id integer
---@return mw.Bound?
function worker.find_bound(id)
  local self = innermost()
  return self and core.find_bound(self.runner, id)
end

---Begins a driver's task, and returns the worker's data.
---@param bound? mw.Bound
---@return any
function worker.enter_driven(bound)
  local self = running[#running]
  self.bound = bound
  return self.data
end

core.known[worker.enter_driven] = core.pack("", math.maxinteger, "enter_driven")
function codec.builders.enter_driven() return worker.enter_driven end

---The task of a job.
---@param order mw.JobOrder
---@return mw.CommandResult
function worker.perform_job(order)
  return lazy.require("mw.exec.perform").job(running[#running], order)
end

core.known[worker.perform_job] = core.pack("", math.maxinteger, "perform_job")
function codec.builders.perform_job() return worker.perform_job end

---@class (private) mw.Member
---@field id integer of this attempt
---@field rank integer
---@field size integer
---@field addresses string[]
---@field sites string[]
---@field hosts integer[]
---@field runner mw.Runner

---For a team's task: its place in the team.
---@return mw.Member
function worker.member()
  local self = running[#running]
  local roster = assert(self.roster)
  local id, rank, at = string.unpack("<i8I4", roster)
  local size, hosts, sites, addresses = 0, {}, {}, {}
  while at <= #roster do
    size = size + 1
    hosts[size], sites[size], addresses[size], at = string.unpack("<I4s4s4", roster, at)
  end
  return {
    id = id, rank = rank, size = size, hosts = hosts, sites = sites, addresses = addresses,
    runner = self.runner,
  }
end

---In a task, `init` or `benchmark`: the worker that runs it. Otherwise nil.
---@return mw.Current?
function worker.current()
  local self = innermost()
  if not self then return nil end
  local host, pid = core.identity()
  local given = not self.bound and self.given_bound
  if given then self.bound = lazy.require("mw.bound").rebuild(given.id, given.name) end
  return {
    worker = self.id,
    host = host,
    pid = pid,
    site = self.site,
    attempt = core.attempt(),
    data = self.data,
    groups = self.groups,
    bound = self.bound,
  }
end

---Turns this Lua state into a worker, and returns when its pool no longer needs it.
---For the program that a pool's `command` option starts.
function worker.serve()
  if not core.is_expected() then
    core.blame("mw.serve() is for a program that a pool has started by its 'command' option")
  end
  local runner <close> = core.connect()
  worker.new(runner):run()
end

return worker

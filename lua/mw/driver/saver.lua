-- Saving a driver's run in its checkpoint, and taking it up again.
local bound = require "mw.bound"
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local keys = require "mw.checkpoint.keys"
local lineage = require "mw.checkpoint.lineage"
local queue = require "mw.driver.queue"
local snapshot = require "mw.checkpoint.snapshot"

local saver = {}

-- Unless the user has chosen a period, saving takes no more than this share of the time.
local DEFAULT_SECONDS, MOST_SHARE = 10, 0.05

---@class (private) mw.Saver
---@field run mw.Run
---@field work string a digest of all that decides a task's results
---@field callbacks string a digest of those whose change draws a warning
---@field order string a digest of the order that was given
---@field trace? mw.Trace of the bound
---@field due_at number
---@field due_after number results and failures
local Saver = {}
Saver.__index = Saver

---@param run mw.Run
---@return mw.Saver
function saver.new(run)
  local given, pool = run.options, run.driver.pool
  local seed = given.seed and math.tointeger(given.seed)
  local work = keys.digest(pool, given.work, given.init, seed, given.version)
  local trace = run.driver.bound and lineage.traces[run.driver.bound]
  if trace then trace:settle(work) end
  return setmetatable({
    run = run,
    work = work and trace and core.digest(false, trace.name) or work or "",
    callbacks = keys.fingerprint(pool, given.setup, given.on_worker),
    order = keys.fingerprint(pool, given.order),
    trace = trace,
    due_at = 0,
    due_after = 0,
  }, Saver)
end

---The run whose snapshot is being encoded or decoded. Its state, tasks and order may refer to its
---driver and its bound, which a later run has others in place of.
---@type mw.Run?
local present

codec.builders.driver = function(part)
  local d = assert(present, "a driver cannot travel").driver
  return part == "bound" and d.bound or d
end

---@param run mw.Run
---@param action function
---@param ... any
local function in_place_of_driver(run, action, ...)
  local d, outer = run.driver, present
  local function name(driver, its_bound)
    core.known[d] = driver
    if d.bound then core.known[d.bound] = its_bound end
  end
  local _ <close> = setmetatable({}, {
    __close = function()
      present = outer
      name(nil, nil)
    end,
  })
  present = run
  name(core.pack("", math.maxinteger, "driver"), core.pack("", math.maxinteger, "driver", "bound"))
  return (action(...))
end

---A task is saved as it is now, so that it keeps its place in the state. If that is not as it was
---added, what `work` receives is saved too.
---@param tasks mw.DriverTask[]
---@param stats? mw.DriverStats
---@return string
function Saver:encode_body(tasks, stats)
  local run, pool = self.run, self.run.driver.pool
  local body = {
    state = run.driver.state, counts = run.counts, stats = stats, given_order = self.order,
    order = run.queue.order ~= run.options.order and run.queue.order or nil,
    bound = self.trace and { name = self.trace.name, state = bound.state(self.trace.bound) },
    tasks = {}, sent = {}, identities = {}, keys = {}, options = {},
  }
  for i, task in ipairs(tasks) do
    if task._sealed and not core.are_same(task._sealed, pool:_seal("a task", task._value)) then
      body.sent[i] = core.unseal(task._sealed)
    end
    body.tasks[i], body.identities[i] = task._value, task._identity
    body.keys[i], body.options[i] = task._key, task._options
  end
  return in_place_of_driver(run, core.encode_as, "the driver's checkpoint", body)
end

---@param took number
function Saver:plan_next(took)
  local every, counts = self.run.options.checkpoint_every, self.run.counts
  every = every or { seconds = math.max(DEFAULT_SECONDS, took / MOST_SHARE) }
  self.due_at = core.clock() + (every.seconds or math.huge)
  self.due_after = counts.done + counts.failed + (every.tasks or math.huge)
end

---Only between callbacks.
---@param stats? mw.DriverStats given when the run has finished
function Saver:save(stats)
  local run, start = self.run, core.clock()
  local tasks, futures = run.queue:list(), {}
  for i, task in ipairs(tasks) do futures[i] = task._future end
  local bytes = snapshot.pack({
    finished = stats ~= nil, saved_at = os.time(), absorbed = run.counts.done, open = #tasks,
    work = self.work, callbacks = self.callbacks, preview = check.sketch(run.driver.state),
  }, self:encode_body(tasks, stats))
  local problem = core.snapshot(run.driver.pool._engine, bytes, futures, stats ~= nil)
  if problem then
    core.blame(("cannot write checkpoint '%s': %s"):format(run.options.checkpoint, problem))
  end
  self:plan_next(core.clock() - start)
end

function Saver:save_if_due()
  local counts = self.run.counts
  local is_due = counts.done + counts.failed >= self.due_after or core.clock() >= self.due_at
  if is_due then self:save() end
end

---@param head mw.SnapshotHead
---@return boolean usable
function Saver:admits(head)
  local path = self.run.options.checkpoint
  if self.run.options.resume == "force" then return true end
  if self.work == "" and head.work == "" then
    core.say(("starting over, since it cannot be told whether checkpoint '%s' is of this 'work';"
      .. ' resume = "force" would use it'):format(path))
    return false
  end
  if head.work ~= self.work then
    core.blame(("cannot resume from checkpoint '%s': 'work' has changed since it was saved (or what"
      .. " it captures or requires, or 'init', 'seed', 'version' or 'bound'); "
      .. 'pass resume = "fresh" to start over, or resume = "force" to go on from the saved state')
      :format(path))
  end
  if head.callbacks ~= self.callbacks then
    core.say(("'setup' or 'on_worker' has changed since checkpoint '%s' was saved, and the saved"
      .. ' state stands; resume = "fresh" would start over'):format(path))
  end
  return true
end

---The saved run, if there is one that may be taken up.
---@return { head: mw.SnapshotHead, body: string }?
function Saver:find()
  local stored = self.run.driver.pool._stored --[[@as mw.Contents]]
  local bytes = stored.snapshot
  stored.snapshot = nil
  if not bytes and stored.damaged_bytes > 0 then
    core.say(("checkpoint '%s' has no saved state left, so 'setup' runs again")
      :format(self.run.options.checkpoint))
  end
  if not bytes then return nil end
  local head, body = snapshot.unpack(bytes)
  return self:admits(head) and { head = head, body = body } or nil
end

---A forced resume may have another bound, and then only a value that was offered still stands.
---@param saved { name: string, state: string }
function Saver:restore_bound(saved)
  local trace = self.trace --[[@as mw.Trace]]
  local same_way = select(2, bound.describe(saved.name)) == select(2, bound.describe(trace.name))
  if saved.name ~= trace.name and not (same_way and bound.has_witness(saved.state)) then return end
  local present_state = bound.state(trace.bound)
  local best = bound.better(trace.bound, saved.state, present_state)
  core.reset_bound(trace.bound, trace.name, best, best ~= present_state)
end

---@param count integer
---@return string
local function results(count) return ("%d result%s"):format(count, count == 1 and "" or "s") end

---@param saved { head: mw.SnapshotHead, body: string }
---@return mw.DriverStats? stats if the run had finished
function Saver:restore(saved)
  local run, path = self.run, self.run.options.checkpoint
  local d = run.driver
  local decoded, body = pcall(in_place_of_driver, run, core.decode, saved.body)
  if not decoded then core.blame(("cannot resume from checkpoint '%s': %s"):format(path, body)) end
  d.state, run.counts, run.absorbed_before = body.state, body.counts, body.counts.done
  run.queue.order = body.order or run.queue.order
  if self.trace and body.bound then self:restore_bound(body.bound) end
  if body.stats then
    core.say(("'%s' holds a finished run: reused all its %s")
      :format(path, results(run.counts.done)))
    return body.stats
  end
  local stored = d.pool._stored.results
  local same_order = body.order or body.given_order == self.order
  for i, identity in ipairs(body.identities) do
    local key = same_order and body.keys[i] or queue.key_of(run.queue.order, body.tasks[i])
    run.queue:add(body.tasks[i], identity, key, body.options[i], body.sent[i])
  end
  core.say(("resuming from '%s': reusing %s in the saved state and up to %d stored since")
    :format(path, results(run.counts.done), saved.head.work == self.work and stored or 0))
  self:plan_next(0)
  return nil
end

return saver

-- Saving a driver's run in its checkpoint, and taking it up again.
local bound = require "mw.bound"
local codec = require "mw.codec"
local core = require "mw.core"
local keys = require "mw.checkpoint.keys"
local snapshot = require "mw.checkpoint.snapshot"

local saver = {}

-- Unless the user has chosen a period, saving takes no more than this share of the time.
local DEFAULT_SECONDS, MOST_SHARE = 10, 0.05

---@class (private) mw.Saver
---@field run mw.Run
---@field work string a digest of all that decides a task's results
---@field on_worker string
---@field due_at number
---@field due_after number results and failures
local Saver = {}
Saver.__index = Saver

---@param run mw.Run
---@return mw.Saver
function saver.new(run)
  local given, pool = run.options, run.driver.pool
  return setmetatable({
    run = run,
    work = keys.digest(pool, given.work, given.init, given.seed and math.tointeger(given.seed),
      given.version) or "",
    on_worker = keys.digest(pool, given.on_worker) or "",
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

---@param run mw.Run
---@param tasks mw.DriverTask[]
---@param stats? mw.DriverStats
---@return string
local function encode_body(run, tasks, stats)
  local body = {
    state = run.driver.state, counts = run.counts, stats = stats,
    order = run.queue.order ~= run.options.order and run.queue.order or nil,
    bound = run.driver.bound and bound.state(run.driver.bound),
    tasks = {}, identities = {}, keys = {}, options = {},
  }
  for i, task in ipairs(tasks) do
    body.tasks[i] = task._sealed and core.unseal(task._sealed) or task._value
    body.identities[i], body.keys[i], body.options[i] = task._identity, task._key, task._options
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
    work = self.work, on_worker = self.on_worker, preview = snapshot.preview(run.driver.state),
  }, encode_body(run, tasks, stats))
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
      .. " it captures or requires, or 'init', 'seed' or 'version'); "
      .. 'pass resume = "fresh" to start over, or resume = "force" to go on from the saved state')
      :format(path))
  end
  if head.on_worker ~= self.on_worker then
    core.say(("'on_worker' has changed since checkpoint '%s' was saved, and the saved state stands;"
      .. ' resume = "fresh" would start over'):format(path))
  end
  return true
end

---The saved run, if there is one that may be taken up.
---@return { head: mw.SnapshotHead, body: string }?
function Saver:find()
  local stored = self.run.driver.pool._stored --[[@as mw.Contents]]
  local bytes = stored.snapshot
  stored.snapshot = nil
  if not bytes then return nil end
  local head, body = snapshot.unpack(bytes)
  return self:admits(head) and { head = head, body = body } or nil
end

---@param saved { head: mw.SnapshotHead, body: string }
---@return mw.DriverStats? stats if the run had finished
function Saver:restore(saved)
  local run, path = self.run, self.run.options.checkpoint
  local d = run.driver
  local decoded, body = pcall(in_place_of_driver, run, core.decode, saved.body)
  if not decoded then core.blame(("cannot resume from checkpoint '%s': %s"):format(path, body)) end
  d.state, run.counts, run.absorbed_before = body.state, body.counts, body.counts.done
  run.queue.order = body.order or run.queue.order
  if d.bound and body.bound then bound.restore(d.bound, body.bound) end
  if body.stats then
    core.say(("'%s' holds a finished run: reused all its %d results"):format(path, run.counts.done))
    return body.stats
  end
  for i, identity in ipairs(body.identities) do
    run.queue:restore(body.tasks[i], identity, body.keys[i], body.options[i])
  end
  core.say(("resuming from '%s': reusing %d results in the saved state and up to %d stored since")
    :format(path, run.counts.done, d.pool._stored.results))
  self:plan_next(0)
  return nil
end

return saver

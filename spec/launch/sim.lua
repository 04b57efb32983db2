-- The real policy between a simulated clock, batch system and master.
local launch = require "mw.launch"
local policy = require "mw.launch.policy"

local Sim = {}
Sim.__index = Sim

local function fake_system(sim)
  local system = {}

  function system.submit(at, count, slots, name)
    sim.submissions[#sim.submissions + 1] =
      { time = sim.now, count = count, slots = slots, label = at.label, title = name }
    at.was_cut_short = sim.hangs
    if sim.refusal and sim.refusal(at) then error(sim.refusal(at), 0) end
    local ids = {}
    for i = 1, at.host and 1 or count do
      ids[i] = tostring(#sim.jobs + 1)
      sim.jobs[#sim.jobs + 1] =
        { id = ids[i], name = at.prefix .. ids[i], title = name, slots = slots, state = "pending" }
    end
    return ids
  end

  function system.query(_, ids)
    sim.queries[#sim.queries + 1] = { time = sim.now, ids = ids }
    if sim.is_down then error("the controller is down", 0) end
    local states, reasons, names = {}, {}, {}
    for _, job in ipairs(sim.jobs) do
      states[job.id], reasons[job.id], names[job.id] = job.state, job.reason, job.title
    end
    return states, reasons, names
  end

  function system.cancel_named(_, name) table.insert(sim.cancelled_names, name) end

  function system.cancel(_, ids)
    if sim.is_down then error("the controller is down", 0) end
    for _, id in ipairs(ids) do
      local job = sim.jobs[tonumber(id)]
      job.cancelled = true
      sim:finish(job, "evicted")
    end
  end

  function system.take_output(_, id) return sim.jobs[tonumber(id)].output or "" end

  return system
end

local function fake_master(sim)
  local function each_named(name, act)
    for _, job in ipairs(sim.jobs) do
      if job.name == name then act(job) end
    end
  end
  return {
    dismiss = function(name)
      each_named(name, function(job)
        job.dismissed = true
        sim:finish(job, "dismissed")
      end)
    end,
    gone = function(name)
      each_named(name, function(job)
        job.declared_gone = true
        if job.station then job.station.state, job.station.cause = "left", "vanished" end
      end)
    end,
    suspended = function(name)
      each_named(name, function(job) job.suspensions = (job.suspensions or 0) + 1 end)
    end,
    expect = function(workers, most) sim.expected = { workers, most } end,
    give_up = function(why) sim.gave_up = why end,
  }
end

local function new(...)
  local sim = setmetatable({ now = 0, backlog = 0, jobs = {}, submissions = {}, queries = {},
    said = {}, cancelled_names = {} }, Sim)
  sim.scene = {
    master = fake_master(sim),
    clock = function() return sim.now end,
    say = function(message) sim.said[#sim.said + 1] = message end,
    here = { host = "here", boot = "now" },
    note_jobs = function() end,
  }
  sim.policy = policy.new({ launchers = { ... }, run = "run" }, sim.scene)
  for _, each in ipairs(sim.policy.fleets) do each.at.system = fake_system(sim) end
  return sim
end

-- A killed run's job was named "old". `listed` has its id's present `state` and `title`, if any.
function Sim:inherit(listed, is_of_use, origin)
  local id = tostring(#self.jobs + 1)
  listed.id, listed.name, listed.slots, self.jobs[#self.jobs + 1] = id, id, 1, listed
  self.policy.fleets[1]:adopt(
    { id = id, name = "old", slots = 1, origin = origin or self.scene.here }, is_of_use)
  return listed
end

-- The job starts, and its station joins.
function Sim.start(_, job, done)
  job.state = "running"
  job.station = { job = job.name, state = "serving", busy = done and 1 or 0,
    done = done or 0, idle = 0, cause = "", why = "" }
end

-- The job ends. With no cause, its station is not told.
function Sim.finish(_, job, cause)
  job.state = nil
  if job.station then job.station.state, job.station.cause = cause and "left" or "quiet", cause end
end

function Sim:listed(state)
  local jobs = {}
  for _, job in ipairs(self.jobs) do
    if job.state and job.state == (state or job.state) then jobs[#jobs + 1] = job end
  end
  return jobs
end

function Sim:workers(state)
  local count = 0
  for _, job in ipairs(self:listed(state)) do count = count + job.slots end
  return count
end

function Sim:start_all(done)
  for _, job in ipairs(self:listed("pending")) do self:start(job, done) end
end

local TICK = 0.25

-- `each_tick` plays the world's part. Returns whether every fleet has finished closing.
function Sim:run(seconds, each_tick)
  local is_over
  for _ = 1, seconds // TICK do
    if each_tick then each_tick() end
    local stations = {}
    for _, job in ipairs(self.jobs) do
      local station = job.station
      if station then
        station.idle = station.busy > 0 and 0 or station.idle + TICK
        stations[#stations + 1] = {}
        for name, value in pairs(station) do stations[#stations][name] = value end
        if station.state == "left" then job.station = nil end
      end
    end
    self.policy:heed { backlog = self.backlog, stations = stations }
    is_over = true
    for _, each in ipairs(self.policy.fleets) do is_over = each:step() and is_over end
    self.now = self.now + TICK
  end
  return is_over
end

function Sim:close(how)
  for _, each in ipairs(self.policy.fleets) do each:close(how) end
end

return { new = new, slurm = function(options) return new(launch.public.slurm(options)) end }

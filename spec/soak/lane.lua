-- A lane gives jobs to one kind of master over one transport, with a fault in most of them.
--
--   steady   One master and one pool for the whole run, with every kind of work.
--   cycling  One driver for the whole run. Its master is killed and resumed, and its hosts stay.
--   single   A new rig for each job, on a checkpoint. Its master is killed and resumed.
local faults = require "spec.soak.faults"
local ledger = require "spec.soak.ledger"
local loop = require "spec.soak.loop"
local probe = require "spec.support.probe"
local rigs = require "spec.soak.rig"
local uv = require "spec.support.uv"

local Lane = {}
Lane.__index = Lane

local function kinds_for(mode, transport)
  if mode == "cycling" then return { "cycle" } end
  local kinds = {
    "submit", "map", "imap", "large", "large", "shared", "commands", "nested", "actor", "team",
  }
  -- These make pools of their own, whose end would dismiss a steady master's hosts.
  for _ = 1, mode == "single" and 2 or rigs.is_remote(transport) and 0 or 1 do
    table.move({ "driver", "workflow" }, 1, 2, #kinds + 1, kinds)
  end
  return kinds
end

local function faults_for(mode, transport)
  local names = transport == "inline" and {} or { "kill", "kill", "kill", "freeze" }
  if rigs.is_remote(transport) then
    table.move({ "cut", "cut", "kill_host", "freeze_host" }, 1, 4, #names + 1, names)
  end
  for _ = 1, mode == "steady" and 0 or math.max(#names, 1) do names[#names + 1] = "restart" end
  return names
end

-- Fractions from 0 to 1, by SplitMix64. Lanes interleave by chance, so none may share a stream.
local function stream(state)
  return function()
    state = state + 0x9E3779B97F4A7C15
    local z = (state ~ state >> 30) * 0xBF58476D1CE4E5B9
    z = (z ~ z >> 27) * 0x94D049BB133111EB
    return ((z ~ z >> 31) >> 11) / 2 ^ 53
  end
end

-- Deals the cards in a random order, again and again.
local function deck(cards, random)
  local left = {}
  return function()
    if #left == 0 then left = { table.unpack(cards) } end
    return #left > 0 and table.remove(left, 1 + math.floor(#left * random())) or nil
  end
end

function Lane:count(name, more) self.counts[name] = (self.counts[name] or 0) + (more or 1) end

-- An error in a callback or a fault's coroutine is raised in the lane's own.
function Lane:guard(action, ...)
  local succeeded, problem = pcall(action, self, ...)
  if not succeeded then self.problem = self.problem or problem end
end

function Lane:hear_master(line)
  local job, word, number, rest = self.job, line:match("^(%a+) (%d+) ?(.*)$")
  number = tonumber(number)
  if word == "elder" then
    self.rig.elder = number
  elseif not job or job.is_done or number ~= job.number then
    error("the master said, out of turn: " .. line, 0)
  elseif word == "result" then
    local id, value, began = rest:match("^(%d+) (%S+) (%S+)$")
    job.ledger:accept(tonumber(id), value, tonumber(began))
    job.progress = job.progress + 1
  else
    self:count("results", job.ledger:close())
    job.is_done = true
  end
end

function Lane:order()
  local job = self.job
  job.ledger:begin_life(self.rig.life)
  self.rig.master.child.input:write(("%s %d %d\n"):format(job.kind, job.number, job.salt))
end

function Lane:strike(job, pid, id)
  local rig, name = self.rig, job.fault
  loop.sleep(0.012 * job.random() ^ 2)
  local repair = not job.is_done and not rig.is_closed and faults[name](rig, pid, job.random)
  if not repair then return end
  self:count(name)
  job.fault, job.killed_in = nil, name == "kill" and id
  repair()
  rig:note("fault", "over")
  if name ~= "restart" or rig.is_closed then return end
  -- If the last line was already on its way, the new master is asked for the job all the same.
  if job.is_done then self:count("results", -job.ledger:close()) end
  job.is_done = false
  self:order()
  if job.random() < 0.3 then job.fault = name end
end

function Lane:hear_cue(line)
  local job, pid, salt, id = self.job, line:match("^(%d+) (%d+) (%d+)$")
  if not job or tonumber(salt) ~= job.salt then return end
  if job.cues[id] then self:count("reruns") end
  -- The task had returned, and yet it runs again: the kill has met its result.
  if job.kind == "large" and job.killed_in == id then
    self:count("kill_in_result")
    job.killed_in = nil
  end
  job.cues[id], job.cues_to_skip = true, job.cues_to_skip - 1
  if not job.fault or job.cues_to_skip >= 0 or self.is_striking then return end
  self.is_striking = true
  loop.spawn(function()
    self:guard(self.strike, job, tonumber(pid), id)
    self.is_striking = false
  end)
end

function Lane:check()
  if self.problem then error(self.problem, 0) end
  if self.plan.is_abandoned then error(self.plan, 0) end
  self.rig:check_parts()
end

function Lane:wait(seconds, condition)
  return loop.wait(seconds, function()
    self:check()
    return condition()
  end)
end

function Lane:await_repair()
  assert(self:wait(2 * self.plan.patience, function() return not self.is_striking end))
end

-- A fault comes at one of a job's first cues: of eight, unless it has fewer.
local CUES = { large = 2, commands = 5, team = 6, workflow = 7 }

function Lane:do_job(number)
  local job = {
    kind = self.next_kind(), fault = self.next_fault(), number = number, cues = {}, progress = 0,
    salt = math.floor(1000003 * self.random()),
  }
  -- A short run must see a restart in each lane that has them.
  if self.mode ~= "steady" and not self.counts.restart then job.fault = "restart" end
  job.random = stream(job.salt)
  job.cues_to_skip = math.floor(job.random() * (CUES[job.kind] or 8))
  job.ledger, self.job = ledger.new(job, self.rig.life), job
  self.rig:note("job", ("%d, %s, with %s"):format(number, job.kind, job.fault or "no fault"))
  self:order()
  local function is_over() return job.is_done and not self.rig.master.is_killed end
  while not is_over() do
    local before, patience = job.progress, self.plan.patience
    if not self:wait(patience, function() return is_over() or job.progress > before end) then
      error(("job %d (%s) has had no result for %d s"):format(number, job.kind, patience), 0)
    end
  end
  self:count("jobs")
  self.kinds_done[job.kind] = true
end

function Lane:record(subject, measure, value)
  if not self.readings[subject] then
    self.readings[subject] = {}
    table.insert(self.subjects, subject)
  end
  local series = self.readings[subject][measure] or {}
  series[#series + 1] = { time = loop.now() - self.plan.began, value = value }
  self.readings[subject][measure] = series
  self.rig:trace(subject, ("%s %d"):format(measure, value))
end

function Lane:measure_process(subject, pid)
  local memory, threads = probe.status(pid, "VmRSS"), probe.status(pid, "Threads")
  local descriptors, count = uv.fs_scandir(("/proc/%d/fd"):format(pid)), 0
  if not (memory and threads and descriptors) then return end
  for _ in uv.fs_scandir_next, descriptors do count = count + 1 end
  self:record(subject, "memory", tonumber(memory))
  self:record(subject, "descriptors", count)
  self:record(subject, "threads", tonumber(threads))
end

-- Between jobs, and only of the processes that last the whole run.
function Lane:measure()
  local rig = self.rig
  if self.mode == "steady" then self:measure_process("master", rig.master.child.pid) end
  for _, host in ipairs(rig.hosts) do
    if not host.is_mortal then self:measure_process(host.name, host.child.pid) end
  end
  if rig.elder and rig:owns(rig.elder) then self:measure_process("worker", rig.elder) end
  self:record("all", "processes", #rig:processes())
  self:record("all", "files", #rig:temporary_files())
end

-- However short the time, a steady lane does each kind of job and meets each of its faults.
function Lane:is_over()
  if loop.now() < self.plan.began + self.plan.seconds then return false end
  if self.mode ~= "steady" then return self.counts.restart ~= nil end
  for _, kind in ipairs(self.kinds) do
    if not self.kinds_done[kind] then return false end
  end
  for _, name in ipairs(self.faults) do
    if not self.counts[name] then return false end
  end
  return true
end

-- Jobs may begin while a worker is still frozen or a link cut, and so meet late results.
function Lane:rest()
  local until_time = loop.now() + 2 * self.plan.rest * self.random()
  self:wait(math.huge, function() return loop.now() >= until_time end)
end

function Lane:use_rig()
  local number = 0
  repeat
    number = number + 1
    self:do_job(number)
    if self.mode == "single" then break end
    self:rest()
    if self.random() < 0.7 then self:await_repair() end
    if not self.is_striking then self:measure() end
  until self:is_over()
  self:await_repair()
  -- A workflow that was killed after its last step is up to date, and opens no pool again.
  self.rig:finish(self.plan.patience, self.job.kind == "workflow" and self.job.fault == "restart")
  if self.problem then error(self.problem, 0) end
end

-- Returns nil, or a violation with its diagnosis.
function Lane:run()
  repeat
    local rig <close> = rigs.open(self.mode, self.transport,
      function(line) self:guard(self.hear_master, line) end,
      function(line) self:guard(self.hear_cue, line) end)
    self.rig, self.job = rig, nil
    local succeeded, problem = pcall(self.use_rig, self)
    if problem == self.plan then return nil end
    if not succeeded then return ("%s: %s\n%s"):format(rig.name, problem, rig:diagnosis()) end
    if self.mode == "single" and not self:is_over() then loop.sleep(2 * self.plan.rest) end
  until self:is_over()
end

return {
  -- `plan` has `began`, `seconds`, the mean `rest` between jobs, `patience` and `is_abandoned`.
  new = function(mode, transport, seed, plan)
    local random = stream(seed)
    local kinds, names = kinds_for(mode, transport), faults_for(mode, transport)
    return setmetatable({
      mode = mode, transport = transport, plan = plan, random = random,
      kinds = kinds, faults = names,
      next_kind = deck(kinds, random), next_fault = deck(names, random),
      counts = {}, kinds_done = {}, readings = {}, subjects = {},
    }, Lane)
  end,
}

-- The jobs at one site, and the policy that keeps their number right. `step` waits for the site's
-- commands, so each fleet is stepped by a chore of its own.
local origin = require "mw.launch.origin"
local program = require "mw.system.program"
local setbacks = require "mw.launch.setbacks"

local fleet = {}

-- In seconds.
local FIRST_PAUSE, LONGEST_PAUSE, CLOSING_PAUSE = 2, 30, 0.2 -- between queries
local SURPLUS_FOR = 10 -- before a fleet shrinks
local TIME_TO_END, TIME_TO_RETURN = 5, 20 -- for a job that has left, and for one that is adopted
local FIRST_NOTICE = 10
local LARGEST_ARRAY, MOST_IDS = 1000, 200 -- in one command
local MOST_NAMED = 20

---What all fleets see and use.
---@class (private) mw.Scene
---@field master table as mw.launch.master
---@field clock fun(): number
---@field say fun(message: string)
---@field stations table<string, mw.Station> by job
---@field backlog integer
---@field here mw.Origin
---@field note_jobs fun() called when there are new jobs

---A job is waiting until its station joins, and ending once it is of no more use.
---@class (private) mw.BatchJob
---@field id string
---@field name string
---@field origin mw.Origin
---@field slots integer
---@field phase "waiting"|"joined"|"ending"
---@field round integer of the back-off, when it was submitted
---@field station? mw.Station
---@field state? mw.JobState as the site last told
---@field reason? string
---@field adopted? boolean
---@field unproven? boolean its id may be another job's by now, so it must not be cancelled
---@field could_not_serve? boolean
---@field judged? boolean its outcome has been counted, or is not to be
---@field cancel_at? number
---@field cancelled? boolean

---@class (private) mw.Fleet
---@field at mw.Site
---@field scene mw.Scene
---@field siblings mw.Fleet[] those of its launcher, which share `max_pending`
---@field jobs mw.BatchJob[] oldest first
---@field wanted integer workers
---@field waiting integer jobs, with those being submitted
---@field setbacks mw.Setbacks
---@field failure? string why it has given up
---@field lingering? boolean it has left jobs for a restarted master
---@field submitting? string the name of the jobs whose submission is under way
---@field strays { name: string, cancelled: boolean? }[] of submissions that were cut short
local Fleet = {}
Fleet.__index = Fleet

---@param at mw.Site
---@param scene mw.Scene
---@param siblings mw.Fleet[]
---@return mw.Fleet
function fleet.new(at, scene, siblings)
  return setmetatable({
    at = at, scene = scene, siblings = siblings, jobs = {}, wanted = 0, waiting = 0,
    setbacks = setbacks.new(), pause = FIRST_PAUSE, queried_at = -math.huge, strays = {},
  }, Fleet)
end

function Fleet:say(format, ...) self.scene.say(self.at.label .. ": " .. format:format(...)) end

---@param what string
---@param ids string[]
function Fleet:say_of_jobs(what, ids)
  self:say("%s: %s%s", what, table.concat(ids, " ", 1, math.min(#ids, MOST_NAMED)),
    #ids > MOST_NAMED and (" and %d more"):format(#ids - MOST_NAMED) or "")
end

---@param job mw.BatchJob
---@return string
function Fleet:name_of(job) return self.at.prefix .. job.id end

---Something has happened that only the site can explain.
function Fleet:ask_soon() self.pause = self.at.closing and CLOSING_PAUSE or FIRST_PAUSE end

---@param job mw.BatchJob
---@param delay number after which it is cancelled, if it is still there
function Fleet:retire(job, delay)
  job.phase, job.judged = "ending", true
  job.cancel_at = math.min(job.cancel_at or math.huge, self.scene.clock() + delay)
  self:ask_soon()
end

---@param round integer
---@param subject string
---@param what string
function Fleet:fail(round, subject, what)
  local message = self.setbacks:fail(round, subject, what, self.scene.clock())
  if message and not self.at.closing then self:say("%s", message) end
end

---@param job mw.BatchJob
---@param what string
function Fleet:blame(job, what)
  if not job.judged then self:fail(job.round, "job " .. job.id, what) end
  job.judged = true
end

---Takes on a job of a master that was killed.
---@param old mw.RecordedJob
---@param is_of_use boolean
function Fleet:adopt(old, is_of_use)
  local job = {
    id = old.id, name = old.name, slots = old.slots, origin = old.origin, phase = "waiting",
    round = 0, adopted = true, unproven = not self.at.system.has_random_ids,
  }
  job.judged, job.cancel_at = true, self.scene.clock() + TIME_TO_RETURN
  self.jobs[#self.jobs + 1] = job
  if not is_of_use then self:retire(job, 0) end
end

---@param job mw.BatchJob
---@param station mw.Station
function Fleet:judge_leaving(job, station)
  if station.cause == "failed" then
    job.could_not_serve = true
    self:blame(job, "could not serve" .. program.first_words(station.why))
  elseif station.done == 0 and station.cause == "vanished" then
    self:blame(job, "was lost before it had finished a task")
  elseif station.done == 0 and station.cause == "expired" and self.scene.backlog > 0 then
    self:blame(job, "ran out of time before it had finished a task; raise 'walltime'")
  end
end

---Follows what the master sees of the job.
---@param job mw.BatchJob
function Fleet:observe(job)
  local station, before = self.scene.stations[self:name_of(job)], job.station
  job.station = station
  if not station then return end
  if station.done > 0 and job.phase ~= "ending" then self.setbacks:succeed(job.round) end
  if station.state == "serving" then
    job.state = "running"
    -- A job that was vacated may start again under the same id.
    local is_back = before and before.state == "left" and not job.cancelled
    if (job.phase == "waiting" or is_back) and not self.at.closing then
      job.phase, job.cancel_at = "joined", nil
    end
  elseif station.state == "left" then
    if before == station then return end
    if station.done > 0 then self.setbacks:succeed(job.round) end
    self:judge_leaving(job, station)
    self:retire(job, TIME_TO_END)
  elseif station.state == "leaving" then
    job.phase = "ending"
    if station.busy == 0 then self:judge_leaving(job, station) end
  else
    if job.phase == "waiting" then job.phase, job.cancel_at = "joined", nil end
    if not before or before.state == "serving" or before.state == "leaving" then self:ask_soon() end
  end
end

---@param job mw.BatchJob
---@return boolean
local function is_heard(job)
  return job.station ~= nil and (job.station.state == "serving" or job.station.state == "leaving")
end

---What a job wrote before its worker spoke may be the cause, as when a preamble has failed.
---@param job mw.BatchJob
---@param output string
function Fleet:quote_start(job, output)
  local words = program.first_words((("\n" .. output):gsub("\nmw: .*", "")))
  local gist = setbacks.gist(words)
  if words == "" or gist == self.quoted then return end
  self.quoted = gist
  self:say("the output of job %s began%s", job.id, words)
end

---@param job mw.BatchJob
---@param reason? string
function Fleet:bury(job, reason)
  local output = self.at.system.take_output(self.at, job.id, job.name)
  if job.could_not_serve and output then self:quote_start(job, output) end
  if not job.station or job.station.done == 0 then
    self:blame(job, ("ended before it %s%s%s"):format(
      job.station and "had finished a task" or "joined", reason and " (" .. reason .. ")" or "",
      output and program.outer_words(output)
        or (", and left no output in %s; was it cancelled, or is that folder not on the nodes?")
          :format(self.at.folder)))
  end
  if job.station and job.station.state ~= "left" then self.scene.master.gone(self:name_of(job)) end
end

---@param job mw.BatchJob
---@param state mw.JobState
---@param reason? string
function Fleet:hear(job, state, reason)
  local is_silent = job.station and job.station.state ~= "left" and not is_heard(job)
  if state == "suspended" and job.state ~= state and is_silent then
    self.scene.master.suspended(self:name_of(job))
  end
  job.state, job.reason = state, reason
  if state == "failed" then self:blame(job, "cannot run" .. program.last_words(reason or "")) end
  -- A job that is queued again has lost its workers, and is no better than a new one.
  local is_stale = state == "pending" and (job.station ~= nil or job.adopted)
  if (state == "failed" or is_stale) and not job.cancelled and not is_heard(job) then
    if is_silent then self.scene.master.gone(self:name_of(job)) end
    self:retire(job, 0)
  end
end

---Why an adopted job is to be forgotten, if it is.
---@param job mw.BatchJob
---@param is_listed boolean
---@param name? string
---@return string?
function Fleet:disown(job, is_listed, name)
  local verdict = origin.judge(job, self.scene.here, is_listed, name)
  local is_due = job.cancel_at and job.cancel_at <= self.scene.clock()
  job.unproven = verdict ~= "ours"
  if verdict == "elsewhere" then
    return ("the killed run submitted these jobs on %s, where they may be left")
      :format(job.origin.host or "another host")
  elseif verdict == "another's" or verdict == "unknown" and is_due then
    return "these jobs cannot be shown to be the killed run's, and are left alone"
  end
end

---Asks the site about the jobs that the master does not hear from.
function Fleet:query()
  if self.scene.clock() < self.queried_at + self.pause then return end
  local ids, asked = {}, {}
  for _, job in ipairs(self.jobs) do
    asked[job] = not is_heard(job) or job.cancelled or job.unproven and job.cancel_at ~= nil
    ids[#ids + 1] = asked[job] and job.id or nil
  end
  if #ids == 0 then return end
  local ok, states, reasons, names = pcall(self.at.system.query, self.at, ids)
  self.queried_at, self.pause = self.scene.clock(), math.min(self.pause * 1.5, LONGEST_PAUSE)
  if not ok and not self.is_blind then self:say("cannot ask about the jobs: %s", states) end
  self.is_blind = not ok
  if not ok then return end
  local kept, disowned = {}, {}
  for _, job in ipairs(self.jobs) do
    self:observe(job)
    local state, reason = states[job.id], reasons and reasons[job.id]
    local why = asked[job] and job.unproven
      and self:disown(job, state ~= nil, names and names[job.id])
    if why then
      disowned[why] = disowned[why] or {}
      table.insert(disowned[why], job.id)
    elseif asked[job] and not state then
      self:bury(job, reason)
    else
      if asked[job] then self:hear(job, state, reason) end
      kept[#kept + 1] = job
    end
  end
  self.jobs = kept
  for why, theirs in pairs(disowned) do self:say_of_jobs(why, theirs) end
end

-- A first failure is not reported, since some systems fail for a job that has just ended.
function Fleet:cancel()
  local now, ids, is_repeat = self.scene.clock(), {}, false
  for _, job in ipairs(self.jobs) do
    if job.cancel_at and job.cancel_at <= now and job.state ~= "ending" and not job.unproven then
      ids[#ids + 1], is_repeat = job.id, is_repeat or job.cancelled == true
      job.phase, job.cancelled = "ending", true
      job.cancel_at = now + (self.at.closing and TIME_TO_END or LONGEST_PAUSE)
    end
  end
  for first = 1, #ids, MOST_IDS do
    local some = table.move(ids, first, math.min(first + MOST_IDS - 1, #ids), 1, {})
    local ok, problem = pcall(self.at.system.cancel, self.at, some)
    if not ok and is_repeat and not self.cannot_cancel then
      self:say("cannot cancel jobs: %s", problem)
    end
    self.cannot_cancel = not ok and is_repeat
  end
end

---@class (private) mw.Census
---@field workers integer of the jobs that are waiting or serving
---@field lost integer workers that may yet return
---@field joined integer jobs

---Also counts `self.waiting`.
---@return mw.Census
function Fleet:count()
  local census = { workers = 0, lost = 0, joined = 0 }
  self.waiting = 0
  for _, job in ipairs(self.jobs) do
    if job.phase == "joined" and job.station and job.station.state == "lost" then
      census.lost = census.lost + job.slots
    elseif job.phase ~= "ending" then
      census.workers = census.workers + job.slots
      if job.phase == "joined" then census.joined = census.joined + 1 end
      if job.phase == "waiting" and not job.adopted then self.waiting = self.waiting + 1 end
    end
  end
  return census
end

---Waiting jobs go before idle ones, and the newest first. Busy ones go only beyond the maximum.
---@param workers integer
function Fleet:shrink(workers)
  local now = self.scene.clock()
  self.surplus_since = workers > self.wanted and (self.surplus_since or now) or nil
  if not self.surplus_since then return end
  local is_lasting = now - self.surplus_since >= SURPLUS_FOR
  for _, kind in ipairs { "waiting", "idle", "busy" } do
    for i = #self.jobs, 1, -1 do
      local job = self.jobs[i]
      local station = job.phase == "joined" and is_heard(job) and job.station
      local is_kind = kind == (station and (station.busy > 0 and "busy" or "idle") or job.phase)
      local is_spare = is_lasting and workers - job.slots >= self.wanted
        and (not station or station.busy == 0 and station.idle >= SURPLUS_FOR)
      if is_kind and (is_spare or workers > self.at.most) then
        workers, job.phase, job.judged = workers - job.slots, "ending", true
        if station then self.scene.master.dismiss(self:name_of(job)) else self:retire(job, 0) end
      end
    end
  end
end

---Cancels by name the jobs whose ids were never told.
---@param stray { name: string, cancelled: boolean? }
function Fleet:cancel_stray(stray)
  local cancel = self.at.system.cancel_named
  if cancel and pcall(cancel, self.at, stray.name) then stray.cancelled = true end
end

---@param count integer
---@param slots integer
function Fleet:submit(count, slots)
  local round, name = self.setbacks.round, self.at:new_name()
  self.waiting, self.submitting, self.at.was_cut_short = self.waiting + count, name, false
  local ok, ids = pcall(self.at.system.submit, self.at, count, slots, name)
  self.submitting = nil
  if not ok and self.at.was_cut_short then
    table.insert(self.strays, { name = name })
    if not self.closing then self:cancel_stray(self.strays[#self.strays]) end
  end
  if not ok then return self:fail(round, "a submission", "failed: " .. tostring(ids)) end
  local now = self.scene.clock()
  if now >= self.queried_at + FIRST_PAUSE then self.queried_at = now end
  self:ask_soon()
  for _, id in ipairs(ids) do
    self.jobs[#self.jobs + 1] = {
      id = id, name = name, slots = slots, origin = self.scene.here, phase = "waiting",
      round = round,
    }
    if self.closing then self:retire(self.jobs[#self.jobs], 0) end
  end
  -- Once the master is dead, the record may be a resumed run's.
  if not self.closing then self.scene.note_jobs() end
end

---A lost job is replaced, but a site that loses them all gets no more than twice the maximum.
---@param census mw.Census
function Fleet:grow(census)
  local at, missing = self.at, self.wanted - census.workers
  local room = math.min(at.most, 2 * at.most - census.lost) - census.workers
  if missing <= 0 or room <= 0 or self.scene.clock() < self.setbacks.retry_at then return end
  if not self.is_prepared and at.system.prepare then
    local ok, problem = pcall(at.system.prepare, at)
    self.is_prepared = ok
    if ok then return end
    return self:fail(self.setbacks.round, "a submission", "failed: " .. tostring(problem))
  end
  local allowed = at.settings.max_pending
  for _, sibling in ipairs(self.siblings) do allowed = allowed - sibling.waiting end
  local slots = math.min(at.slots, room)
  local count = math.min((missing + slots - 1) // slots, room // slots, allowed, LARGEST_ARRAY)
  if count > 0 then self:submit(count, slots) end
end

---Tells, ever more rarely, why there are jobs and yet no workers.
---@param census mw.Census
function Fleet:explain_wait(census)
  local now = self.scene.clock()
  if census.joined > 0 or self.waiting == 0 then
    self.wait = nil
    return
  end
  self.wait = self.wait or { since = now, notice = FIRST_NOTICE }
  if now < self.wait.since + self.wait.notice then return end
  self.wait.notice = 6 * self.wait.notice
  local started, reason = 0, nil
  for _, job in ipairs(self.jobs) do
    if job.phase == "waiting" and job.state == "running" then started = started + 1 end
    if job.phase == "waiting" then reason = reason or job.reason end
  end
  self:say("no job has joined in %d s; %d queued, %d starting%s", (now - self.wait.since) // 1,
    self.waiting - started, started, program.last_words(reason or ""))
end

---No more jobs are submitted, and all are got rid of.
---@param how "dismissed"|"abandoned"|"lingering" what has become of those that serve
function Fleet:close(how) self.at.closing, self.closing = true, how end

function Fleet:wind_up()
  if self.is_wound_up then return end
  self.is_wound_up = true
  if self.closing == "lingering" then -- a job may have started, or even joined, since the last look
    self.queried_at = -math.huge
    self:query()
  end
  local kept = {}
  for _, job in ipairs(self.jobs) do
    local is_there = job.station ~= nil or job.state == "running"
    if self.closing == "lingering" and is_there and not job.cancel_at then
      self.lingering = true
    else
      local may_end = is_heard(job) or job.station and job.station.cause == "dismissed"
      self:retire(job, self.closing == "dismissed" and may_end and TIME_TO_END or 0)
      kept[#kept + 1] = job
    end
  end
  self.jobs = kept
  self:cancel()
  -- A slow system may have made the jobs only after the first try.
  for _, stray in ipairs(self.strays) do self:cancel_stray(stray) end
end

---@return boolean is_over
function Fleet:step()
  for _, job in ipairs(self.jobs) do self:observe(job) end
  if self.closing then
    self:wind_up()
    self:cancel()
  end
  self:query()
  if self.closing then return #self.jobs == 0 and self.is_wound_up == true end
  self:shrink(self:count().workers)
  self:cancel()
  local census = self:count()
  self:explain_wait(census)
  if self.failure or self.closing then return false end
  if not self.setbacks:is_hopeless() or census.joined > 0 then
    self:grow(census)
    self:count()
  elseif census.workers + census.lost == 0 then
    self.failure = ("%s: gave up, since %s"):format(self.at.label, self.setbacks.latest)
  end
  return false
end

return fleet

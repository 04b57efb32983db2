-- Writes runs in the Trace Event Format, which Perfetto and chrome://tracing read.
--
-- A run is a process and a worker a thread. Slices of a thread must nest, so a line that overlaps
-- another in any other way goes to a further thread of its worker.
local failures_of = require "mw.report.failed"
local flow_of = require "mw.report.flow"
local json = require "mw.json"
local words = require "mw.report.words"

local SLICE = '{"ph":"X","pid":%d,"tid":%d,"ts":%d,"dur":%d,"cat":"%s","name":%s,"args":{%s}}'
local MASTER, CRITICAL_PATH = 1, 2

---@class (private) mw.Tracer
---@field run mw.LoggedRun
---@field offset number seconds from the first run's start to this one's
---@field threads integer
---@field first_thread integer threads of different runs must differ too
---@field write fun(event: string)
local Tracer = {}
Tracer.__index = Tracer

---@return integer microseconds
function Tracer:stamp(time) return math.floor((self.offset + time) * 1e6 + 0.5) end

function Tracer:emit(event)
  event.pid, event.tid = self.run.number, event.tid or self.first_thread + MASTER
  self.write(json.encode(event))
end

---@return integer tid
function Tracer:add_thread(name)
  self.threads = self.threads + 1
  local tid = self.first_thread + self.threads
  self:emit { ph = "M", name = "thread_name", tid = tid, args = { name = name } }
  self:emit { ph = "M", name = "thread_sort_index", tid = tid, args = { sort_index = tid } }
  return tid
end

function Tracer:instant(time, tid, category, name, args)
  self:emit {
    ph = "i", s = "t", ts = self:stamp(time), tid = tid, cat = category, name = name, args = args,
  }
end

---@param quoted table<string, string> texts as JSON
function Tracer:slice(row, tid, from, to, quoted)
  local spans = self.run.spans
  local count, outcome, kind = spans.count[row], spans.outcome[row], spans.kind[row]
  local name = spans.name[row] or kind.title
  local args = ('"count":%d,"seconds":%.9g'):format(count, spans.seconds[row])
  if spans.index[row] then args = args .. ',"index":' .. spans.index[row] end
  if spans.attempt[row] then args = args .. ',"attempt":' .. spans.attempt[row] end
  if kind.at then args = args .. ',"at":' .. quoted[kind.at] end
  if count > 1 then name = name .. " (summary)" end
  if outcome then
    name, args = ("%s (%s)"):format(name, outcome), args .. ',"outcome":' .. quoted[outcome]
  end
  self.write(SLICE:format(self.run.number, tid, from, to - from, outcome and "attempt" or "task",
    spans.name[row] and json.encode(name) or quoted[name], args))
end

---Whether a slice can go on this thread, whose `ends` are those of the slices that are still open.
local function fits(thread, from, to, is_single)
  local ends = thread.ends
  while ends[1] and ends[#ends] <= from do ends[#ends] = nil end
  return not ends[1] or is_single and thread.is_single and to <= ends[#ends]
end

---@param lane mw.Lane
---@return integer tid
function Tracer:lane(lane, quoted)
  local spans, name = self.run.spans, "worker " .. lane.id
  if lane.host then name = ("%s on %s"):format(name, lane.host) end
  local threads = { { tid = self:add_thread(name), ends = {} } }
  for _, row in ipairs(lane.spans) do
    local from, to = self:stamp(spans.from[row]), self:stamp(spans.to[row])
    local is_single, i = spans.count[row] == 1, 1
    while threads[i] and not fits(threads[i], from, to, is_single) do i = i + 1 end
    threads[i] = threads[i] or { tid = self:add_thread(("%s (%d)"):format(name, i)), ends = {} }
    local thread = threads[i]
    thread.ends[#thread.ends + 1], thread.is_single = to, is_single
    self:slice(row, thread.tid, from, to, quoted)
  end
  for _, change in ipairs(lane.changes) do
    self:instant(change.time, threads[1].tid, "worker", change.state, { reason = change.reason })
  end
  return threads[1].tid
end

---A step begins once its parent has ended, but for one that was redone since.
function Tracer:critical_path(flow)
  local reached = 0
  for _, step in ipairs(flow.path) do
    local from, to = math.max(self:stamp(step.from or step.to), reached), self:stamp(step.to)
    if to >= from then
      reached = to
      self:emit {
        ph = "X", tid = self.first_thread + CRITICAL_PATH, ts = from, dur = to - from, cat = "step",
        name = step.name, args = { state = step.state, seconds = step.seconds },
      }
    end
  end
end

---Gives how many steps stand done and failed at each of a rising series of times.
---@param lines table[] of steps
---@return fun(time: number): { done: integer, failed: integer }
local function step_counter(lines)
  local passed, state_of, counts = 0, {}, { done = 0, failed = 0 }
  local function count(state, change)
    if counts[state] then counts[state] = counts[state] + change end
  end
  return function(time)
    while lines[passed + 1] and lines[passed + 1].time <= time do
      passed = passed + 1
      local line = lines[passed]
      count(state_of[line.name], -1)
      state_of[line.name] = line.state == "reused" and "done" or line.state
      count(state_of[line.name], 1)
    end
    return counts
  end
end

function Tracer:counters()
  local samples, steps_at = self.run.samples, step_counter(self.run.step_lines)
  for i, sample in ipairs(samples) do
    local ts = self:stamp(sample.time)
    local ended = self.run.steps[1] and steps_at(samples[i + 1] and sample.time or math.huge)
      or sample
    self:emit { ph = "C", ts = ts, name = "workers", args = {
      busy = sample.busy, idle = math.max(sample.workers - sample.busy, 0),
    } }
    self:emit { ph = "C", ts = ts, name = "tasks", args = {
      queued = sample.queued, blocked = sample.blocked, done = ended.done, failed = ended.failed,
    } }
  end
end

function Tracer:all(quoted)
  local run, start, flow = self.run, self.run.start or {}, flow_of(self.run)
  local title = ("run %d: %s"):format(run.number, start.name or start.script or "mwlua")
  self:emit { ph = "M", name = "process_name", args = { name = title } }
  self:add_thread("master")
  if flow then
    self:add_thread("critical path")
    self:critical_path(flow)
  end
  local tid_of = {}
  for _, lane in ipairs(run.lanes) do tid_of[lane.id] = self:lane(lane, quoted) end
  for _, failure in ipairs(failures_of(run)) do
    local name = "failed: " .. words.task(failure)
    self:instant(failure.time, tid_of[failure.worker], "failure", name, {
      kind = failure.kind, message = failure.message, traceback = failure.traceback,
      count = failure.count, replay = failure.replay,
    })
  end
  for _, switch in ipairs(run.switches) do
    self:instant(switch.time, nil, "switch", "switch to " .. switch.to,
      { from = switch.from, why = switch.why })
  end
  self:counters()
end

---@param runs mw.LoggedRun[]
---@param put fun(text: string)
return function(runs, put)
  local quoted = setmetatable({}, { __index = function(known, text)
    known[text] = json.encode(text)
    return known[text]
  end })
  local lead, origin, reached, threads = "\n", nil, 0, runs[#runs].number
  local function write(event)
    put(lead .. event)
    lead = ",\n"
  end
  put('{"displayTimeUnit":"ms","traceEvents":[')
  for _, run in ipairs(runs) do
    local epoch = run.start and run.start.epoch
    origin = origin or epoch and epoch - reached
    local offset = epoch and epoch >= origin and epoch - origin or reached
    local tracer = setmetatable({
      run = run, offset = offset, threads = 0, first_thread = threads, write = write,
    }, Tracer)
    tracer:all(quoted)
    threads, reached = threads + tracer.threads, math.max(reached, offset + run.last)
  end
  put("\n]}\n")
end

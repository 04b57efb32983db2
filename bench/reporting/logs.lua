-- Writes logs of runs that would take too long to make. Each is the same for the same arguments.
local heap = require "mw.heap"

local logs = {}

local START = '{"event": "start", "time": 0.0, "format": 1, "date": "2026-01-01T00:00:00Z", '
  .. '"epoch": 1767225600.0, "host": "master", "pid": 1, "objective": "throughput", '
  .. '"pattern": "load-balancing", "script": "sweep.lua", "version": "0.1.0"}\n'
local WORKER = '{"event": "worker", "time": %.6f, "worker": %d, "state": "%s", "host": "node%03d", '
  .. '"pid": %d}\n'
local SPAN = '{"event": "%s", "time": %.6f, "from": %.6f, "worker": %d, "count": 1, '
  .. '"seconds": %.6f, %s}\n'
local COUNTS = '{"event": "%s", "time": %.6f, "submitted": %d, "done": %d, "failed": 0, '
  .. '"cancelled": 0, "reused": 0, "queued": %d, "blocked": 0, "workers": %d, "busy": %d}\n'
local STEP = '{"event": "step", "time": %.6f, "from": %.6f, "name": "%s", "parents": [%s], '
  .. '"state": "done"}\n'

local Run = {}
Run.__index = Run

-- The workers come one by one, over a minute.
local function begin(file, workers)
  math.randomseed(workers)
  local run = setmetatable({
    file = file, workers = workers, now = 0, sampled = 0, submitted = 0, done = 0,
    free = heap.new(function(a, b) return a.time < b.time end, {}),
  }, Run)
  file:write(START)
  for id = 1, workers do
    local time = 60 * id / workers
    file:write(WORKER:format(time, id, "ready", id // 32, 1000 + id))
    run.free:push { id = id, time = time }
  end
  return run
end

function Run:sample(event, queued)
  local busy = math.min(self.submitted - self.done - queued, self.workers)
  self.file:write(COUNTS:format(event, self.now, self.submitted, self.done, queued, self.workers,
    busy))
  self.sampled = self.now
end

-- Gives a task to the first worker that is free. One attempt in 5,000 raises an error first.
function Run:task(labels, ready_at)
  local worker, seconds = self.free[1], 0.1 + 20 * math.random() * math.random()
  self.free:drop_top()
  local from = math.max(worker.time, ready_at) + 0.001
  if math.random(5000) == 1 then
    self.file:write(SPAN:format("attempt", from + 1, from, worker.id, 1,
      labels .. ', "outcome": "error"'))
    from = from + 1
  end
  self.now, worker.time, self.done = math.max(self.now, from), from + seconds, self.done + 1
  self.file:write(SPAN:format("tasks", worker.time, from, worker.id, seconds, labels))
  self.free:push(worker)
  self.last = math.max(self.last or 0, worker.time)
  return worker.time
end

function Run:finish()
  self:sample("sample", 0)
  self.now = self.last
  self:sample("end", 0)
end

---A map whose tasks each have a line, and with `is_named` a name too.
---@param file file*
---@param shape { tasks: integer, workers: integer, is_named: boolean? }
function logs.map(file, shape)
  local run = begin(file, shape.workers)
  run.submitted = shape.tasks
  run:sample("sample", shape.tasks)
  for index = 1, shape.tasks do
    run:task((shape.is_named and '"name": "case-%d", "at": "sweep.lua:12"'
      or '"at": "sweep.lua:12", "index": %d'):format(index), 0)
    if run.now > run.sampled + math.min(run.now / 100, 15) then
      run:sample("sample", math.max(shape.tasks - index - shape.workers, 0))
    end
  end
  run:finish()
end

---A workflow in levels, where a step has two parents in the level before.
---@param file file*
---@param shape { levels: integer, width: integer, workers: integer }
function logs.workflow(file, shape)
  local run, ends = begin(file, shape.workers), {}
  local function name_of(level, i) return ("stage%d-%d"):format(level, i) end
  for level = 1, shape.levels do
    for i = 1, shape.width do
      local name, parents, ready_at = name_of(level, i), {}, 0
      for j = 1, level > 1 and 2 or 0 do
        local parent = name_of(level - 1, math.random(shape.width))
        parents[j], ready_at = '"' .. parent .. '"', math.max(ready_at, ends[parent])
      end
      run.submitted = run.submitted + 1
      ends[name] = run:task('"name": "' .. name .. '"', ready_at)
      file:write(STEP:format(ends[name], ready_at, name, table.concat(parents, ", ")))
    end
    run:sample("sample", 0)
  end
  run:finish()
end

return logs

-- mwlua's side: two workers and default options.
package.path = (arg[0]:match("^.*/") or "./") .. "../?.lua;" .. package.path

local mw = require "mw"
local measure = require "measure"
local proc = require "proc"
local workload = require "workload"

local measurements = {}

local function identity(value) return value end

---@param checkpoint? string
---@return table pool
local function ready_pool(checkpoint)
  local pool = mw.pool { workers = 2, checkpoint = checkpoint }
  assert(pool:wait_for(2, 30), "the workers did not start")
  return pool
end

---@return { path: string } file which is removed when this is closed
local function temporary_file()
  return setmetatable({ path = os.tmpname() }, { __close = function(it) os.remove(it.path) end })
end

---@param pool table
---@param task function
---@param inputs any[]
---@return any[] results
local function submit_all(pool, task, inputs)
  local futures, results = {}, {}
  for i = 1, #inputs do futures[i] = pool:submit(task, inputs[i]) end
  for i = 1, #inputs do results[i] = futures[i]:get() end
  return results
end

---@param value any
---@return number seconds
local function echo_seconds(value)
  local pool <close> = ready_pool()
  return measure.seconds(mw.clock, value, function() return pool:submit(identity, value):get() end)
end

---@param pool table
---@param figure fun(pid: integer): number
---@return number sum over the master and its workers
local function sum_over_processes(pool, figure)
  local sum = figure(proc.own_pid())
  for _, worker in ipairs(pool:workers()) do sum = sum + figure(worker.pid) end
  return sum
end

function measurements.submit(size)
  local pool <close>, inputs = ready_pool(), workload.integers(size)
  local function work() return submit_all(pool, identity, inputs) end
  return size / measure.seconds(mw.clock, inputs, work) / 1e3
end

function measurements.map(size)
  local pool <close>, inputs = ready_pool(), workload.integers(size)
  local function work() return pool:map(identity, inputs) end
  return size / measure.seconds(mw.clock, inputs, work) / 1e6
end

function measurements.round_trip(size)
  local pool <close> = ready_pool()
  local function work()
    local sum = 0
    for i = 1, size do sum = sum + pool:submit(identity, i):get() end
    return sum
  end
  return measure.seconds(mw.clock, size * (size + 1) // 2, work) / size * 1e6
end

function measurements.map_efficiency(size)
  local busy = workload.busy(size)
  local pool <close> = ready_pool()
  local function work() return pool:map(busy.task, busy.inputs) end
  return measure.efficiency(mw.clock, busy, work)
end

function measurements.submit_efficiency(size)
  local busy = workload.busy(size)
  local pool <close> = ready_pool()
  local function work() return submit_all(pool, busy.task, busy.inputs) end
  return measure.efficiency(mw.clock, busy, work)
end

function measurements.floats(size)
  return 8 * size / echo_seconds(workload.floats(size)) / 1e6
end

function measurements.string(size)
  return size / echo_seconds(workload.bytes(size)) / 1e6
end

function measurements.codec(size)
  local records = workload.records(size)
  local function work() return mw.decode(mw.encode(records)) end
  return measure.seconds(os.clock, records, work) * 1e3
end

function measurements.checkpoint(size)
  local file <close> = temporary_file()
  local pool <close>, inputs = ready_pool(file.path), workload.integers(size)
  local function work() return submit_all(pool, identity, inputs) end
  local seconds = measure.seconds(mw.clock, inputs, work)
  measure.check(pool:stats().reused, 0)
  return size / seconds / 1e3
end

---@param path string
---@param inputs integer[]
---@param reused integer
---@return number milliseconds from opening the checkpoint to closing it
local function map_with_checkpoint(path, inputs, reused)
  local start = mw.clock()
  local pool = mw.pool { workers = 2, checkpoint = path }
  local results = pool:map(identity, inputs)
  pool:close()
  local seconds = mw.clock() - start
  measure.check(results, inputs)
  measure.check(pool:stats().reused, reused)
  return seconds * 1e3
end

function measurements.store(size)
  local file <close> = temporary_file()
  return map_with_checkpoint(file.path, workload.integers(size), 0)
end

function measurements.reopen(size)
  local file <close>, inputs = temporary_file(), workload.integers(size)
  map_with_checkpoint(file.path, inputs, 0)
  return map_with_checkpoint(file.path, inputs, size)
end

---Queues all the tasks before any runs, through the views in turn.
---@param pool table
---@param views table[]
---@param count integer
---@return number microseconds a task
local function queued_cost(pool, views, count)
  local function work()
    local futures, results = {}, {}
    pool._engine:hold()
    for i = 1, count do futures[i] = views[i % #views + 1]:submit(identity, i) end
    measure.check(futures[1]:state(), "waiting")
    for i = 1, count do results[i] = futures[i]:get() end
    return results
  end
  return measure.seconds(mw.clock, workload.integers(count), work) / count * 1e6
end

function measurements.queue(size)
  local pool <close> = ready_pool()
  return queued_cost(pool, { pool }, size)
end

function measurements.groups(size)
  local pool <close>, views = ready_pool(), {}
  local workers = pool:workers()
  for group = 1, size do
    workers[group % 2 + 1]:join(group)
    views[group] = pool:with { groups = group }
  end
  return queued_cost(pool, views, 100000)
end

function measurements.memory(size)
  local pool <close> = mw.pool { workers = 0 }
  -- The list that holds the futures is the caller's, so it has its full size beforehand.
  local futures = workload.integers(size)
  pool:submit(identity, 0)
  collectgarbage()
  local before = proc.resident()
  for i = 1, size do futures[i] = pool:submit(identity, i) end
  collectgarbage()
  pool:stats() -- lets the scheduler take in every task before the reading
  local bytes = proc.resident() - before
  measure.check(futures[size]:state(), "waiting")
  pool:resize(2)
  for i = 1, size do measure.check(futures[i]:get(), i) end
  return bytes / size
end

function measurements.item_memory(size)
  local pool <close>, inputs = ready_pool(), workload.integers(size)
  local before = proc.resident()
  local results = pool:map(identity, inputs)
  local bytes = proc.peak() - before
  measure.check(results, inputs)
  return bytes / size
end

function measurements.stream(size)
  local pool <close>, sent, received = ready_pool(), 0, 0
  local function source()
    if sent == size then return nil end
    sent = sent + 1
    return sent
  end
  local warm, peak = nil, 0
  for _, value in pool:imap(identity, source) do
    received = received + 1
    assert(value == received, "wrong result")
    if received % (size // 100) == 0 then
      -- Peaks are compared, because the collector makes single readings rise and fall.
      peak = math.max(peak, sum_over_processes(pool, proc.resident))
      if received == size // 10 then warm = peak end
    end
  end
  measure.check(received, size)
  return (peak - warm) / 1e6
end

function measurements.idle(seconds)
  local pool <close>, inputs = ready_pool(), workload.integers(1000)
  measure.check(pool:map(identity, inputs), inputs)
  local start, before = mw.clock(), sum_over_processes(pool, proc.cpu_seconds)
  mw.sleep(seconds)
  local share = (sum_over_processes(pool, proc.cpu_seconds) - before) / (mw.clock() - start)
  measure.check(pool:map(identity, inputs), inputs)
  measure.check(pool:stats().workers_lost, 0)
  return 100 * share
end

---@param pool table
---@return number seconds
local function recovery_seconds(pool)
  local file_of_note <close> = temporary_file()
  local note = file_of_note.path
  local future = pool:submit(function()
    if mw.current().attempt > 1 then return mw.clock() end
    assert(assert(io.open(note, "w")):write(mw.current().pid)):close()
    while true do identity() end
  end)
  local pid
  repeat
    if future:wait(0.001) then error(future:error() or "the task ended before the kill") end
    local file <close> = assert(io.open(note))
    pid = file:read("n")
  until pid
  -- Starting the shell, a millisecond or so, counts against mwlua.
  local killed = mw.clock()
  assert(os.execute(("kill -KILL %d"):format(pid)))
  local seconds = future:get(30) - killed
  assert(seconds > 0, "the task ran again before the kill")
  assert(pool:wait_for(2, 30), "the worker was not replaced")
  return seconds
end

function measurements.recovery(kills)
  local pool <close>, times = ready_pool(), {}
  recovery_seconds(pool)
  for i = 1, kills do times[i] = recovery_seconds(pool) end
  measure.check(pool:stats().workers_lost, kills + 1)
  return measure.median(times) * 1e3
end

function measurements.command(count)
  local pool <close> = ready_pool()
  return count / measure.seconds(mw.clock, count, function()
    local futures, succeeded = {}, 0
    for i = 1, count do futures[i] = pool:exec { "true" } end
    for i = 1, count do succeeded = succeeded + (futures[i]:get().exit_code == 0 and 1 or 0) end
    return succeeded
  end)
end

measure.main(measurements)

-- luv's side: libuv's thread pool, which UV_THREADPOOL_SIZE=2 limits to two threads.
package.path = (arg[0]:match("^.*/") or "./") .. "../?.lua;" .. package.path

local uv = require "luv"
local measure = require "measure"
local proc = require "proc"
local workload = require "workload"

local measurements = {}

local function clock() return uv.hrtime() / 1e9 end

local function identity(value) return value end

---@param task function
---@return fun(inputs: any[]): any[] run gives the results in the order that they finish
local function runner(task)
  local results, count
  local work = uv.new_work(task, function(result)
    count = count + 1
    results[count] = result
  end)
  return function(inputs)
    results, count = {}, 0
    for i = 1, #inputs do work:queue(inputs[i]) end
    uv.run()
    return results
  end
end

function measurements.submit(size)
  local inputs, results = workload.integers(size), nil
  -- Each result is its own index, which puts them in order at no cost to luv.
  local work = uv.new_work(identity, function(i) results[i] = i end)
  return size / measure.seconds(clock, inputs, function()
    results = {}
    for i = 1, size do work:queue(inputs[i]) end
    uv.run()
    return results
  end) / 1e3
end

function measurements.round_trip(size)
  local work, sum
  -- Queueing from the callback spares luv leaving and entering its loop.
  work = uv.new_work(identity, function(i)
    sum = sum + i
    if i < size then work:queue(i + 1) end
  end)
  return measure.seconds(clock, size * (size + 1) // 2, function()
    sum = 0
    work:queue(1)
    uv.run()
    return sum
  end) / size * 1e6
end

function measurements.submit_efficiency(size)
  local busy = workload.busy(size)
  -- luv turns integers into floats, and a loop over floats would not be the calibrated work.
  local run = runner(function(steps)
    local root = 0.0
    for i = 1, math.tointeger(steps) do root = (root + i) ^ 0.5 end
    return root
  end)
  local function work() return run(busy.inputs) end
  return measure.efficiency(clock, busy, work)
end

function measurements.floats(size)
  -- luv carries no tables, so both ends pack; the task gets a table, as on the other sides.
  local function repack(bytes)
    local count = #bytes // 8
    local format = ("d"):rep(count)
    local floats = { format:unpack(bytes) }
    return format:pack(table.unpack(floats, 1, count))
  end
  local run, floats, format = runner(repack), workload.floats(size), ("d"):rep(size)
  return 8 * size / measure.seconds(clock, floats, function()
    local echoed = { format:unpack(run({ format:pack(table.unpack(floats)) })[1]) }
    echoed[size + 1] = nil -- unpack also returns where it stopped
    return echoed
  end) / 1e6
end

function measurements.string(size)
  local run, inputs = runner(identity), { workload.bytes(size) }
  return size / measure.seconds(clock, inputs, function() return run(inputs) end) / 1e6
end

function measurements.memory(size)
  local sum = 0
  local work = uv.new_work(identity, function(i) sum = sum + i end)
  work:queue(0)
  uv.run()
  collectgarbage()
  local before = proc.resident()
  -- luv cannot have no threads, but it holds each request until the loop runs.
  for i = 1, size do work:queue(i) end
  collectgarbage()
  local bytes = proc.resident() - before
  uv.run()
  measure.check(sum, size * (size + 1) // 2)
  return bytes / size
end

measure.main(measurements)

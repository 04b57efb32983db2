-- The tasks and data that every Lua side uses. sides/python.py builds the same.
local measure = require "measure"

local workload = {}

local TASK_SECONDS = 10e-6

---@generic T
---@param size integer
---@param item fun(index: integer): T
---@return T[]
local function list(size, item)
  local items = {}
  for i = 1, size do items[i] = item(i) end
  return items
end

---@param size integer
---@return integer[]
function workload.integers(size)
  return list(size, function(i) return i end)
end

---@param size integer
---@return number[]
function workload.floats(size)
  return list(size, function(i) return i / 7 end)
end

---@param size integer
---@return string bytes that do not compress
function workload.bytes(size)
  math.randomseed(1)
  return table.concat(list(size // 8, function() return string.pack("i8", math.random(0)) end))
end

---@param size integer
---@return table[] records whose floats survive the 14 digits of lua-cjson
function workload.records(size)
  return list(size, function(i)
    return {
      id = i, name = "item" .. i, score = i + 0.25, active = i % 2 == 0, tags = { "a", "b" },
    }
  end)
end

---@class BusyWork
---@field task fun(steps: integer): number has no upvalues, which luv would not carry
---@field inputs integer[]
---@field results number[]

---Tasks of about 10 us. Each is a fixed amount of work: one that watched the clock would count
---time spent off the CPU as useful. Call this before any pool starts, as `os.clock` adds up all
---of a process's threads.
---
---Each step waits for a power. A loop of additions runs a quarter faster or slower with the state
---of the CPU's branch predictor, so its serial time does not tell its time on a worker.
---@param size integer
---@return BusyWork
function workload.busy(size)
  local function task(steps)
    local root = 0.0
    for i = 1, steps do root = (root + i) ^ 0.5 end
    return root
  end
  local seconds_a_step = measure.median(list(15, function()
    local start = os.clock()
    for _ = 1, 400 do task(250) end
    return (os.clock() - start) / 1e5
  end))
  local steps = math.ceil(TASK_SECONDS / seconds_a_step)
  local result = task(steps)
  return {
    task = task,
    inputs = list(size, function() return steps end),
    results = list(size, function() return result end),
  }
end

return workload

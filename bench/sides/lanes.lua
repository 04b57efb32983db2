-- Lanes' side: two lanes that take tasks from one linda, and answer through it.
package.path = (arg[0]:match("^.*/") or "./") .. "../?.lua;" .. package.path

local lanes = require "lanes"
local measure = require "measure"
local workload = require "workload"

if lanes.configure then lanes = lanes.configure() or lanes end

local measurements = {}

---@return table linda
---@return table closer which ends the lanes
local function start()
  local linda, running = lanes.linda(), {}
  for i = 1, 2 do
    running[i] = lanes.gen("", function()
      while true do
        local _, value = linda:receive("task")
        if not value then return true end
        linda:send("result", value)
      end
    end)()
  end
  return linda, setmetatable({}, {
    __close = function()
      linda:send("task", false, false)
      for _, lane in ipairs(running) do assert(lane:join()) end
    end,
  })
end

function measurements.submit(size)
  local inputs, linda, _ <close> = workload.integers(size), start()
  return size / measure.seconds(lanes.now_secs, inputs, function()
    local results = {}
    for i = 1, size do linda:send("task", inputs[i]) end
    for _ = 1, size do
      local i = select(2, linda:receive("result"))
      results[i] = i
    end
    return results
  end) / 1e3
end

function measurements.round_trip(size)
  local linda, _ <close> = start()
  return measure.seconds(lanes.now_secs, size * (size + 1) // 2, function()
    local sum = 0
    for i = 1, size do
      linda:send("task", i)
      sum = sum + select(2, linda:receive("result"))
    end
    return sum
  end) / size * 1e6
end

measure.main(measurements)

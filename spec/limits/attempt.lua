-- The process of one trial: attempt.lua LIST INDEX SIZE. It leaves its outcome in a file.
package.path = arg[0]:match("^(.*)/spec/limits/") .. "/?.lua;" .. package.path

local mw = require "mw"
local probe = require "spec.support.probe"

local TICKS_A_SECOND = 100

-- Its own and those of the children that it has reaped.
local function cpu_seconds()
  local file <close> = assert(io.open("/proc/self/stat"))
  local fields = {}
  for field in file:read("a"):match(".*%) (.*)"):gmatch("%S+") do fields[#fields + 1] = field end
  return os.clock() + (fields[14] + fields[15]) / TICKS_A_SECOND
end

local function peak(pid) return probe.peak_memory(pid) >> 20 end

local case = require(arg[1])[tonumber(arg[2])]
local pool = case.pool and mw.pool(case.pool)
local worked, thrown = pcall(case.try, math.tointeger(arg[3]), pool)
local worker = 0
if pool then
  assert(pool:submit(math.abs, -7):get() == 7)
  assert(pool:stats().workers_lost == 0, "a worker was lost")
  for _, each in ipairs(pool:workers()) do
    if each.state == "idle" then worker = math.max(worker, peak(each.pid)) end
  end
  pool:close()
end

local outcome <close> = assert(io.open(".outcome", "w"))
local refusal = not worked and tostring(thrown):sub(1, 2000) or nil
assert(outcome:write(("return { refusal = %q, seconds = %q, master = %d, worker = %d }")
  :format(refusal, cpu_seconds(), peak("self"), worker)))

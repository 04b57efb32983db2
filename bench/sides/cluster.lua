-- mwlua with remote workers. Each is an `mw worker` with one slot and a connection of its own, over
-- loopback, so the master shares this machine with two processes for each.
local folder = arg[0]:match("^(.*/)sides/") or "./"
package.path = folder .. "?.lua;" .. package.path

local measure = require "measure"
local mw = require "mw"
local proc = require "proc"
local shell = require "shell"
local workload = require "workload"

local WAVE = 50 -- workers that are started together

local function same(value) return value end

---Runs the measurement on a pool of that many workers, which leave when it closes.
---@param measurement fun(pool: mw.Pool, count: integer, empty_size: integer): number
---@return fun(count: integer): number
local function on_workers(measurement)
  return function(count)
    local key = os.tmpname()
    os.remove(key)
    local pool <close> = mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", key_file = key }
    local _ <close> = setmetatable({}, { __close = function() os.remove(key) end })
    local worker = shell.quote { "nice", "-n", "19", "mw", "worker", pool.address,
      "--slots", "1", "--linger", "30", "--key-file", key } .. " 2>/dev/null & "
    local empty_size, waves = proc.resident(), {}
    for started = 0, count - 1, WAVE do
      local more = math.min(WAVE, count - started)
      waves[#waves + 1] = assert(io.popen(worker:rep(more)))
      assert(pool:wait_for(started + more, 60), "the workers did not all join")
    end
    local figure = measurement(pool, count, empty_size)
    local stats = pool:stats()
    assert(stats.workers == count and stats.workers_lost == 0, "workers were lost")
    pool:close()
    -- The next measurement must not share the machine with workers that are leaving.
    for _, wave in ipairs(waves) do
      wave:read("a")
      wave:close()
    end
    return figure
  end
end

local measurements = {}

measurements.crowd_submit = on_workers(function(pool)
  local inputs = workload.integers(100000)
  return #inputs / 1e3 / measure.seconds(mw.clock, inputs, function()
    local results = {}
    for i in ipairs(inputs) do results[i] = pool:submit(same, i) end
    for i, future in ipairs(results) do results[i] = future:get() end
    return results
  end)
end)

measurements.crowd_map = on_workers(function(pool)
  local inputs = workload.integers(1000000)
  return #inputs / 1e6 / measure.seconds(mw.clock, inputs, function()
    return pool:map(same, inputs)
  end)
end)

measurements.crowd_efficiency = on_workers(function(pool, count)
  local each, pause = 5, 0.5
  local inputs = workload.integers(each * count)
  local function nap(value)
    mw.sleep(pause)
    return value
  end
  return 100 * each * pause / measure.seconds(mw.clock, inputs, function()
    return pool:map(nap, inputs)
  end)
end)

measurements.crowd_memory = on_workers(function(pool, count, empty_size)
  local inputs = workload.integers(10 * count)
  measure.check(pool:map(same, inputs), inputs)
  collectgarbage()
  return (proc.resident() - empty_size) / count / 1e3
end)

measurements.crowd_idle = on_workers(function()
  local pid, seconds = proc.own_pid(), 3
  mw.sleep(1)
  local before = proc.cpu_seconds(pid)
  mw.sleep(seconds)
  return 100 * (proc.cpu_seconds(pid) - before) / seconds
end)

measure.main(measurements)

-- usage: lua5.4 bench/tree.lua costs|scale
-- `costs` measures what a frame and a worker cost a real master, for csrc/simulation/costs.c.
-- `scale` simulates how well one master keeps ever more workers busy, with managers and without.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local mw = require "mw"
local proc = require "proc"
local shell = require "shell"
local simulate = require "mw.simulate"

---@param command string[] of `mw`, which is started `count` times
---@param measure fun(pool: mw.Pool): number
local function on_pool(command, count, slots, measure)
  local key = os.tmpname()
  os.remove(key)
  local pool <close> = mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", key_file = key }
  local line = shell.quote {
    "nice", "-n", "19", "mw", command[1], pool.address, "--slots", tostring(slots),
    "--key-file", key, table.unpack(command, 2),
  } .. " 2>/dev/null & "
  local others <close> = assert(io.popen(line:rep(count)))
  assert(pool:wait_for(count * slots, 120), "the workers did not all join")
  local figure = measure(pool)
  pool:close()
  others:read("a")
  os.remove(key)
  return figure
end

local function cost_of_frame(pool)
  local function frames() return pool:stats().messages_sent + pool:stats().messages_received end
  local naps, pid = {}, proc.own_pid()
  for i = 1, 8000 do naps[i] = 0.004 end
  local seconds, count = proc.cpu_seconds(pid), frames()
  pool:map(mw.sleep, naps)
  return (proc.cpu_seconds(pid) - seconds) / (frames() - count)
end

---The records of a large pool do not fit in the processor's cache, so each turn begins without it.
local function cost_of_turn(pool)
  local ballast, times = ("x"):rep(256 << 20), {}
  for i = 1, 101 do
    ballast:find("y", 1, true)
    local began = mw.clock()
    pool._engine:turn()
    times[i] = mw.clock() - began
  end
  table.sort(times)
  return times[51]
end

local function costs()
  local MANAGER, MANY = { "manager", "--listen", "tcp://127.0.0.1:0" }, 512
  print(("a frame: %.1f us"):format(1e6 * on_pool({ "worker" }, 16, 1, cost_of_frame)))
  local few, many = on_pool(MANAGER, 1, 1, cost_of_turn), on_pool(MANAGER, 1, MANY, cost_of_turn)
  print(("a look at a worker: %.0f ns"):format(1e9 * (many - few) / (MANY - 1)))
end

local WORKERS, SECONDS = { 100, 1000, 10000, 100000 }, { 0.01, 0.1, 1, 10, 100 }
-- Enough tasks for a run of this length, so that its start counts for little; and the limits.
local RUN, LEAST_EACH, MOST_TASKS = 30, 20, 4000000
local LAYOUTS = {
  { "8 to a station", function() return nil end },
  { "and a manager for 250", function(workers) return math.max(workers // 250, 1) end },
}

local function scale()
  for _, layout in ipairs(LAYOUTS) do
    print(("%-26s"):format(layout[1]) .. ("%8g s"):rep(#SECONDS):format(table.unpack(SECONDS)))
    for _, workers in ipairs(WORKERS) do
      io.write(("%26d"):format(workers))
      for _, seconds in ipairs(SECONDS) do
        local each = math.min(math.max(RUN // seconds, LEAST_EACH), MOST_TASKS // workers)
        local found = simulate({ tasks = each * workers, seconds = seconds },
          { workers = workers, slots = 8, managers = layout[2](workers), latency = 0.00025 })
        io.write(("%9.0f%%"):format(100 * found.utilization)):flush()
      end
      print()
    end
  end
end

local action = ({ costs = costs, scale = scale })[arg[1]]
if not action then error("usage: tree.lua costs|scale", 0) end
action()

-- MW_SPEC_KILLS sets the number of blows, and MW_SPEC_SEED their kinds and moments.
local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"

local BLOWS = tonumber(os.getenv("MW_SPEC_KILLS")) or 9
local SEED = tonumber(os.getenv("MW_SPEC_SEED")) or 1

-- The last item waits, so that the run outlasts the blows.
local SCRIPT = [[
  local count = %d
  local best, sum = pool:bound { min = math.huge }, 0
  for _, square in ipairs(pool:with { max_crashes = math.huge }:map(function(n)
    probe.mark("ran")
    if n == count then probe.await_mark("calm") end
    mw.sleep(0.001)
    best:offer(math.abs(n - count // 2), n)
    return n * n
  end, probe.range(count))) do sum = sum + square end
  print(sum, best:best())]]

describe("a run whose master, stations and workers are killed at random", function()
  it(("ends with the exact answer (seed %d)"):format(SEED), function()
    kit.run_each({ "IPv4", "files" }, function()
      math.randomseed(SEED)
      local count, home = 200 * BLOWS, os.getenv("TMPDIR")
      local function start_master()
        return cluster.start_master(SCRIPT:format(count),
          { "--checkpoint", kit.path("run.mw"), "--lost-after", 0.5 })
      end
      local master, stations = start_master(), {}
      local function start_station(i)
        stations[i] = cluster.start_station(master.address, { "--slots", 2, "--linger", 3 })
      end
      for i = 1, 2 do start_station(i) end
      for _ = 1, BLOWS do
        local goal = math.min(#probe.marks("ran") + math.random(100), count)
        await("progress", function() return #probe.marks("ran") >= goal end)
        local blow, i = math.random(4), math.random(2)
        if blow == 1 then
          master:kill("sigkill")
          master = master:finish() and start_master()
        elseif blow == 2 then
          local last = table.remove(probe.marks("ran"))
          for _, pid in ipairs(probe.processes_in(home)) do
            if pid == last then uv.kill(pid, "sigkill") end
          end
        else
          stations[i]:kill(blow == 3 and "sigkill" or "sigterm")
          start_station(i)
        end
      end
      probe.mark("calm")
      local sum = count * (count + 1) * (2 * count + 1) // 6
      assert.equal(("%d\t0\t%d\n"):format(sum, count // 2), kit.expect(0, master).stdout)
      for _, station in ipairs(stations) do station:kill("sigterm") end
      await("the others to end", function() return #probe.processes_in(home) == 1 end)
      -- A station that is killed while it has no worker has nobody to remove its folder.
      for _, name in ipairs(probe.pool_folders_in(home)) do
        assert(os.rename(kit.path(name), kit.path("left-" .. name)))
      end
    end)
  end)
end)

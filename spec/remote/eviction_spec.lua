local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("a station with a walltime", function()
  it("starts no task that is known not to fit, and leaves", function()
    local run = kit.run(function()
      local site <close> = cluster.open()
      site:add({}, { env = { PLACE = "lasting" } })
      local function task(n)
        probe.mark("began", n)
        if n == 1 then mw.sleep(2) end
        if n == 2 then probe.await_mark("left") end
        return os.getenv("PLACE")
      end
      local futures = {}
      for n = 1, 3 do futures[n] = site.pool:submit(task, n) end
      futures[1]:get()
      probe.await_mark("began", 2)
      local brief = site:add({ "--walltime", 2 }, { env = { PLACE = "brief" } })
      assert.not_matches("walltime", kit.expect(0, brief).stderr)
      assert.same({ 1, 2 }, probe.marks("began"))

      site:add({ "--walltime", "1h" }, { env = { PLACE = "ample" } })
      assert.equal("ample", futures[3]:get())
      probe.mark("left")
      assert.same({ "lasting", 0 }, { futures[2]:get(), site.pool:stats().requeued })
    end)
    assert.equal("", run.stderr)
  end)

  it("tries one all the same when others keep coming and going, since it may be short", function()
    kit.run(function()
      local site <close> = cluster.open()
      local first = site:add()
      site.pool:submit(mw.sleep, 3):get()
      first:kill("sigterm")
      kit.expect(0, first)
      local future = site.pool:submit(mw.sleep, 0)
      for _ = 1, 2 do kit.expect(0, site:add { "--walltime", 3 }) end
      assert.equal("waiting", future:state())
      site:add { "--walltime", 3 }
      future:get()
    end)
  end)

  it("counts against a task that outlasts one whole life after another", function()
    kit.run(function()
      local site <close> = cluster.open()
      local future = site.pool:with { max_crashes = 1 }:submit(probe.sleep_in_shell)
      kit.expect(0, site:add { "--walltime", 2.5 })
      assert.equal("waiting", future:state())
      kit.expect(0, site:add { "--walltime", 2.5 })
      assert.is_true(future:wait())
      assert.matches("outlasting the walltime", future:error().message)
    end)
  end)
end)

describe("a running task is charged no retry and no crash", function()
  it("when the walltime ends, or a signal comes to the station or to its whole job", function()
    local runs = kit.run_each({ "walltime", "sigterm", "sigint", "sighup", "job" }, function()
      local site <close> = cluster.open()
      local future = site.pool:with { retries = 0, max_crashes = 1 }:submit(function()
        probe.mark("began")
        if #probe.marks("began") == 1 then probe.sleep_in_shell() end
        return "again"
      end)
      local station = site:add(kit.variant == "walltime" and { "--walltime", 2.5 })
      local job = probe.await_mark("job")
      if kit.variant == "job" then
        probe.freeze(station.pid)
        probe.kill(probe.await_mark("began"), "sigterm")
        probe.await_end(probe.await_mark("began"))
        station:kill("sigterm")
        probe.thaw(station.pid)
      elseif kit.variant ~= "walltime" then
        station:kill(kit.variant)
      end
      kit.expect(0, station)
      assert.equal(kit.variant == "walltime", station.stderr:find("walltime is nearly over") ~= nil)
      probe.await_end(job)
      assert.same({}, site.pool:workers())
      site:add()
      assert.equal("again", future:get())
      local stats = site.pool:stats()
      assert.same({ 1, 0, 0 }, { stats.requeued, stats.retried, stats.workers_lost })
    end)
    for _, run in ipairs(runs) do assert.equal("", run.stderr) end
  end)
end)

describe("a station", function()
  it("serves on after the USR1 with which a batch system warns of a suspension", function()
    kit.run(function()
      local site <close> = cluster.open()
      site:add():kill("sigusr1")
      assert.equal(7, site.pool:submit(math.abs, -7):get())
    end)
  end)
end)

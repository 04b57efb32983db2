local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("a remote worker that is frozen and later thawed", function()
  it("has its work reassigned, delivers nothing twice, and serves again", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open { lost_after = 1 }
      local pool, deliveries = site.pool, 0
      site:add()
      local future = pool:submit(function()
        probe.mark("began")
        return probe.await_mark("frozen") and mw.current().worker
      end):on_done(function() deliveries = deliveries + 1 end)
      probe.freeze(probe.await_mark("began"))
      probe.mark("frozen")
      local frozen = pool:workers()[1]
      assert.equal(2, future:get())
      assert.equal("lost", frozen.state)

      probe.thaw(frozen.pid)
      await("it to serve", function()
        return pool:submit(function() return mw.current().worker end):get() == 1
      end)
      await("its stand-in to leave", function() return #pool:workers() == 1 end)
      assert.same({ 1, pool:stats().submitted }, { deliveries, pool:stats().done })
    end, "worker 1 [^\n]* for 1 s; its tasks are reassigned\n.*is back")
  end)
end)

describe("a station that is frozen and later thawed", function()
  it("has its work reassigned, delivers nothing twice, and serves again in its groups", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open { lost_after = 1 }
      local pool, deliveries = site.pool, 0
      local station = site:add { "--group", "thawed" }
      site:await_workers(1)
      local future = pool:submit(function()
        probe.mark("began")
        return probe.await_mark("frozen") and mw.current().worker
      end):on_done(function() deliveries = deliveries + 1 end)
      local pid = probe.await_mark("began")
      probe.freeze(station.pid)
      probe.mark("frozen")
      site:add()
      assert.equal(2, future:get())

      probe.thaw(station.pid)
      local view = pool:with { groups = "thawed" }
      assert.equal(pid, view:submit(function() return mw.current().pid end):get())
      assert.same({ 1, 2, 1 }, { deliveries, pool:stats().done, pool:stats().workers_lost })
    end, "its tasks are reassigned\n.*is back")
  end)

  it("joins anew if its master has forgotten it", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open { lost_after = 0.5 }
      local station = site:add { "--linger", 1 }
      local old = site:await_workers(1)[1]
      probe.freeze(station.pid)
      await("it to be forgotten", function() return old.state == "gone" end)
      probe.thaw(station.pid)
      kit.await_message(station, "joined the master anew")
      probe.await_end(old.pid)
      assert.equal(7, site.pool:submit(math.abs, -7):get())
    end)
  end)
end)

describe("on_suspend = 'wait'", function()
  it("keeps the tasks of a frozen station and of a frozen slot", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open { lost_after = 0.3, on_suspend = "wait" }
      local stations, futures = {}, {}
      for i = 1, 2 do
        stations[i] = site:add()
        futures[i] = site.pool:submit(function()
          probe.mark("began")
          return probe.await_mark("thawed") and mw.current().pid
        end)
        probe.await_mark("began", i)
      end
      local pids, workers = probe.marks("began"), site.pool:workers()
      for _, pid in ipairs { stations[1].pid, pids[2] } do probe.freeze(pid) end
      site:add()
      await("their suspension", function()
        return workers[1].state == "suspended" and workers[2].state == "suspended"
      end)
      assert.equal(7, site.pool:submit(math.abs, -7):get())
      for _, pid in ipairs { stations[1].pid, pids[2] } do probe.thaw(pid) end
      probe.mark("thawed")
      assert.same(pids, { futures[1]:get(), futures[2]:get() })
      assert.same({ 2, 0 }, { #probe.marks("began"), site.pool:stats().workers_lost })
    end, "its tasks wait for it")
  end)
end)

describe("no healthy remote worker is dropped", function()
  it("when its master is frozen and thawed", function()
    kit.run_each(cluster.LINKS, function()
      local master = cluster.start_master([[
        pool:map(function() probe.mark("began") probe.await_mark("thawed") end, { 1, 2 })
        print(pool:stats().workers_lost)]], { "--lost-after", 1 })
      local station = cluster.start_station(master.address, { "--slots", 2 })
      probe.await_mark("began", 2)
      probe.freeze(master.pid)
      kit.await_message(station, "the master does not answer")
      mw.sleep(1)
      probe.thaw(master.pid)
      kit.await_message(station, "the master is back")
      probe.mark("thawed")
      assert.equal("0\n", kit.expect(0, master).stdout)
      assert.same({ "", 2 }, { master.stderr, #probe.marks("began") })
      kit.expect(0, station)
    end)
  end)

  it("during a C call that outlasts lost_after", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open { lost_after = 1 }
      site:add { "--slots", 2 }
      site.pool:submit(function()
        probe.mark("began")
        require("hazard").block(1.6)
      end):get()
      assert.equal(1, #probe.marks("began"))
    end, "^$")
  end)
end)

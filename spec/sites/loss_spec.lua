local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local tree = require "spec.sites.tree"

describe("the work of a site", function()
  it("moves elsewhere when its manager or a station is killed, frozen or evicted", function()
    local fates = {
      "manager sigkill", "manager sigterm", "station sigkill", "station sigstop", "manager sigstop",
    }
    kit.run_each(fates, function()
      local who, signal = kit.variant:match("(%l+) (%l+)")
      local all <close> = cluster.open { lost_after = 2 }
      local doomed = { manager = tree.start_manager(all.pool.address, "doomed") }
      doomed.station = cluster.start_station(doomed.manager.address, { "--linger", 1 })
      local _ <close> = doomed.manager
      local _ <close> = doomed.station
      all:await_workers(1)
      local future = all.pool:submit(function()
        if mw.current().site == "safe" then return "done" end
        probe.mark("began")
        probe.await_mark("never")
      end)
      local worker = probe.await_mark("began")
      doomed[who]:kill(signal)
      tree.add_manager(all, "safe", { "--slots", 1 })
      assert.equal("done", future:get())
      doomed.station:kill("sigkill")
      probe.await_end(worker)
    end)
  end)

  it("goes on when a frozen station or manager returns", function()
    kit.run_each({ "station", "manager" }, function()
      local all <close> = cluster.open { lost_after = 1 }
      local parts = { manager = tree.add_manager(all, "a") }
      parts.station = tree.add_station(all, parts.manager)
      local worker = all:await_workers(1)[1]
      probe.freeze(parts[kit.variant].pid)
      await("its loss", function() return worker.state == "lost" end)
      probe.thaw(parts[kit.variant].pid)
      assert.equal(4, all.pool:submit(math.abs, -4):get())
    end)
  end)

  it("is charged with a crash, and its worker is replaced", function()
    kit.run(function()
      local all <close> = cluster.open()
      tree.add_station(all, tree.add_manager(all, "a"))
      local results, failures = all.pool:with { max_crashes = 1, keep_going = true }
        :map(function(n) return n == 30 and os.exit(3) or n end, probe.range(50))
      assert.same({ 30, "crash", 50 }, { next(failures), failures[30].kind, results[50] })
      assert.is_nil(next(failures, 30))
    end)
  end)

  it("is kept for a master that is killed and restarted, though the manager had it", function()
    kit.run(function()
      local source = [[
        local sum = 0
        for _, n in ipairs(pool:map(function(n)
          probe.mark("began")
          probe.await_mark("go")
          probe.mark("item", n)
          return n
        end, { 1, 2 })) do sum = sum + n end
        print(sum, pool:stats().reused)]]
      local flags = { "--checkpoint", kit.path("run.mw"), "--lost-after", 2 }
      local master = cluster.start_master(source, flags)
      local upper <close> = tree.start_manager(master.address, "a")
      local lower <close> = tree.start_manager(upper.address, "b")
      local station <close> = cluster.start_station(lower.address, { "--slots", 2 })
      probe.await_mark("began", 2)
      master:kill("sigkill")
      master:finish()
      probe.mark("go")
      probe.await_mark("item", 2)
      kit.await_message(upper, "the master does not answer")
      assert.equal("3\t2\n", kit.expect(0, cluster.start_master(source, flags)).stdout)
      assert.same({ 1, 2 }, kit.sorted_marks("item"))
      for _, each in ipairs { upper, lower, station } do kit.expect(0, each) end
    end)
  end)

  it("ends with its manager's lingering, when the master stays dead", function()
    kit.run(function()
      local master = cluster.start_master("pool:wait_for(1) print 'up' io.flush() io.read()",
        { "--lost-after", 2 })
      local manager <close> = tree.start_manager(master.address, "a", { "--linger", 0.1 })
      local station <close> = cluster.start_station(manager.address, { "--linger", 1000 })
      master:await_output("up")
      master:kill("sigkill")
      assert.matches("the master has not come back", kit.expect(0, manager).stderr)
      kit.expect(0, station)
    end)
  end)
end)

local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("remote workers", function()
  it("join and leave in the middle of a run, and each item counts once", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      local leaver, seen = site:add { "--slots", 2 }, {}
      local function square(n)
        if n > 1000 then probe.await_mark("joined") end
        if n > 2000 then probe.await_mark("left") end
        return n * n
      end
      local count = 0
      for n, value in site.pool:with { ordered = false }:imap(square, probe.range(3000)) do
        assert(value == n * n and not seen[n])
        seen[n], count = true, count + 1
        if count == 1 then
          site:add { "--slots", 2 }
          probe.mark("joined")
        elseif count == 500 then
          leaver:kill("sigterm")
          kit.expect(0, leaver)
          probe.mark("left")
        end
      end
      local stats = site.pool:stats()
      assert.same({ 3000, 3000, 0 }, { count, stats.done, stats.workers_lost })
      assert.equal(2, #site:await_workers(2))
    end, "^$")
  end)

  it("serve beside local ones", function()
    kit.run(function()
      local site <close> = cluster.open { workers = 1 }
      site:add()
      local ids = site.pool:map(function()
        probe.mark("began")
        return probe.await_mark("began", 2) and mw.current().worker
      end, { 1, 2 })
      local workers = site.pool:workers()
      table.sort(ids)
      assert.same({ workers[1].id, workers[2].id }, ids)
      assert.same({ false, true }, { workers[1].remote, workers[2].remote })
      site.pool:resize(0)
      assert.is_true(site:await_workers(1)[1].remote)
    end)
  end)

  it("may start before their master", function()
    kit.run(function()
      local address = "files://" .. kit.path("link")
      local station = cluster.start_station(address)
      await("it to look", function() return probe.status(station.pid, "State") == "S" end)
      local site <close> = cluster.open { listen = address }
      assert.equal(7, site.pool:submit(math.abs, -7):get())
      site.pool:close()
      kit.expect(0, station)
    end)
  end)

  it("are dismissed with status 0 as the pool closes, idle or busy, and leave nothing", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      local busy = site:add()
      site.pool:submit(probe.sleep_in_shell)
      local job, idle = probe.await_mark("job"), site:add()
      assert.equal(1, site.pool:close())
      for _, station in ipairs { busy, idle } do
        assert.matches("^mw: serving [^\n]* with 1 slot\n$", kit.expect(0, station).stderr)
      end
      probe.await_end(job)
      assert.is_nil(io.open(kit.path("link")))
    end)
  end)

  it("are dismissed when their master's script calls os.exit", function()
    kit.run(function()
      local master = cluster.start_master("pool:wait_for(1) os.exit(true)")
      local station = cluster.start_station(master.address, { "--linger", "1h" })
      kit.expect(0, master)
      kit.expect(0, station)
    end)
  end)
end)

describe("wait_for on a pool that listens", function()
  it("times out without workers, and returns when enough have come", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      assert.is_false(site.pool:wait_for(1, 0.05))
      site:add { "--slots", 2 }
      assert.is_true(site.pool:wait_for(2))
      assert.is_false(site.pool:wait_for(3, 0.05))
      site:add()
      assert.is_true(site.pool:wait_for(3))
    end)
  end)
end)

describe("a listening pool with tasks and no workers", function()
  it("says how to start one, and that command works", function()
    kit.run(function()
      local master = cluster.start_master("print(pool:submit(math.abs, -7):get())")
      local line = kit.await_message(master, "start one with: mw worker (.-)\n")
      kit.expect(0, kit.start_mw { "worker", line:match("^(%S+) (%S+) (%S+)$") })
      assert.equal("7\n", kit.expect(0, master).stdout)
    end)
  end)
end)

local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"
local mw = require "mw"
local probe = require "spec.support.probe"
local tree = require "spec.sites.tree"

local on_hosts = lan.where_possible(it, pending)

describe("a manager", function()
  it("serves with its own workers, its stations and further managers, and all leave", function()
    cluster.on_each_link(function()
      local all <close> = cluster.open { init = function() return mw.current().site end }
      local east = tree.add_manager(all, "east", { "--slots", 1 })
      tree.add_station(all, east, { "--group", "gpu" })
      tree.add_station(all, tree.add_manager(all, "far", {}, east.address), { "--slots", 2 })
      assert.is_true(all.pool:wait_for(4, 60))
      assert.equal("east east far far", tree.sites(all.pool:workers()))
      local places = all.pool:map(function(n)
        if n <= 4 then probe.mark("here") end
        probe.await_mark("here", 4)
        return mw.current().data
      end, probe.range(4))
      table.sort(places)
      assert.same({ "east", "east", "far", "far" }, places)
      local function site() return mw.current().site end
      assert.equal("east", all.pool:with { groups = { "gpu" } }:submit(site):get())
      assert.same(probe.range(20000), all.pool:map(math.abs, probe.range(20000)))
      local large = kit.noise(3 << 20)
      assert.is_true(large == all.pool:submit(tostring, large):get())
    end)
  end)

  it("ends a task whose timeout is shorter than the time between its reports", function()
    kit.run(function()
      local all <close> = cluster.open()
      tree.add_manager(all, "east", { "--slots", 1 })
      assert.equal(1, all.pool:submit(math.abs, -1):get())
      local endless = all.pool:with { timeout = 0.01 }:submit(function() repeat until false end)
      endless:wait()
      assert.equal("timeout", endless:error().kind)
    end)
  end)

  it("relays bounds, groups' values and prints between sites", function()
    local run = kit.run(function()
      local all <close> = cluster.open()
      for _, site in ipairs { "a", "b" } do tree.add_station(all, tree.add_manager(all, site)) end
      for _, worker in ipairs(all:await_workers(2)) do
        worker:join(worker.site, worker.site .. "!")
      end
      local bound = all.pool:bound { min = 10 }
      local waiter = all.pool:with { groups = { "a" } }:submit(function()
        await("the other's offer", function() return bound:get() < 10 end)
        print("seen", select(2, bound:best()))
      end)
      all.pool:with { groups = { "b" } }
        :submit(function() bound:offer(3, mw.current().groups.b) end)
      waiter:get()
    end)
    assert.equal("seen\tb!\n", run.stdout)
  end)

  it("brings a task no older bound than the one it was submitted under #plain", function()
    kit.run(function()
      local all <close> = cluster.open()
      -- So many that most turns fall between two rounds.
      tree.add_station(all, tree.add_manager(all, "a"), { "--slots", 48 })
      all:await_workers(48)
      local bound = all.pool:bound { max = 0 }
      for value = 1, 200 do
        bound:offer(value)
        assert.equal(value, all.pool:submit(function() return bound:get() end):get())
      end
    end)
  end)

  it("passes on the reports of many workers in few messages", function()
    kit.run(function()
      local all <close> = cluster.open()
      local manager = tree.add_manager(all, "a")
      for _ = 1, 2 do tree.add_station(all, manager) end
      all:await_workers(2)
      local before, began = all.pool:stats().messages_received, mw.clock()
      all.pool:map(function() mw.sleep(0.001) end, probe.range(2000))
      local messages = all.pool:stats().messages_received - before
      -- Unmanaged, each worker would report every 6 ms.
      assert.is_true(messages > 0 and messages < 60 + 100 * (mw.clock() - began), messages)
    end)
  end)

  on_hosts("finds its master by name, and is found by its site's", function()
    lan.run(function()
      local head, gate, node = lan.host("head"), lan.host("gate"), lan.host("node")
      local station = node:mw { "worker", "--slots", 1, "--name", "east" }
      local manager =
        gate:mw { "manager", "--slots", 0, "--name", "job", "--site", "east", "--announce" }
      local master = head:master([[
        print(mw.submit(function() return mw.current().site, mw.current().host end):get())
      ]], { "--listen", "tcp://*:0", "--name", "job", "--announce" })
      assert.equal("east\tnode\n", kit.expect(0, master).stdout)
      kit.expect(0, manager)
      kit.expect(0, station)
    end)
  end)

  it("admits nobody with another key", function()
    kit.run(function()
      local all <close> = cluster.open()
      local manager = tree.add_manager(all, "a")
      local stranger = cluster.start_station(manager.address, { "--key-file", kit.key("other") })
      assert.matches("has another key", kit.expect(1, stranger).stderr)
      kit.await_message(manager, "refused a worker: it has another key")
      assert.same({}, all.pool:workers())
    end)
  end)

  it("refuses wrong flags by name", function()
    kit.run(function()
      local function refusal(...)
        local words = { "manager", cluster.dead_address(), "--key-file", kit.key(), ... }
        return kit.expect(2, kit.start_mw(words)).stderr
      end
      assert.matches("bad %-%-listen", refusal("--listen", "here"))
      assert.matches("bad %-%-cache", refusal("--cache", "much"))
      assert.matches("%-%-announce needs %-%-site", refusal("--announce"))
      assert.matches("%-%-queue needs %-%-launch", refusal("--queue", "q"))
      assert.matches("%-%-launch ssh needs %-%-hosts", refusal("--launch", "ssh"))
      assert.matches("%-%-job%-slots %(", refusal("--launch", "slurm", "--job-slots", "x"))
    end)
  end)
end)

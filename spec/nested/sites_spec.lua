local cluster = require "spec.remote.cluster"
local kit = require "spec.nested.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local remote = require "spec.remote.kit"
local tree = require "spec.sites.tree"
local uv = require "spec.support.uv"

describe("on several sites,", function()
  it("an idle worker takes children from its own site first, and then from afar", function()
    remote.run(function()
      local sites <close> = cluster.open()
      sites:add { "--site", "east", "--slots", 2 }
      sites:add { "--site", "west" }
      local pool, workers = sites.pool, sites:await_workers(3)
      -- The second worker of the east falls idle while the other two have children.
      local function play()
        local here = mw.current()
        probe.mark("playing")
        probe.await_mark("playing", 3)
        if here.worker == workers[2] then
          probe.await_mark("offered", 2)
          return
        end
        local function child()
          probe.mark("taken", here.site == mw.current().site and 1 or 2)
        end
        for _ = 1, here.site == "west" and 8 or 1 do mw.submit(child) end
        uv.sleep(300) -- for the offer to reach the master, of which a task cannot learn
        probe.mark("offered")
        probe.await_mark("taken", 9)
      end
      for i, worker in ipairs(workers) do workers[i] = worker.id end
      local futures = { pool:submit(play), pool:submit(play), pool:submit(play) }
      for _, future in ipairs(futures) do remote.get(future) end
      assert.same({ 1, 2, 2, 2, 2, 2, 2, 2, 2 }, probe.marks("taken"))
    end)
  end)

  it("children and calls pass through managers, with the modules that they need", function()
    remote.run(function()
      local all <close> = cluster.open()
      tree.add_manager(all, "east", { "--slots", 1 })
      tree.add_station(all, tree.add_manager(all, "west"))
      all:await_workers(2)
      local tally = all.pool:actor(require("spec.actor.kit").counter)
      local large = all.pool:share(remote.noise(1 << 16))
      local function leaf() return tally:add(#large:get()):get(), mw.current().site end
      local near, _, far = remote.get(all.pool:submit(function()
        return select(2, leaf()), kit.elsewhere(nil, leaf):get()
      end))
      assert.not_equal(near, far)
      assert.equal(2 << 16, remote.get(tally:add(0)))
    end)
  end)

  it("a child survives the loss of its site, and actors are reached across them", function()
    remote.run(function()
      local sites <close> = cluster.open { workers = 1 }
      local pool = sites.pool
      pool:workers()[1]:join("home")
      local far = sites:add { "--site", "far", "--slots", 2, "--group", "far" }
      sites:await_workers(3)
      local tally = pool:with { groups = "far" }:actor(function()
        return { site = function() return mw.current().site end }
      end)
      assert.equal("far", remote.get(pool:with { groups = "home" }:submit(function()
        return tally:site():get()
      end)))
      do local _ <close> = tally end
      local future = pool:submit(function()
        return kit.elsewhere(nil, function()
          if mw.current().site == "far" then probe.mark("far") kit.for_ever() end
          return mw.current().site
        end):get()
      end)
      probe.await_mark("far")
      far:kill("sigterm")
      far:kill("sigterm")
      far:finish()
      assert.equal("local", remote.get(future))
    end)
  end)
end)

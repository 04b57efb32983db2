local cluster = require "spec.remote.cluster"
local kit = require "spec.nested.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local remote = require "spec.remote.kit"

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
        mw.sleep(0.3) -- for the offer to reach the master, of which a task cannot learn
        probe.mark("offered")
        probe.await_mark("taken", 9)
      end
      for i, worker in ipairs(workers) do workers[i] = worker.id end
      local futures = { pool:submit(play), pool:submit(play), pool:submit(play) }
      for _, future in ipairs(futures) do remote.get(future) end
      assert.same({ 1, 2, 2, 2, 2, 2, 2, 2, 2 }, probe.marks("taken"))
    end)
  end)

  it("a recursion survives the loss of a site, and actors are reached across them", function()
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

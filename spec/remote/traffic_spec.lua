local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local wire = require "spec.remote.wire"

-- A worker's command. All but the first start when they are told to.
local SECOND_IS_LATE = [[
  local is_first = require("luv").fs_mkdir(os.getenv("TMPDIR") .. "/first", 448)
  if not is_first then require("spec.support.probe").await_mark("crossing") end
  require "mw.boot"]]

describe("a shared value", function()
  it("crosses once to each station, for all its slots and their successors", function()
    cluster.on_each_link(function()
      local SIZE = 1 << 20
      local site <close> = cluster.open()
      local noise = kit.noise(SIZE)
      local share = site.pool:share(noise)
      site:add { "--slots", 3 }
      site:add { "--slots", 2 }
      local pieces = site.pool:map(function(n)
        probe.mark("began")
        probe.await_mark("began", 5)
        if n == 9 and mw.current().attempt == 1 then os.exit(1) end
        return share:get():sub(n * 1000, n * 1000 + 9)
      end, probe.range(100))
      for n = 1, 100 do assert.equal(noise:sub(n * 1000, n * 1000 + 9), pieces[n]) end
      site.pool:reload()
      assert.equal(SIZE, site.pool:submit(function() return #share:get() end):get())
      assert.equal(2, site.pool:stats().bytes_sent // SIZE)
    end)
  end)
end)

describe("a large value", function()
  it("is compressed in both directions where that pays, and arrives unchanged", function()
    cluster.on_each_link(function()
      local SIZE = 4 << 20
      local site <close> = cluster.open()
      site:add()
      local function cost_of(text)
        local before = site.pool:stats()
        assert(site.pool:submit(string.reverse, text):get() == text:reverse(), "it has changed")
        local after = site.pool:stats()
        return after.bytes_sent - before.bytes_sent, after.bytes_received - before.bytes_received
      end
      for _, bytes in ipairs { cost_of(("some text"):rep(SIZE // 9)) } do
        assert.is_true(bytes < SIZE / 10)
      end
      local noise = kit.noise(1 << 19):rep(SIZE >> 19)
      for _, bytes in ipairs { cost_of(noise) } do assert.is_true(bytes > 0.9 * SIZE) end
      cost_of(noise:sub(1, 300000) .. ("x"):rep(SIZE) .. noise:sub(1, 300000))
    end, "^$")
  end)

  it("that outlasts lost_after on its way makes no end or new worker seem lost", function()
    local runs = kit.run_each({ "down", "up" }, function()
      local SIZE = 3 << 20
      local site <close> = cluster.open { lost_after = 4 }
      -- This comes first, since the proxy stands still while the scenario computes.
      local noise = kit.noise(SIZE)
      local future = kit.variant == "down" and site.pool:submit(string.len, noise)
        or site.pool:submit(function() return kit.noise(SIZE) end)
      local proxy = wire.proxy(site.pool.address)
      proxy:throttle(SIZE / 6)
      local station = site:add({ "--slots", 2, "--command", program.LUA, "--command=-e",
        "--command", SECOND_IS_LATE }, { address = proxy.address })
      await("the value to be on its way", function()
        return #proxy.connections[1][kit.variant] > 400000
      end)
      probe.mark("crossing")
      assert(kit.get(future) == (kit.variant == "down" and SIZE or noise))
      assert.same({ 0, 0 }, { site.pool:stats().workers_lost, site.pool:stats().requeued })
      assert.not_matches("does not answer", station.stderr)
      assert.equal(1, #proxy.connections)
      site:evict_all()
    end)
    for _, run in ipairs(runs) do assert.not_matches("silent", run.stderr) end
  end)

  it("over the limit fails its task once", function()
    kit.run(function()
      local site <close> = cluster.open { max_value_size = 100000 }
      site:add()
      local future = site.pool:with { retries = 3 }:submit(string.rep, "x", 200000)
      future:wait()
      assert.matches("max_value_size", future:error().message)
      assert.equal(1, future:error().attempts)
    end)
  end)
end)

local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local wire = require "spec.remote.wire"

describe("each task runs once, with its own answer, when every frame is joined by", function()
  it("earlier ones, altered ones, cut ones, or its reflection", function()
    local runs = kit.run_each({ "replayed", "altered", "cut", "reflected" }, function()
      math.randomseed(7)
      local seen, forged = { up = {}, down = {} }, 0
      local forge = ({
        replayed = function(_, way) return seen[way][math.random(#seen[way])] end,
        reflected = function(_, way)
          local others = seen[way == "up" and "down" or "up"]
          return others[#others] or "S"
        end,
        altered = function(frame)
          local at = math.random(2, #frame)
          local byte = frame:byte(at) ~ 1 << math.random(0, 7)
          return frame:sub(1, at - 1) .. string.char(byte) .. frame:sub(at + 1)
        end,
        cut = function(frame) return frame:sub(1, math.random(0, #frame - 1)) end,
      })[kit.variant]
      local site <close> = cluster.open()
      local proxy = wire.proxy(site.pool.address, function(frame, way)
        if not frame:find("^S") then return nil end
        table.insert(seen[way], frame)
        forged = forged + 1
        -- A forgery comes first, so that it would be taken for the real one.
        return { forge(frame, way), frame, forge(frame, way) }
      end)
      site:add({}, { address = proxy.address })
      for n = 1, 20 do
        assert.equal(("x"):rep(n * 50), kit.get(site.pool:submit(function(text)
          probe.mark("ran", n)
          return text:rep(n)
        end, ("x"):rep(50))))
      end
      assert.same(probe.range(20), probe.marks("ran"))
      assert.is_true(forged >= 40)
      assert.same({ 1, 0 }, { #proxy.connections, site.pool:stats().workers_lost })
      site:evict_all()
    end)
    for _, run in ipairs(runs) do assert.equal("", run.stderr) end
  end)
end)

describe("a frame that is replayed", function()
  it("does not make a silent station seem alive", function()
    local run = kit.run(function()
      local site <close> = cluster.open { lost_after = 1 }
      local proxy = wire.proxy(site.pool.address)
      local station = site:add({}, { address = proxy.address })
      local worker, connection = site:await_workers(1)[1], proxy.connections[1]
      probe.freeze(station.pid)
      await("its loss", function()
        connection.master:write(wire.framed(table.remove((wire.frames_in(connection.up)))))
        return worker.state == "lost"
      end)
      probe.thaw(station.pid)
      assert.equal(7, kit.get(site.pool:submit(math.abs, -7)))
      site:evict_all()
    end)
    assert.matches("has been silent", run.stderr)
  end)
end)

describe("a frame that is altered on its way", function()
  it("is not believed, and is sent again", function()
    kit.run_each({ "up", "down" }, function()
      local site <close> = cluster.open()
      local text, altered = kit.noise(2000), 0
      local proxy = wire.proxy(site.pool.address, function(frame, way)
        if way ~= kit.variant or #frame // 1000 ~= 2 or altered > 0 then return nil end
        altered = altered + 1
        return { frame:sub(1, 999) .. string.char(frame:byte(1000) ~ 1) .. frame:sub(1001) }
      end)
      site:add({}, { address = proxy.address })
      kit.get(site.pool:submit(string.reverse, ""))
      assert.equal(text:reverse(), kit.get(site.pool:submit(string.reverse, text)))
      assert.same({ 1, 0 }, { altered, site.pool:stats().requeued })
      site:evict_all()
    end)
  end)
end)

describe("a whole connection that is replayed", function()
  it("gets a fresh handshake and no more, while its station serves and afterwards", function()
    local run = kit.run(function()
      local site <close> = cluster.open()
      local proxy = wire.proxy(site.pool.address)
      site:add({}, { address = proxy.address })
      assert.equal(1, kit.get(site.pool:submit(math.abs, -1)))
      local recorded = proxy.connections[1]
      local function replay()
        local client = wire.client(site.pool.address, recorded.up)
        await("an answer", function() return wire.frames_in(client.received)[1] end)
        return client
      end
      local during = replay()
      assert.equal(2, kit.get(site.pool:submit(math.abs, -2)))
      assert.same({ 1, 1 }, { #site.pool:workers(), #proxy.connections })
      site:evict_all()

      local future, after = site.pool:submit(math.abs, -3), replay()
      site:add()
      assert.equal(3, kit.get(future))
      assert.equal(2, site.pool:workers()[1].id)
      for _, client in ipairs { during, after } do
        for _, frame in ipairs(wire.frames_in(client.received)) do
          assert.equal("A", frame:sub(1, 1))
          assert.not_equal(wire.frames_in(recorded.down)[1], frame)
        end
      end
    end)
    assert.equal("", run.stderr)
  end)

  it("to another station runs nothing there", function()
    kit.run(function()
      local site <close> = cluster.open()
      local proxy = wire.proxy(site.pool.address)
      site:add({}, { address = proxy.address })
      kit.get(site.pool:submit(probe.mark, "ran"))
      site:evict_all()
      local recorded = wire.frames_in(proxy.connections[1].down)
      table.insert(recorded, "K") -- which makes the station give up at once
      function proxy.edit(frame, way)
        if way == "down" then return recorded end
        assert.equal("H", frame:sub(1, 1))
      end
      assert.matches("cannot join", kit.expect(1, cluster.start_station(proxy.address)).stderr)
      assert.equal(1, #probe.marks("ran"))
    end)
  end)
end)

describe("a link that drops as a task finishes", function()
  it("brings the result once, whether that or its acknowledgement was lost", function()
    local runs = kit.run_each({ "up", "down" }, function()
      local site <close> = cluster.open { lost_after = 4 }
      local proxy, deliveries, has_passed = wire.proxy(site.pool.address), 0, false
      site:add({}, { address = proxy.address })
      local future = site.pool:submit(function()
        probe.mark("began")
        probe.await_mark("dropping")
        print("once")
        return kit.noise(2000)
      end):on_done(function() deliveries = deliveries + 1 end)
      probe.await_mark("began")
      function proxy.edit(frame, way)
        has_passed = has_passed or (way == "up" and #frame > 2000)
        return has_passed and way == kit.variant and {} or nil
      end
      probe.mark("dropping")
      await("the result to be sent", function() return has_passed end)
      assert.equal(kit.variant == "down", future:wait(kit.variant == "up" and 0 or nil))
      proxy:cut()
      proxy.edit = nil
      assert.equal(kit.noise(2000), kit.get(future))
      assert.equal(7, kit.get(site.pool:submit(math.abs, -7)))
      local stats = site.pool:stats()
      assert.same({ 1, 1, 2, 0 }, { deliveries, #probe.marks("began"), stats.done, stats.requeued })
      site:evict_all()
    end)
    for _, run in ipairs(runs) do assert.same({ "once\n", "" }, { run.stdout, run.stderr }) end
  end)
end)

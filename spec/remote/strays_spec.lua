local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"
local wire = require "spec.remote.wire"

describe("a stray client gets nothing and disturbs nothing", function()
  it("if it speaks HTTP, sends noise, or claims a huge frame", function()
    local run = kit.run(function()
      local site <close> = cluster.open()
      site:add()
      local future = site.pool:submit(function() return probe.await_mark("done") and 7 end)
      for _, bytes in ipairs {
        "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n",
        kit.noise(100000),
        wire.OPENING .. string.pack(">i8", 1 << 40),
        wire.OPENING .. string.pack(">i8", -1),
      } do
        local client = wire.client(site.pool.address, bytes)
        await("it to be turned away", function() return client.is_closed end)
        assert.is_true(#client.received <= #wire.OPENING)
      end
      probe.mark("done")
      assert.same({ 7, 0 }, { future:get(), site.pool:stats().requeued })
    end)
    assert.equal("", run.stderr)
  end)

  it("if it is silent, or stops within a frame", function()
    local run = kit.run(function()
      local site <close> = cluster.open()
      local future, clients = site.pool:submit(math.abs, -7), {}
      local starts = { wire.OPENING, wire.OPENING .. wire.framed(kit.noise(1000)):sub(1, 500) }
      for i = 1, 60 do clients[i] = wire.client(site.pool.address, starts[i % 3]) end
      site:add()
      assert.same({ 7, 1 }, { kit.get(future), #site.pool:workers() })
      site.pool:close()
      for _, client in ipairs(clients) do
        await("its connection to end", function() return client.is_closed end)
        assert.is_true(#client.received <= #wire.OPENING)
      end
    end)
    assert.equal("", run.stderr)
  end)

  it("if it speaks nanomsg without the key, and the master complains once", function()
    local run = kit.run(function()
      local site <close> = cluster.open()
      local future, parts = site.pool:submit(math.abs, -7), { wire.OPENING }
      for size = 0, 12 do parts[#parts + 1] = string.pack(">s8", ("\0"):rep(size)) end
      for size = 0, 100 do
        for _, kind in ipairs { "", "H", "A", "S", "K", "U" } do
          parts[#parts + 1] = wire.framed(kind .. kit.noise(size, size))
        end
      end
      for seed = 1, 50 do parts[#parts + 1] = wire.framed("H" .. kit.noise(76, seed)) end
      local client = wire.client(site.pool.address, table.concat(parts))
      await("a denial of its key", function() return client.received:find("K", 1, true) end)
      site:add()
      assert.same({ 7, 1 }, { kit.get(future), #site.pool:workers() })
      for _, frame in ipairs(wire.frames_in(client.received)) do assert.matches("^[KU]$", frame) end
    end)
    assert.equal("mw: refused a worker: it has another key\n", run.stderr)
  end)
end)

describe("garbage in a files:// folder", function()
  it("disturbs nothing, and what it points to is untouched", function()
    local run = kit.run(function()
      local link, precious = kit.path("link"), kit.write(kit.path("precious"), "kept")
      local site <close> = cluster.open { listen = "files://" .. link }
      site:add()
      local future = site.pool:submit(function() return probe.await_mark("done") and 7 end)
      local route = table.concat(probe.list(link), " "):match("to%-(%x+)")
      local number, removable = 0, {}
      for _, box in ipairs { "to-master", "to-" .. route } do
        local function name()
          number = number + 1
          return ("%s/%s/%s-ff%014x"):format(link, box, route, number)
        end
        for _, bytes in ipairs {
          "", "S", "K", "S" .. kit.noise(200), "H" .. kit.noise(76), kit.noise(300000),
        } do
          removable[#removable + 1] = name()
          assert(os.rename(kit.write(kit.path("draft"), bytes), removable[#removable]))
        end
        assert(uv.fs_symlink(precious, name()))
        assert(uv.fs_mkdir(name(), tonumber("700", 8)))
        kit.write(("%s/%s/notes.txt"):format(link, box), "kept")
      end
      for _, path in ipairs(removable) do
        await("it to be read", function() return not uv.fs_stat(path) end)
      end
      probe.mark("done")
      assert.same({ 7, 8 }, { future:get(), site.pool:submit(math.abs, -8):get() })
      assert.equal(0, site.pool:stats().requeued)
      site.pool:close()
      assert.equal("kept", kit.read(precious))
      assert.equal("kept", kit.read(link .. "/to-master/notes.txt"))
    end)
    assert.equal("", run.stderr)
  end)
end)

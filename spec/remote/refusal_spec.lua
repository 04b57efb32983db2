local blake2b = require "spec.remote.blake2b"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local wire = require "spec.remote.wire"

local OTHER_BYTECODE = [[
  local dump = string.dump
  function string.dump(...) return (dump(...):gsub("^(\27Lua.-\26\n..).", "%1\4", 1)) end]]

describe("a worker is refused before any code loads, and both sides say why, if it has", function()
  for _, case in ipairs {
    { what = "another key", key = "other", why = "has another key" },
    { what = "another release", prelude = "package.loaded['mw.version'] = '0.0.0'",
      why = "the worker has mwlua version 0%.0%.0, and the master version %w" },
    { what = "another bytecode format", prelude = OTHER_BYTECODE, why = "another bytecode format" },
    { what = "another pool's name", name = "theirs",
      why = "is for the pool 'theirs', and the master's is 'ours'" },
  } do
    local key, name, prelude, why = case.key, case.name or "ours", case.prelude, case.why

    it(case.what, function()
      kit.run_each({ "IPv4", "files" }, function()
        local master = cluster.start_master([[
          local place = pool:submit(os.getenv, "PLACE"):get()
          print(place, pool:workers()[1].id)]], { "--name", "ours" })
        local address = master.address
        local slot = kit.write(kit.path("slot"), "#!/bin/sh\necho 1 >$TMPDIR/mark-slot", "700")
        local flags = { "--key-file", kit.key(key), "--name", name, "--command", slot }
        local refused = cluster.start_station(address, flags, { prelude = prelude })
        assert.matches(why, kit.expect(1, refused).stderr)
        kit.await_message(master, "refused a worker[^\n]*" .. why)
        assert.same({}, probe.marks("slot"))

        kit.expect(0, cluster.start_station(address, {}, { env = { PLACE = "right" } }))
        assert.equal("right\t1\n", kit.expect(0, master).stdout)
      end)
    end)
  end

  -- Each end is made to look like version 99 to the other, by the grammar in csrc/net/cipher.h.
  it("another protocol version", function()
    local run = kit.run(function()
      local key = blake2b((kit.read(kit.key()):gsub("\n$", "")))
      local function as_other_version(handshake, reply_to)
        local fields = handshake:sub(1, 1) .. string.pack("<I4", 99) .. handshake:sub(6, 45)
        return fields .. blake2b("mw handshake\0" .. string.pack("<s8", fields) .. reply_to, key)
      end
      local site <close> = cluster.open()
      local future, greeting = site.pool:submit(math.abs, -7), nil
      local proxy = wire.proxy(site.pool.address, function(frame, way)
        if way == "up" then greeting = frame end
        assert.equal(way == "up" and "H" or "A", frame:sub(1, 1))
        return { as_other_version(frame, way == "up" and "" or greeting) }
      end)
      assert.matches("the master there speaks protocol version 99, and this worker version %d",
        kit.expect(1, cluster.start_station(proxy.address)).stderr)
      assert.same({}, site.pool:workers())
      site:add()
      assert.equal(7, future:get())
    end)
    assert.matches("refused a worker: it speaks protocol version 99, and this master", run.stderr)
  end)
end)

describe("a worker", function()
  it("takes no orders from an end that does not hold the key", function()
    kit.run(function()
      local site <close> = cluster.open()
      site.pool:submit(probe.mark, "ran")
      local proxy = wire.proxy(site.pool.address, function(frame, way)
        if way == "down" then return { frame:sub(1, 45) .. kit.noise(32), "K" } end
        assert.equal("H", frame:sub(1, 1))
      end)
      assert.matches("cannot join", kit.expect(1, cluster.start_station(proxy.address)).stderr)
      assert.same({}, probe.marks("ran"))
    end)
  end)
end)

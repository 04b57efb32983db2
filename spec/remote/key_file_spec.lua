local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"

describe("a key file", function()
  it("is refused by both ends, and kept, if it is open to others, short or no file", function()
    kit.run(function()
      local text = ("k"):rep(32)
      assert(uv.fs_mkdir(kit.path("folder"), tonumber("700", 8)))
      for path, why in pairs {
        [kit.write(kit.path("world"), text, "604")] = "other users can read or write it",
        [kit.write(kit.path("group"), text, "640")] = "other users can read or write it",
        [kit.write(kit.path("writable"), text, "620")] = "other users can read or write it",
        [kit.write(kit.path("short"), ("k"):rep(15) .. "\n\n", "600")] = "it holds fewer than 16",
        [kit.write(kit.path("empty"), "", "600")] = "it holds fewer than 16",
        [kit.write(kit.path("long"), text:rep(200), "600")] = "it is over 4096 bytes",
        [kit.path("folder")] = "it is not a regular file",
      } do
        local before, message = kit.read(path), ("cannot use key file '%s': %s"):format(path, why)
        assert.error_matches(function() cluster.open { key_file = path } end, message, 1, true)
        local station = cluster.start_station(cluster.dead_address(), { "--key-file", path })
        assert.matches(message, kit.expect(2, station).stderr, 1, true)
        assert.equal(before, kit.read(path))
      end
    end)
  end)

  it("that is named and missing is made by a master, and not by a worker", function()
    kit.run(function()
      local path = kit.path("new/key")
      local station = cluster.start_station(cluster.dead_address(), { "--key-file", path })
      assert.matches("cannot use key file '.*new/key': No such", kit.expect(2, station).stderr)
      assert.is_nil(uv.fs_stat(kit.path("new")))
      local site <close> = cluster.open { key_file = path }
      site:add { "--key-file", path }
      assert.error_matches(function() cluster.open { key_file = path .. "/below" } end,
        "cannot make key file '.*below': Not a directory")
    end)
  end)

  it("is the same key whatever its last line ends in", function()
    kit.run(function()
      local site <close> = cluster.open()
      local text = kit.read(kit.key()):gsub("\n$", "\r\n\r\n")
      site:add { "--key-file", kit.write(kit.path("copy"), text, "400") }
    end)
  end)
end)

describe("the default key", function()
  it("is made at first use, random and private, and serves master and worker", function()
    kit.run(function()
      local keys = {}
      for _, case in ipairs { { "HOME", "/.config/mw" }, { "XDG_CONFIG_HOME", "/mw" } } do
        local home = kit.path(case[1])
        uv.os_setenv(case[1], home)
        mw.pool { workers = 0 }:close()
        assert.is_nil(uv.fs_stat(home))

        local pool <close> = mw.pool { workers = 0, listen = cluster.address() }
        local folder = home .. case[2]
        local function mode(path) return ("%o"):format(uv.fs_stat(path).mode & 511) end
        assert.same({ "700", "600" }, { mode(folder), mode(folder .. "/key") })
        assert.same({ "key" }, probe.list(folder))
        keys[#keys + 1] = assert(kit.read(folder .. "/key"):match("^" .. ("%x"):rep(64) .. "\n$"))
        local station = kit.start_mw { "worker", pool.address, "--slots", 1 }
        assert.equal(7, pool:submit(math.abs, -7):get())
        pool:close()
        kit.expect(0, station)
        assert.equal(keys[#keys], kit.read(folder .. "/key"))
      end
      assert.not_equal(keys[1], keys[2])
    end)
  end)

  it("is missed by name where there is no home", function()
    kit.run(function()
      local message = "there is no key file; set MW_KEY_FILE or HOME"
      assert.error_matches(function() mw.pool { listen = cluster.address() } end, message)
      assert.matches(message, kit.expect(2, kit.mw { "worker", cluster.dead_address() }).stderr)
    end)
  end)
end)

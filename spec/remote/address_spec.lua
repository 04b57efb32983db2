local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"
local mw = require "mw"
local uv = require "spec.support.uv"

local on_lan = lan.where_possible(it, pending)

describe("a worker with several addresses", function()
  it("passes over those that refuse it, or lead to no master or to another's", function()
    kit.run(function()
      local site <close> = cluster.open()
      local other <close> = cluster.open { key_file = kit.key("other") }
      local list = { cluster.dead_address(), other.pool.address, site.pool.address }
      local station = site:add({}, { address = table.concat(list, ",") })
      assert.matches("serving " .. site.pool.address, station.stderr, 1, true)
      assert.equal(7, site.pool:submit(math.abs, -7):get())
    end)
  end)

  on_lan("passes over one at which nothing answers, in the list that a pool gives", function()
    lan.run_each({ "*", "[::]" }, function()
      local head, node = lan.host("head"), lan.host("node")
      head:ip("address flush dev eth0 scope global\naddress add 10.78.0.1/24 dev eth0\n"
        .. "address add 10.77.0.1/24 dev eth0\n")
      node:ip("route add 10.78.0.0/24 via 10.77.0.99\n")
      local listen = ("tcp://%s:0"):format(kit.variant)
      local master = head:master([[
        local pool <close> = mw.pool {}
        print(pool.address) io.flush()
        print(pool:submit(mw.current):get().host)]], { "--listen", listen })
      local address = master:await_output("(.*)\n")
      local port = address:match("%d+$")
      local expected = "tcp://10.78.0.1:P,tcp://10.77.0.1:P,tcp://127.0.0.1:P"
        .. (kit.variant == "*" and "" or ",tcp://[::1]:P")
      assert.equal(expected:gsub("P", port), address)
      local station = kit.expect(0, node:mw { "worker", address })
      assert.matches("serving tcp://10.77.0.1:", station.stderr)
      assert.equal(address .. "\nnode\n", kit.expect(0, master).stdout)
    end)
  end)

  it("exits with status 1 and lists them if none leads to its master", function()
    kit.run(function()
      local other <close> = cluster.open { key_file = kit.key("other") }
      local dead, folder = cluster.dead_address(), "files://" .. kit.path("absent")
      local named = cluster.dead_address():gsub("127.0.0.1", "localhost")
      local said = kit.expect(1, kit.start_mw {
        "worker", dead .. "," .. named, folder, other.pool.address,
        "--linger", 0, "--key-file", kit.key(),
      }).stderr
      for _, line in ipairs {
        "mw: cannot join a master:",
        ("  %s: no answer"):format(dead),
        ("  %s (127.0.0.1): no answer"):format(named),
        ("  %s: No such file or directory"):format(folder),
        ("  %s: the master there has another key"):format(other.pool.address),
      } do assert.matches(line .. "\n", said, 1, true) end
    end)
  end)
end)

describe("a pool's address", function()
  it("has the port that was picked, or the folder's whole path", function()
    kit.run(function()
      assert.is_nil(mw.pool { workers = 0 }.address)
      local site <close> = cluster.open { listen = "tcp://localhost:0" }
      assert.matches("^tcp://127%.0%.0%.1:[1-9]%d*$", site.pool.address)
      site:add({}, { address = site.pool.address:gsub("127.0.0.1", "localhost") })
      assert(uv.chdir(kit.path("")))
      local in_folder <close> = cluster.open { listen = "files://a b,$(c)" }
      assert.equal("files://" .. uv.cwd() .. "/a b,$(c)", in_folder.pool.address)
      in_folder:add({}, { cwd = "/" })
    end)
  end)

  it("cannot be taken by a second pool until the first has closed", function()
    cluster.on_each_link(function()
      local first <close> = cluster.open()
      local address = first.pool.address
      assert.error_matches(function() cluster.open { listen = address } end,
        ("cannot listen on '%s': Address already in use"):format(address), 1, true)
      first:add()
      assert.equal(7, first.pool:submit(math.abs, -7):get())
      first.pool:close()
      local second <close> = cluster.open { listen = address }
      second:add()
    end)
  end)

  on_lan("must be this host's own, and a worker's must be known", function()
    lan.run(function()
      for _, listen in ipairs {
        "tcp://10.77.0.9:0", "tcp://[fd77::9]:0", "tcp://nowhere.invalid:0", "files:///proc/none/x",
      } do
        assert.error_matches(function() cluster.open { listen = listen } end,
          ("cannot listen on '%s': "):format(listen), 1, true)
      end
      assert.matches("^mw: cannot find tcp://nowhere.invalid:7000: ",
        kit.expect(1, cluster.start_station("tcp://nowhere.invalid:7000")).stderr)
    end)
  end)
end)

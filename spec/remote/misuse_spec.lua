local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("a wrong option for remote workers", function()
  it("is refused at the caller's line, and leaves nothing open", function()
    kit.run(function()
      mw.pool { workers = 0 }:close()
      local before, here = probe.holdings(), cluster.address()
      local function expect(name, options)
        options.key_file = options.key_file or kit.key()
        local _, problem = pcall(function() mw.pool(options) end)
        assert.matches("^[^:]*misuse_spec.lua:%d+: bad option '" .. name .. "' to 'pool'", problem)
        options.work = print
        assert.error_matches(function() mw.drive(options) end, ("bad option '%s'"):format(name))
      end
      for _, listen in ipairs {
        7000, true, "", "127.0.0.1:0", "tcp://127.0.0.1", "tcp://127.0.0.1:65536", "tcp://:0",
        "tcp://127.0.0.1:-1", "tcp://::1:0", "tcp://a b:0", "ipc:///tmp/x", "files://",
        "files://a\0b", "tcp://127.0.0.1:" .. ("9"):rep(30),
      } do expect("listen", { listen = listen }) end
      expect("key_file", { listen = here, key_file = "" })
      expect("name", { listen = here, name = "" })
      expect("name", { listen = here, name = ("n"):rep(256) })
      expect("announce", { listen = here, name = "n", announce = "yes" })
      expect("announce", { listen = here, announce = true })
      expect("announce", { name = "n", announce = true })
      expect("announce", { listen = "files://" .. kit.path("link"), name = "n", announce = true })
      expect("transport", { listen = here, transport = "inline" })
      assert.has_error(function() mw.pool { listen = here, key_file = kit.path("") } end)
      assert.has_error(function() cluster.open { listen = "files://" .. kit.key() } end)
      probe.expect_no_more_than(before)
    end)
  end)

  it("for a task's room is refused too", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 0 }
      for name, values in pairs {
        cores = { 0, 1.5, "2", math.huge }, memory = { -1, "much", "1X", 0 / 0, math.huge, {} },
      } do
        for _, value in ipairs(values) do
          assert.error_matches(function() pool:with { [name] = value } end, "bad option '" .. name)
        end
      end
    end)
  end)
end)

describe("mw worker", function()
  it("says what it waits for, and a master says how to start one", function()
    kit.run(function()
      local dead, folder = cluster.dead_address(), "files://" .. kit.path("link")
      local by_tcp <close> = cluster.start_station(dead)
      local by_files <close> = cluster.start_station(folder, { "--linger", "2m" })
      local master <close> = cluster.start_master("pool:wait_for(1)")
      assert.equal(("%s --key-file %s"):format(master.address, kit.key()),
        kit.await_message(master, "start one with: mw worker (.-)\n"))
      assert.equal(dead .. ": no answer",
        kit.await_message(by_tcp, "^mw: waiting up to 60 s for a master:\n  (.-)\n"))
      assert.equal(folder .. ": No such file or directory",
        kit.await_message(by_files, "^mw: waiting up to 120 s for a master:\n  (.-)\n"))
    end)
  end)

  it("looks for a missing module once in each place", function()
    kit.run(function()
      local all <close> = cluster.open()
      all:add()
      local _, problem = all.pool:submit(function() return pcall(require, "absent") end):get()
      local place = package.path:match("[^;]+"):gsub("%?", "absent")
      assert.equal(1, select(2, problem:gsub("'" .. place:gsub("%p", "%%%0") .. "'", "")))
    end)
  end)

  it("exits with 2 on wrong use, and says what is wrong", function()
    kit.run(function()
      local address = cluster.dead_address()
      for message, words in pairs {
        ["give the master's address, or its --name"] = {},
        ['got "localhost:7000"'] = { "localhost:7000" },
        ['got "tcp://127.0.0.1:0"'] = { address .. ",tcp://127.0.0.1:0" },
        ['bad --slots (count from 1 to 4096 expected, got "0")'] = { address, "--slots", 0 },
        ['bad --slots (count from 1 to 4096 expected, got "all")'] = { address, "--slots", "all" },
        ["bad --cores"] = { address, "--cores", 1.5 },
        ["bad --memory"] = { address, "--memory", "lots" },
        ["bad --linger"] = { address, "--linger=-1" },
        ["bad --walltime"] = { address, "--walltime", "10:00" },
        ["bad --group"] = { address, "--group", "" },
        ["bad --name"] = { address, "--name", ("n"):rep(256) },
        ["Did you mean '--slots'"] = { address, "--slot", 2 },
      } do
        local run = kit.start_mw(kit.words({ "worker", "--key-file", kit.key() }, words))
        assert.matches(message, kit.expect(2, run).stderr, 1, true)
        assert.equal("", run.stdout)
      end
    end)
  end)
end)

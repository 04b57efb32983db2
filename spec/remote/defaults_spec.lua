local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

describe("an MW_* variable", function()
  it("is a default for every pool and driver, and an option wins over it", function()
    kit.run(function()
      local function count(options)
        local pool <close> = mw.pool(options)
        return #pool:workers()
      end
      assert.same({ 3, 3, 1 }, { count(), count {}, count { workers = 1 } })
      local function draw() return math.random(1 << 40) end
      local function drive(seed)
        return mw.drive {
          seed = seed, work = draw, setup = function(d) d:add(1) end,
          on_result = function(d, _, result) d.state = { result, #d.pool:workers() } end,
        }
      end
      local usual = drive()
      assert.same({ drive(5)[1], 3 }, usual)
      assert.not_equal(drive(6)[1], usual[1])
      local seeded <close> = mw.pool { seed = 5, workers = 1 }
      assert.equal(seeded:submit(draw):get(), mw.submit(draw):get())
    end, { env = { MW_WORKERS = "3", MW_SEED = "5", MW_LISTEN = "" } })
  end)

  it("may give a range of workers, or the inline transport", function()
    kit.run(function()
      local pool <close> = mw.pool { transport = "ipc" }
      assert.same({ 1, true, false }, { #pool:workers(), pool:wait_for(2), pool:wait_for(3) })
      assert.equal(uv.os_getpid(), mw.submit(mw.current):get().pid)
    end, { env = { MW_WORKERS = "1-2", MW_TRANSPORT = "inline" } })
  end)

  it("that names a resource goes to the first pool alone, and to no child", function()
    kit.run(function()
      local resources = {
        MW_LISTEN = cluster.address(), MW_CHECKPOINT = kit.path("run.mw"), MW_NAME = "first",
      }
      for name, value in pairs(resources) do uv.os_setenv(name, value) end
      uv.os_setenv("MW_KEY_FILE", kit.key())
      local first <close> = mw.pool { workers = 1 }
      local second <close> = mw.pool { workers = 1 }
      assert.is_nil(second.address)
      assert.is_not_nil(uv.fs_stat(kit.path("run.mw")))
      local station = cluster.start_station(first.address, { "--name", "first" })
      assert.is_true(first:wait_for(2))
      for name in pairs(resources) do
        assert.same({}, { os.getenv(name), second:submit(os.getenv, name):get() })
      end
      local local_pid = first:workers()[1].pid
      assert.not_matches("MW_LISTEN", kit.read(("/proc/%d/environ"):format(local_pid)))
      assert.equal(kit.key(), second:submit(os.getenv, "MW_KEY_FILE"):get())
      first:close()
      kit.expect(0, station)
    end)
  end)

  it("that names a resource serves a driver, and is spent even if an option wins", function()
    kit.run(function()
      local function drive(checkpoint)
        mw.drive {
          workers = 1, checkpoint = checkpoint, setup = function(d) d:add(1) end,
          work = function() probe.mark("ran") end,
        }
        return #probe.marks("ran")
      end
      uv.os_setenv("MW_CHECKPOINT", kit.path("usual.mw"))
      assert.same({ 1, 2 }, { drive(kit.path("own.mw")), drive() })
      assert.is_nil(uv.fs_stat(kit.path("usual.mw")))
      uv.os_setenv("MW_CHECKPOINT", kit.path("usual.mw"))
      assert.same({ 3, 3, 4 }, { drive(), drive(kit.path("usual.mw")), drive() })
    end)
  end)

  it("that names a resource is kept for the next pool if the options are refused", function()
    kit.run(function()
      uv.os_setenv("MW_CHECKPOINT", kit.path("run.mw"))
      assert.error_matches(function() mw.pool { wrkers = 1 } end, "unknown option")
      assert.error_matches(function() mw.drive {} end, "'work' is missing")
      mw.pool { workers = 0 }:close()
      assert.is_not_nil(uv.fs_stat(kit.path("run.mw")))
    end)
  end)

  it("with a bad value is named in the error", function()
    kit.run(function()
      for name, value in pairs {
        MW_WORKERS = "-1", MW_SEED = "1.5", MW_LOST_AFTER = "soon", MW_ON_SUSPEND = "panic",
        MW_MAX_VALUE_SIZE = "9T", MW_TRANSPORT = "pigeon", MW_RESUME = "yes",
        MW_LISTEN = "tcp://127.0.0.1", MW_ANNOUNCE = "perhaps", MW_LAUNCH = "lsf",
        MW_SLOTS = "x", MW_DRY_RUN = "perhaps", MW_MAX_TRANSFERS = "0",
      } do
        local script = kit.write(kit.path("s.lua"), "require('mw').pool { workers = 0 }")
        local run = program.run({ program.LUA, script }, { env = { [name] = value } })
        assert.matches("s%.lua:1: bad " .. name .. " or %-%-", kit.expect(1, run).stderr)
        assert.matches(("got '%s')"):format(value), run.stderr, 1, true)
      end
    end)
  end)
end)

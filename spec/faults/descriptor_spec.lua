local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

describe("a pool", function()
  it("works, and sleeps while it waits, with descriptors above 1023", function()
    scenario.run(function()
      assert(require("hazard").limit_descriptors(2048, 2048))
      repeat until assert(uv.fs_open("/dev/null", "r", 0)) > 1100
      local before = probe.holdings().descriptors
      local pool = mw.pool { workers = 2 }
      assert.is_true(pool:fd() > 1023)
      assert.same(probe.range(100), pool:map(math.abs, probe.range(100)))
      pool:with { max_crashes = 1 }:submit(os.exit, 3):wait()
      pool:wait_for(2)
      local start = os.clock()
      pool:submit(mw.sleep, 0.5):get()
      assert.is_true(os.clock() - start < 0.25)
      pool:close()
      assert.equal(before, probe.holdings().descriptors)
    end)
  end)

  it("leaks no descriptor over many deaths, under a limit of 64", function()
    scenario.run(function()
      assert(require("hazard").limit_descriptors(64, 64))
      local pool <close> = mw.pool { workers = 2 }
      local future = pool:with { max_crashes = 30 }:submit(os.exit, 3)
      future:wait()
      assert.same({ "crash", 30 }, { future:error().kind, future:error().attempts })
      assert.is_true(pool:wait_for(2))
    end)
  end)

  it("lifts a soft limit that the program has nearly used up", function()
    scenario.run(function()
      assert(require("hazard").limit_descriptors(512, 1024))
      repeat until assert(uv.fs_open("/dev/null", "r", 0)) >= 505
      local pool <close> = mw.pool { workers = 3 }
      assert.is_true(pool:wait_for(3))
    end)
  end)

  -- A sanitizer needs descriptors of its own.
  it("works or says why not, however few descriptors are left #plain", function()
    scenario.run(function()
      assert(require("hazard").limit_descriptors(64, 64))
      local held, trials = {}, {}
      for fd in function() return (uv.fs_open("/dev/null", "r", 0)) end do held[#held + 1] = fd end
      for free = 1, 30 do
        uv.fs_close(table.remove(held))
        trials[free] = select(2, pcall(function()
          local pool <close> = mw.pool { workers = 2 }
          local future = pool:submit(tostring, "worked")
          return future:wait(free % 10 == 0 and 60 or 0.05) and future:get() or "waiting"
        end))
      end
      for _, outcome in ipairs(trials) do
        assert(outcome == "worked" or outcome == "waiting" or tostring(outcome):find("open files"),
          tostring(outcome))
      end
      assert.matches("Too many open files", trials[10].message)
      assert.equal("worked", trials[30])
    end)
  end)
end)

local await = require "spec.support.await"
local kit = require "spec.driver.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

local function at_least(least, value) assert(value >= least, ("%s < %s"):format(value, least)) end

kit.drive_on_each_transport("MW's statistics", function(drive, transport)
  it("fit each other and a workload of known length", function()
    local start = mw.clock()
    local _, stats = drive {
      workers = 2, work = mw.sleep, setup = kit.adding { 0.02, 0.02, 0.02, 0.02, 0.02 },
    }
    at_least(stats.seconds, mw.clock() - start)
    at_least(0.099, stats.work_seconds)
    at_least(stats.work_seconds, (transport == "inline" and 1 or 2) * stats.seconds)
    at_least(stats.workers_present, 2 + 1e-9)
    at_least(stats.workers_active, stats.workers_present + 1e-9)
    assert.near(stats.work_seconds / stats.seconds, stats.workers_active, 1e-9)
    assert.near(stats.workers_active / stats.workers_present, stats.parallel_performance, 1e-9)
    assert.equal(stats.work_seconds, stats.weighted_seconds)
  end)

  it("weigh each worker's time by its benchmark", function()
    local _, stats = drive {
      workers = 2,
      benchmark = function() return mw.current().worker == 1 and 3 or 0 end,
      on_worker = function(_, worker) worker:join(worker.id) end,
      setup = function(d) d:add(0.02, { groups = 1 }); d:add(0.03, { groups = 2 }) end,
      work = mw.sleep,
    }
    at_least(0.0199, stats.weighted_seconds / 3)
    at_least(0.0299, stats.work_seconds - stats.weighted_seconds / 3)
  end)

  it("give the weight 1 to a benchmark that is no number", function()
    local _, stats = drive { benchmark = function() return {} end, setup = kit.adding { 1 } }
    assert.equal(stats.work_seconds, stats.weighted_seconds)
  end)

  it("count a failed attempt as work, and idleness as none", function()
    local _, stats = drive {
      retries = 1,
      setup = function(d) d.pool:wait_for(1); mw.sleep(0.05); d:add(0.02) end,
      work = function(seconds) mw.sleep(seconds); error("in vain") end,
      on_failure = type,
    }
    at_least(0.039, stats.work_seconds)
    at_least(0.049, stats.seconds * (stats.workers_present - stats.workers_active))
  end)

  it("count the bytes each way", function()
    local _, stats = drive {
      setup = kit.adding { ("x"):rep(100000) }, work = function(text) return text:rep(3) end,
    }
    assert.near(100000, stats.bytes_sent - 10000, 10000)
    assert.near(300000, stats.bytes_received - 10000, 10000)
  end)

  it("are zero, and not undefined, when no worker ever came", function()
    local _, stats = drive { workers = 0 }
    assert.same({ 0, 0 }, { stats.work_seconds, stats.parallel_performance })
    assert.same({ 0, 0 }, { stats.workers_present, stats.workers_active })
  end)

  it("stand still once a pool is closed", function()
    local pool = mw.pool { transport = transport, workers = 1 }
    pool:submit(mw.sleep, 0.01):get()
    pool:close()
    local stats = pool:stats()
    at_least(0.009, stats.seconds * stats.workers_present)
    assert.same(stats, pool:stats())
  end)
end)

describe("the time that a worker is suspended", function()
  it("is neither work nor held against the parallel performance", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1, lost_after = 0.2, on_suspend = "wait" }
      local future = pool:submit(function() probe.mark("began"); probe.await_mark("go") end)
      local worker = pool:workers()[1]
      probe.freeze(probe.await_mark("began"))
      await("its suspension", function() return worker.state == "suspended" end)
      mw.sleep(0.2)
      probe.mark("go")
      probe.thaw(worker.pid)
      future:get()
      local stats = pool:stats()
      local up = stats.seconds * stats.workers_present
      assert(up - stats.work_seconds > 0.3, "it was counted as work")
      assert(stats.work_seconds <= stats.parallel_performance * (up - 0.3), "it was charged")
    end)
  end)
end)

local await = require "spec.support.await"
local kit = require "spec.nested.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a child on another worker", function()
  it("runs again if that worker dies, and its parent does not", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      assert.same({ 1, 2 }, { pool:submit(function()
        return mw.current().attempt, kit.elsewhere(nil, function()
          if mw.current().attempt == 1 then os.exit(3) end
          return mw.current().attempt
        end):get()
      end):get() })
    end)
  end)

  it("does not count as failed if a retry succeeds", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      pool:submit(function()
        local function flaky() assert(mw.current().attempt > 1) end
        kit.elsewhere(mw.with { retries = 1 }, flaky):get()
      end):get()
      assert.same({ 0, 1 }, { pool:stats().failed, pool:stats().retried })
    end)
  end)

  it("is the one that is charged for its crashes", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local attempt, failure = pool:submit(function()
        return mw.current().attempt, kit.elsewhere(mw.with { max_crashes = 3 }, os.exit, 3):error()
      end):get()
      assert.same({ 1, "crash", 3 }, { attempt, failure.kind, failure.attempts })
    end)
  end)

  it("is stopped by a cancel, and by any end of its parent but success", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 2 }
      local endings = {
        function(child) return child:cancel() end,
        function() error("failed") end,
        function() os.exit(3) end,
        function() probe.mark("cancel") kit.for_ever() end,
      }
      for i, ending in ipairs(endings) do
        assert.is_true(pool:wait_for(2))
        local future = pool:with { max_crashes = 1 }:submit(function()
          local child = kit.elsewhere(nil, function() probe.mark("child") kit.for_ever() end)
          probe.await_mark("child", i)
          return ending(child)
        end)
        if i == #endings then probe.await_mark("cancel") future:cancel() end
        probe.await_end(probe.await_mark("child", i))
        future:wait()
        assert.equal(i == 1, future:state() == "done")
      end
      assert.equal(0, pool:stats().unfinished)
    end)
  end)

  it("comes home when no worker is left for it", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local future = pool:submit(function()
        return mw.current().worker, kit.elsewhere(nil, function()
          probe.mark("child")
          if #probe.marks("child") == 1 then kit.for_ever() end
          return mw.current().worker
        end):get()
      end)
      local pid = probe.await_mark("child")
      pool:resize(1)
      probe.kill(pid)
      assert.same({ 1, 1 }, { future:get() })
    end)
  end)

  it("ends at its next sleep if it is cancelled while an ancestor runs it", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      assert.is_true(pool:submit(function()
        local function middle() return kit.elsewhere(nil, kit.for_ever):cancel() end
        return kit.elsewhere(nil, middle):get()
      end):get())
    end)
  end)

  it("counts once while workers are killed at random", function()
    scenario.run(function()
      local function count(depth)
        if depth == 0 then return mw.sleep(0.002) or 1 end
        local view = mw.with { max_crashes = math.huge }
        local first, rest = view:submit(count, depth - 1), view:map(count, { depth - 1, depth - 1 })
        return first:get() + rest[1] + rest[2]
      end
      math.randomseed(5)
      local pool <close> = kit.pool { workers = 4 }
      local future = pool:with { max_crashes = math.huge }:submit(count, 5)
      for kills = 1, 6 do
        future:wait(0.03)
        assert.is_true(pool:wait_for(4))
        probe.kill(pool:workers()[math.random(4)].pid)
        await("the loss", function() return pool:stats().workers_lost == kills end)
      end
      assert.equal(243, future:get())
    end)
  end)
end)

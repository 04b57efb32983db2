local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a C call that lasts ten times lost_after", function()
  it("runs once", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 2, lost_after = 0.5 }
      pool:submit(function()
        probe.mark("began")
        require("hazard").block(5)
      end):get()
      assert.equal(1, #probe.marks("began"))
    end)
    assert.equal("", run.stderr)
  end)
end)

describe("a task that freezes each worker", function()
  it("fails as a crash in the end", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1, lost_after = 0.2 }
      local future = pool:with { max_crashes = 1 }:submit(function()
        require("luv").kill(mw.current().pid, "sigstop")
      end)
      future:wait()
      assert.equal("crash", future:error().kind)
    end)
  end)
end)

describe("a worker that is frozen and later thawed", function()
  it("has its work reassigned, delivers nothing twice, and serves again", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 1, lost_after = 1 }
      local frozen, deliveries = pool:workers()[1], 0
      local future = pool:submit(function()
        probe.mark("began")
        probe.await_mark("frozen")
        probe.mark("ended")
        return mw.current().worker
      end):on_done(function() deliveries = deliveries + 1 end)
      probe.freeze(probe.await_mark("began"))
      probe.mark("frozen")
      assert.equal(2, future:get())
      assert.equal("lost", frozen.state)

      probe.thaw(frozen.pid)
      await("it to serve", function()
        return pool:submit(function() return mw.current().worker end):get() == 1
      end)
      await("its stand-in to leave", function() return #pool:workers() == 1 end)
      local stats = pool:stats()
      assert.same({ 2, 1, stats.submitted }, { future:get(), deliveries, stats.done })
    end)
    assert.matches("worker 1 [^\n]* for 1 s; its tasks are reassigned\n.*is back", run.stderr)
  end)

  it("repeats no item of a batch that it held", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 2, lost_after = 1 }
      local function task(n)
        if n == 500 and #probe.marks("frozen") == 0 then
          probe.mark("frozen")
          probe.kill(mw.current().pid, "sigstop")
        end
        return n
      end
      local seen = {}
      for index, value in pool:with { ordered = false }:imap(task, probe.range(5000)) do
        assert(index == value and not seen[index])
        seen[index] = true
        if index == 500 then probe.thaw(probe.await_mark("frozen")) end
      end
      assert.same(probe.range(5000), pool:map(task, probe.range(5000)))
      assert.same({ 5000, 10000 }, { #seen, pool:stats().done })
    end)
  end)

  it("keeps its task under on_suspend = 'wait', and the wait is announced", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 2, lost_after = 0.2, on_suspend = "wait" }
      local future = pool:submit(function()
        probe.mark("began")
        probe.mark("id", mw.current().worker)
        return probe.await_mark("thawed") and mw.current().pid
      end)
      local pid, frozen = probe.await_mark("began"), pool:workers()[probe.await_mark("id")]
      probe.freeze(pid)
      await("its suspension", function() return frozen.state == "suspended" end)
      assert.same({ 1, 2 }, pool:map(math.abs, { -1, -2 }))
      probe.thaw(pid)
      probe.mark("thawed")
      assert.equal(pid, future:get())
      assert.same({ 1, 0 }, { #probe.marks("began"), pool:stats().workers_lost })
    end)
    assert.matches("its tasks wait for it", run.stderr)
  end)
end)

describe("a worker that stays frozen", function()
  it("is ended when its pool closes", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:wait_for(1)
      probe.freeze(pool:workers()[1].pid)
    end)
  end)
end)

describe("no healthy worker is dropped", function()
  for _, with_workers in ipairs { false, true } do
    it(("when the master is frozen %s"):format(with_workers and "with them" or "alone"), function()
      local running <close> = scenario.start(function()
        local pool <close> = mw.pool { workers = 2, lost_after = 1 }
        pool:wait_for(2)
        pool:map(function()
          probe.mark("began")
          probe.await_mark("thawed")
        end, { 1, 2 })
        assert.same({ 2, 0 }, { #probe.marks("began"), pool:stats().workers_lost })
      end)
      local workers = { running:await_mark("began", 1), running:await_mark("began", 2) }
      local frozen = { running.child.pid, table.unpack(with_workers and workers or {}) }
      for _, pid in ipairs(frozen) do probe.freeze(pid) end
      mw.sleep(1.5)
      for _, pid in ipairs(frozen) do probe.thaw(pid) end
      running:mark("thawed")
      assert.equal("", running:succeed().stderr)
    end)
  end

  -- A sanitizer's runtime must be the one to stand in for the clock.
  it("and no task times out when the wall clock jumps #plain", function()
    local run = scenario.run(function()
      assert.is_true(math.abs(os.time() - os.time()) > 3600)
      local pool <close> = mw.pool { workers = 2 }
      pool:with { timeout = 600 }:map(mw.sleep, { 0.05, 0.05, 0.05, 0.05 })
      assert.same({ 0, 0 }, { pool:stats().workers_lost, pool:stats().requeued })
    end, { env = { -- LD_PRELOAD cannot hold a path with a space
      LD_PRELOAD = "leaping_clock.so",
      LD_LIBRARY_PATH = scenario.fixture("leaping_clock.so"):match("^(.*)/"),
    } })
    assert.equal("", run.stderr)
  end)
end)

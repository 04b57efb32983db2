local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a busy worker that is killed", function()
  it("has its task rerun and its forked child ended, though the child holds its pipes", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 1, lost_after = 1000 }
      local future = pool:submit(function()
        if mw.current().attempt > 1 then return "again" end
        probe.mark("child", require("hazard").fork_sleeper())
        probe.mark("worker")
        mw.sleep(1000)
      end)
      probe.kill(probe.await_mark("worker"))
      assert.equal("again", future:get())
      probe.await_end(probe.await_mark("child"))
      assert.same({ 1, 1 }, { pool:stats().workers_lost, pool:stats().requeued })
    end)
    assert.matches("^mw: worker 1 %(pid %d+%) was killed by signal 9", run.stderr)
  end)

  it("is replaced while the script does not wait for the pool", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:submit(function()
        probe.mark("began")
        mw.sleep(1000)
      end)
      probe.kill(probe.await_mark("began"))
      probe.await_mark("began", 2)
    end)
  end)

  it("costs a map no result and repeats none, wherever the kills fall (seed 7)", function()
    scenario.run(function()
      math.randomseed(7)
      local pool <close> = mw.pool { workers = 3 }
      local view, seen = pool:with { ordered = false, max_crashes = math.huge }, {}
      for index, value in view:imap(function(n) return -n end, probe.range(20000)) do
        assert(value == -index and not seen[index])
        seen[index] = true
        if math.random(1000) == 1 and pool:wait_for(3) then
          local victim = pool:workers()[math.random(3)]
          probe.kill(victim.pid)
          await("its burial", function() return victim.state == "gone" end)
        end
      end
      assert.equal(20000, #seen)
      assert.equal(20000, pool:stats().done)
      assert.is_true(pool:stats().workers_lost > 0)
    end)
  end)
end)

describe("one task in 100 that ends its worker", function()
  for _, case in ipairs {
    { "os.exit(3)", "exited with status 3" },
    { "os.exit(0)", "exited with status 0" },
    { "os.exit(4, true)", "exited with status 4" },
    { "require('hazard').segfault()", "killed by signal 11" },
  } do
    local ending, status = table.unpack(case)
    it(("by %s fails as a crash, and the others are not charged"):format(ending), function()
      scenario.run(function()
        local pool <close> = mw.pool { workers = 2 }
        local function task(n)
          if n == 57 then load(ending)() end
          return mw.current().attempt
        end
        -- Once the task is known to be quick, it is sent in batches.
        pool:map(task, probe.range(56))
        local view = pool:with { keep_going = true, max_crashes = 1 }
        local attempts, failures = view:map(task, probe.range(100))
        assert.equal("crash", failures[57].kind)
        assert.matches(status, failures[57].message)
        for n = 1, 100 do assert.equal(n ~= 57 and 1 or nil, attempts[n]) end
      end)
    end)
  end

  it("is tried five times by default", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      local futures = {}
      local function task(n) return n == 57 and os.exit(3) or n end
      for n = 1, 100 do futures[n] = pool:submit(task, n) end
      for n, future in ipairs(futures) do assert(n == 57 and future:wait() or future:get() == n) end
      assert.same({ "crash", 5 }, { futures[57]:error().kind, futures[57]:error().attempts })
      assert.equal(5, pool:stats().workers_lost)
    end)
  end)
end)

describe("one worker of four that fails everything at once", function()
  it("is set aside with a message, and its retries go elsewhere", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 4 }
      pool:wait_for(4)
      local faulty = pool:workers()[2]
      local function task(n)
        if mw.current().worker == 2 then error("no disk") end
        mw.sleep(0.001)
        return n
      end
      await("it to be set aside", function()
        assert.same(probe.range(100), pool:with { retries = 1 }:map(task, probe.range(100)))
        return faulty.state == "set aside"
      end)
      assert.same(probe.range(100), pool:map(task, probe.range(100)))
    end)
    assert.matches("^mw: worker 2 [^\n]* is set aside\n$", run.stderr)
  end)
end)

local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

local ENDLESS = {
  { "an endless loop", "while true do pcall(function() while true do end end) end", 0 },
  { "a C call", "require('hazard').spin()", 0 },
  { "a shell's jobs", "os.execute('sleep 99 & echo $! >> $TMPDIR/mark-job; sleep 99')", 1 },
  {
    "jobs in a group and a session of their own",
    [[os.execute('for own in "timeout 99" setsid; do $own sleep 99 & echo $! >> $TMPDIR/mark-job;'
      .. ' done; sleep 99')]],
    2,
  },
}

for _, case in ipairs(ENDLESS) do
  local what, source, jobs = table.unpack(case)
  describe("a task that is stuck in " .. what, function()
    it("stops with all its processes when it is cancelled", function()
      local run = scenario.run(function()
        local pool <close> = mw.pool { workers = 1 }
        local future = pool:submit(function()
          probe.mark("worker")
          load(source)()
        end)
        local worker = probe.await_mark("worker")
        for i = 1, jobs do probe.await_mark("job", i) end
        assert.is_true(future:cancel())
        assert.equal("cancelled", future:error().kind)
        probe.await_end(worker)
        assert.equal(2, pool:submit(math.abs, -2):get())
        await("only master and worker to be left", function()
          return #probe.processes_in(os.getenv("TMPDIR")) == 2
        end)
      end)
      assert.equal("", run.stderr)
    end)

    it("stops with all its processes at its timeout", function()
      scenario.run(function()
        local pool <close> = mw.pool { workers = 1 }
        local future = pool:with { timeout = 0.2 }:submit(load(source))
        future:wait()
        assert.equal("timeout", future:error().kind)
        assert.equal(2, pool:submit(math.abs, -2):get())
        await("only master and worker to be left", function()
          return #probe.processes_in(os.getenv("TMPDIR")) == 2
        end)
      end)
    end)
  end)
end

describe("a worker that is killed for one task's timeout", function()
  it("costs the tasks behind it nothing, and keeps its groups", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:workers()[1]:join("gpu", "card 0")
      local view = pool:with { groups = "gpu", max_crashes = 1 }
      local function task(seconds)
        mw.sleep(seconds)
        return mw.current().attempt .. " " .. mw.current().groups.gpu
      end
      view:submit(task, 0):get()
      local stuck, futures = view:with { timeout = 0.1, retries = 1 }:submit(task, 1000), {}
      for i = 1, 20 do futures[i] = view:submit(task, 0) end
      for _, future in ipairs(futures) do assert.equal("1 card 0", future:get()) end
      stuck:wait()
      assert.same({ "timeout", 2 }, { stuck:error().kind, stuck:error().attempts })
      assert.equal(0, pool:stats().workers_lost)
    end)
  end)
end)

local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

local SHELL = "require('spec.support.probe').sleep_in_shell"
local ENDLESS = {
  { "an endless loop", "while true do pcall(function() while true do end end) end" },
  { "a C call", "require('hazard').spin()" },
  { "`sleep 999 & sleep 999`", SHELL .. "()" },
  { "a shell whose job has a group of its own", SHELL .. "('timeout 999')" },
  { "a shell whose job has a session of its own", SHELL .. "('setsid')" },
}

for _, case in ipairs(ENDLESS) do
  local what, source = table.unpack(case)
  local has_job = source:find("shell") ~= nil
  describe("a task that is stuck in " .. what, function()
    it("stops with all its processes when it is cancelled", function()
      local run = scenario.run(function()
        local pool <close> = mw.pool { workers = 1 }
        local future = pool:submit(function()
          probe.mark("worker")
          load(source)()
        end)
        local worker = probe.await_mark("worker")
        if has_job then probe.await_mark("job") end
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

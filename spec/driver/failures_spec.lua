local kit = require "spec.driver.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

local function refuse_three(n) return n == 3 and error { code = n } or n end

kit.drive_on_each_transport("a driver's failures", function(drive, transport)
  it("by default stop the run, and are raised", function()
    local state = {}
    local failure = kit.raised(drive, {
      state = state, setup = kit.adding(kit.range(9)), work = refuse_three, on_result = kit.collect,
    })
    assert.same({ "error", { code = 3 }, { 1, 2 } }, { failure.kind, failure.value, state })
  end)

  it("go to on_failure, which may add tasks", function()
    local state, stats = drive {
      setup = kit.adding(kit.range(4)), work = refuse_three, on_result = kit.collect,
      on_failure = function(d, task, failure) d:add(10 * task + failure.value.code) end,
    }
    assert.same({ { 1, 2, 4, 33 }, 4, 1 }, { state, stats.done, stats.failed })
  end)

  it("come only after the retries, which a task can set for itself", function()
    assert.same({ default = 2, own = 4 }, (drive {
      retries = 1,
      setup = function(d) d:add("default"); d:add("own", { retries = 3 }) end,
      work = function() error("again") end,
      on_failure = function(d, task, failure) d.state[task] = failure.attempts end,
    }))
  end)

  it("include each task that no worker can run, once the others are done", function()
    local run = kit.script([[
      local _, stats = mw.drive {
        transport = ..., workers = 1, work = tostring,
        setup = function(d)
          for n = 1, 500 do d:add(n, { groups = "absent" }) end
          d:add(0)
        end,
        on_failure = function(d, _, failure)
          assert(d:counts().done == 1 and failure.kind == "unschedulable")
        end,
      }
      print(stats.failed)]], transport)
    assert.equal("500\n", run)
  end)

  it("include an init that raises", function()
    kit.contains("no licence", kit.raised(drive, {
      init = function() error("no licence") end, setup = kit.adding { 1 },
    }))
  end)

  for _, callback in ipairs { "setup", "on_worker", "on_result", "on_failure", "on_cycle" } do
    it(("include an error in %s, which is raised as it was"):format(callback), function()
      local problem, calls, pool = {}, 0, nil
      local options = { setup = kit.adding(kit.range(5)), work = refuse_three, on_failure = type }
      options[callback] = function(d) calls, pool = calls + 1, d.pool; error(problem) end
      assert.equal(problem, kit.raised(drive, options))
      assert.same({ 1, "mw.pool (closed)" }, { calls, tostring(pool) })
    end)
  end
end)

describe("a driver's task", function()
  it("fails as a crash or a timeout without harm to the others", function()
    assert.same({ crash = "crash", hang = "timeout", fine = true }, (mw.drive {
      workers = 2,
      max_crashes = 1,
      setup = function(d) d:add("crash"); d:add("hang", { timeout = 0.05 }); d:add("fine") end,
      work = function(task)
        if task == "crash" then os.exit(3) elseif task == "hang" then mw.sleep(999) end
      end,
      on_result = function(d, task) d.state[task] = true end,
      on_failure = function(d, task, failure) d.state[task] = failure.kind end,
    }))
  end)
end)

describe("a driver that raises", function()
  it("leaves no process, thread or descriptor, and says nothing", function()
    local run = scenario.run(function()
      mw.pool { workers = 1 }:close() -- a sanitizer starts a thread of its own with the first
      local before = probe.holdings()
      assert.is_false(pcall(mw.drive, {
        workers = 2,
        setup = function(d) d:add(0); d:add(999) end,
        work = mw.sleep,
        on_result = error,
      }))
      probe.expect_no_more_than(before)
    end)
    assert.equal("", run.stderr)
  end)
end)

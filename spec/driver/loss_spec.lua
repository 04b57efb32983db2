local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

for _, case in ipairs { { "killed", "sigkill", 30 }, { "frozen", "sigstop", 1 } } do
  local how, signal, lost_after = table.unpack(case)

  -- Worker 1 has the only copy of a block, and is struck in the third of six tasks that need it.
  local function strike(adjust)
    return ([[
      package.path = %q
      local mw, probe, assert = require "mw", require "spec.support.probe", require "luassert"
      local options = {
        workers = 2,
        lost_after = %s,
        benchmark = function() return 7 end,
        on_worker = function(_, worker)
          if worker.id == 1 and #probe.marks("struck") == 0 then
            worker:join("block", { 100 })
            worker:join("gpu")
          end
        end,
        setup = function(d)
          d.pool:wait_for(2)
          collectgarbage()
          for n = 1, 6 do d:add(n, { groups = "block" }) end
        end,
        work = function(n)
          if n == 3 and #probe.marks("struck") == 0 then
            probe.mark("struck")
            probe.kill(mw.current().pid, %q)
          end
          return mw.current().groups.block[1] + n
        end,
        on_result = function(d, _, result) table.insert(d.state, result) end,
      }
      local function expect_all_results()
        local state, stats = mw.drive(options)
        table.sort(state)
        assert.same({ 101, 102, 103, 104, 105, 106 }, state)
        assert.is_true(stats.workers_lost >= 1)
      end
    ]]):format(package.path, lost_after, signal) .. adjust
  end

  describe(("a driver whose worker is %s"):format(how), function()
    it("hears of it, with its groups and their values, before any task is unschedulable", function()
      scenario.run(strike [[
        local heard = 0
        function options.on_lost(d, worker)
          if worker.id == 1 then
            heard = heard + 1
            assert.same({ block = { 100 }, gpu = true }, worker.groups)
            assert.same({ probe.await_mark("struck"), 7 }, { worker.pid, worker.benchmark })
          end
          for _, other in ipairs(d.pool:workers()) do assert.not_equal(worker, other) end
          for group, value in pairs(worker.groups) do d.pool:workers()[1]:join(group, value) end
        end
        expect_all_results()
        assert.equal(1, heard)]])
    end)

    it("can give its groups to the stand-in, if it was the only one", function()
      scenario.run(strike [[
        options.workers = 1
        function options.on_lost(d, worker)
          for group, value in pairs(worker.groups) do d.pool:workers()[1]:join(group, value) end
        end
        expect_all_results()]])
    end)

    it("by default hands on the groups that have values, and only those", function()
      scenario.run(strike [[
        function options.on_cycle(d)
          local holders = 0
          for _, worker in ipairs(d.pool:workers()) do
            if worker.state ~= "lost" then
              assert.is_nil(worker.groups.gpu)
              holders = holders + (worker.groups.block and 1 or 0)
            end
          end
          assert.equal(1, holders)
        end
        expect_all_results()]])
    end)

    it("fails the tasks as unschedulable if on_lost hands nothing on", function()
      scenario.run(strike [[
        local heard = false
        function options.on_lost() heard = true end
        function options.on_failure(_, _, failure)
          assert.same({ true, "unschedulable" }, { heard, failure.kind })
        end
        local _, stats = mw.drive(options)
        assert.is_true(stats.done + stats.failed == 6 and stats.failed >= 4)]])
    end)
  end)
end

describe("the default hand-over", function()
  it("spreads the groups, and leaves alone those that have another member", function()
    scenario.run(function()
      local held = {}
      mw.drive {
        workers = 2,
        on_worker = function(_, worker)
          if worker.id == 3 then worker:join("reissued", "new") end
          if worker.id == 2 then worker:join("shared", "own") end
          if worker.id > 1 then return end
          for _, group in ipairs { "a", "b", "shared", "reissued" } do worker:join(group, "old") end
        end,
        setup = function(d)
          d.pool:wait_for(2)
          local victim = d.pool:workers()[1]
          probe.kill(victim.pid)
          await("it to be gone", function() return victim.state == "gone" end)
          for _, group in ipairs { "a", "b", "shared", "reissued" } do
            d:add(group, { groups = group })
          end
        end,
        work = function(group) return mw.current().groups[group], mw.current().worker end,
        on_result = function(_, group, ...) held[group] = { ... } end,
      }
      assert.same({ { "own", 2 }, { "new", 3 } }, { held.shared, held.reissued })
      assert.same({ "old", "old", 5 }, { held.a[1], held.b[1], held.a[2] + held.b[2] })
    end)
  end)

  it("takes place even if no stand-in can start", function()
    scenario.run(function()
      local state = mw.drive {
        workers = 2,
        benchmark = function() return mw.current().worker > 2 and os.exit(3) end,
        on_worker = function(_, worker) return worker.id == 1 and worker:join("block", 42) end,
        setup = function(d)
          d.pool:wait_for(2)
          local victim = d.pool:workers()[1]
          probe.kill(victim.pid)
          await("it to be gone", function() return victim.state == "gone" end)
          d:add(1, { groups = "block" })
        end,
        work = function() return mw.current().groups.block end,
        on_result = function(d, _, result) d.state = result end,
      }
      assert.equal(42, state)
    end)
  end)
end)

describe("a frozen worker", function()
  it("comes back with no groups, meets on_worker again, and delivers nothing twice", function()
    scenario.run(function()
      local meetings, first = 0, nil
      local state = mw.drive {
        workers = 1,
        lost_after = 1,
        on_worker = function(_, worker)
          if worker.id > 1 then return end
          meetings, first = meetings + 1, worker
          assert.same({}, worker.groups)
          worker:join(meetings)
          return meetings
        end,
        setup = function(d) d:add("freeze") end,
        work = function(task, data)
          if task == "freeze" and #probe.marks("frozen") == 0 then
            probe.mark("frozen")
            probe.kill(mw.current().pid, "sigstop")
          end
          return data, mw.current().groups
        end,
        on_result = function(d, task, ...)
          assert.is_nil(d.state[task])
          d.state[task] = { ... }
          if task ~= "freeze" then return end
          probe.thaw(probe.await_mark("frozen"))
          await("its return", function() d.pool:poll(); return meetings > 1 end)
          assert.equal(1, first.id)
          d:add("after", { groups = meetings })
        end,
      }
      assert.same({ 2, { [2] = true } }, state.after)
    end)
  end)

  it("keeps its task, groups and data under on_suspend = 'wait'", function()
    scenario.run(function()
      local meetings = 0
      local state, stats = mw.drive {
        workers = 1,
        lost_after = 0.2,
        on_suspend = "wait",
        on_worker = function(_, worker)
          meetings = meetings + 1
          worker:join("block", 5)
          return "data"
        end,
        on_lost = function() error("it was taken for lost") end,
        setup = function(d)
          d:add(1, { groups = "block" })
          d.pool:wait_for(1)
          local worker = d.pool:workers()[1]
          probe.freeze(probe.await_mark("began"))
          await("its suspension", function() return worker.state == "suspended" end)
          probe.mark("go")
          probe.thaw(worker.pid)
        end,
        work = function(_, data)
          probe.mark("began")
          probe.await_mark("go")
          return data, mw.current().groups.block, mw.current().attempt
        end,
        on_result = function(d, _, ...) d.state = { ... } end,
      }
      assert.same({ { "data", 5, 1 }, 1, 0 }, { state, meetings, stats.workers_lost })
    end)
  end)
end)

describe("an error in on_lost", function()
  it("ends the run and is raised", function()
    scenario.run(function()
      local problem = {}
      local _, raised = pcall(mw.drive, {
        workers = 1,
        setup = function(d) d:add(1) end,
        work = function() os.exit(1) end,
        on_lost = function() error(problem) end,
      })
      assert.equal(problem, raised)
    end)
  end)
end)

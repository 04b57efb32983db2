require "mw" -- first, so that its parts are not loaded a second time
local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"
local run = require "mw.workflow.run"

describe("a workflow with more ready tasks than are started at once", function()
  it("holds little for those that wait, and lets urgent ones overtake", function()
    kit.run(function()
      local flow, kilobytes = flows.of {
        { "first", priority = 1 }, { "x", after = "first", priority = 1 },
        { "y", after = "first", priority = 1 }, { "z", after = "first", priority = 1 },
      }, {}
      for _ = 1, 1000 do flow:task { "note", "ordinary" } end
      -- The pause keeps other tasks from being sent ahead.
      flow:monitor("first", function() end)
      flow:monitor("z", function(control)
        collectgarbage()
        table.insert(kilobytes, collectgarbage("count"))
        control:stop()
      end)
      for _, most in ipairs { 10, math.huge } do
        run.MOST_STARTED = most
        assert.equal("first x y z", (flows.order(flow)))
      end
      assert.is_true(kilobytes[1] + 1000 < kilobytes[2])
    end)
  end)

  it("does all, and holds up no task that needs other workers", function()
    kit.run(function()
      run.MOST_STARTED = 1
      local flow = flows.of {
        { "a", "await special" }, { "b" }, { "c" }, { "special", "mark special", cores = 1 },
      }
      assert.equal(4, flows.run(flow, { workers = 2 }).stats.done)
      assert.equal("a b c special", disk.take_sorted_notes())
    end)
  end)
end)

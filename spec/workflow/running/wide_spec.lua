local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"

describe("a very wide workflow #plain", function()
  it("takes little memory for the tasks that wait, and urgent ones still overtake", function()
    kit.run(function()
      local flow, kilobytes = flows.of {
        { "first", priority = 1 },
        { "x", after = "first", priority = 1 }, { "y", after = "first", priority = 1 },
        { "z", after = "first", priority = 1 },
      }, nil
      for _ = 1, 25000 do flow:task { "note", "ordinary" } end
      -- The pause keeps other tasks from being sent ahead.
      flow:monitor("first", function() end)
      flow:monitor("z", function(run)
        collectgarbage()
        kilobytes = collectgarbage("count")
        run:stop()
      end)
      assert.is_true(flows.run(flow).stopped)
      assert.same({ "first", "x", "y", "z" }, disk.take_notes())
      assert(kilobytes / 25000 < 4, ("%.1f KiB for each task"):format(kilobytes / 25000))
    end)
  end)
end)

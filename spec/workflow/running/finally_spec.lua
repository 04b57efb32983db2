local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"
local site = require "spec.exec.site"

describe("`finally`", function()
  it("runs on the master at the end, after a stop too; a command, only if all is well", function()
    local runs = site.everywhere(function()
      local seen = {}
      for _, line in ipairs { "echo fine", "echo stop", "false" } do
        local flow = flows.of { { "a", line, stdout = "a" }, { "b", after = "a" } }
        flow:monitor("a", function(run) if disk.read("a") == "stop\n" then run:stop() end end)
        flow:finally(function(outcome) seen[#seen + 1] = flows.states(outcome) end)
        flow:finally { "cat", "a" }
        flows.run(flow)
      end
      assert.same({ "a=done b=done", "a=done b=cancelled", "a=failed b=failed" }, seen)
    end)
    for _, run in ipairs(runs) do assert.equal("fine\nstop\n", run.stdout) end
  end)

  it("fails the run if its command fails, and raises its function's error", function()
    kit.run(function()
      local flow = flows.of { { "a", stdout = "a" } }
      flow:finally { shell = "echo no room >&2; exit 5" }
      local outcome = flows.run(flow)
      assert.is_false(outcome.ok)
      assert.matches("^the final command failed: .*status 5:\nno room", outcome.why)
      flow:finally(function() error { code = 7 } end)
      assert.same({ false, { code = 7 } }, { pcall(flows.run, flow) })
      assert.equal("a", disk.take_sorted_notes())
    end)
  end)
end)

local example = require "spec.examples.example"
local folder = require "spec.support.folder"

describe("the sweep example", function()
  local undisturbed

  setup(function()
    local dir <close> = folder.new()
    undisturbed = example.succeed(dir, "sweep.lua").stdout
  end)

  it("prints a row for each point, and one server's waits are as theory predicts", function()
    local rows = 0
    for load, servers, wait in undisturbed:gmatch("\n(%S+)\t(%S+)\t(%S+)") do
      rows = rows + 1
      if servers == "1" then assert.near(1, wait / (load / (1 - load)), 0.1) end
    end
    assert.equal(20, rows)
  end)

  it("resumes after a kill, and prints the same table", function()
    local dir <close> = folder.new()
    do
      local doomed <close> = example.start(dir, "sweep.lua")
      doomed:await_output("\n0.5\t2\t")
      doomed:kill("sigkill")
    end
    local resumed = example.succeed(dir, "sweep.lua")
    assert.equal(undisturbed, resumed.stdout)
    assert.is_true(tonumber(resumed.stderr:match("reused (%d+) of 20")) >= 2)
  end)
end)

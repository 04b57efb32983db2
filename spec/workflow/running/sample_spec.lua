-- A failure here means that users' workflows would start afresh. Mend the code, not the sample.
local folder = require "spec.support.folder"
local kit = require "spec.remote.kit"
local program = require "spec.support.program"

local function sample(name) return assert(kit.read("spec/fixtures/checkpoints/" .. name)) end

local FILES = {
  ["flow.adl"] = "task a cp in a -i in -o a\ntask b cat a a > b -i a\ntransient a\n",
  ["in"] = "text\n", b = "text\ntext\n", c = "2\n",
}

local function rerun(changes)
  local place <close> = folder.new()
  for name, text in pairs(FILES) do place:write(name, changes[name] or text) end
  place:write("run.mw", sample("workflow-1.mw"))
  return kit.expect(0, program.run_lua(sample("workflow.lua"), { cwd = place.path })).stdout
end

describe("the sample workflow-1.mw", function()
  it("shows in mw inspect", function()
    local run = kit.expect(0, kit.mw { "inspect", "spec/fixtures/checkpoints/workflow-1.mw" })
    assert.matches("\nformat +1\n.*\nresults +%d+ stored", run.stdout)
  end)

  it("is wholly reused by the script that made it, with its results and its stop", function()
    assert.equal("a reused\nb reused\nc reused\nd cancelled\nsaid\n", rerun {})
  end)

  it("still tells what is stale", function()
    assert.equal("a reused\nb reused\nc done\nd done\nsaid\n", rerun { c = "spoilt" })
  end)
end)

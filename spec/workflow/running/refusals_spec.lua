local folder = require "spec.support.folder"
local program = require "spec.support.program"
local probe = require "spec.support.probe"

describe("a workflow is refused with its file and line, before anything runs,", function()
  for _, case in ipairs {
    { "a cycle of files", "2: the tasks form a cycle: a %-> b %-> a", [[
      flow:task { "true", name = "a", inputs = "x", outputs = "y" }
      flow:task { "true", name = "b", inputs = "y", outputs = "x" }]] },
    { "a task after itself", "2: the tasks form a cycle: a %-> a", [[
      flow:task { "true", name = "a", after = "a" }]] },
    { "a task that reads its output", "2: task 'a' reads 'x', which it writes itself", [[
      flow:task { "true", name = "a", inputs = "x", outputs = "x" }]] },
    { "two writers of a file", "3: task 'b' writes 'x', and so does task 'a' %(.*:2%)", [[
      flow:task { "true", name = "a", outputs = "x" }
      flow:task { "true", name = "b", stdout = "./x" }]] },
    { "a writer of another's folder", "3: task 'b' writes 'd', and so does task 'a'", [[
      flow:task { "true", name = "a", outputs = "d/x" }
      flow:task { "true", name = "b", outputs = "d" }]] },
    { "a missing input", "2: task 'a' reads 'x', which does not exist, and no task writes it", [[
      flow:task { "true", name = "a", inputs = "x" }]] },
    { "a missing program", "2: task 'a' reads 'sim', which does not exist", [[
      flow:task { "./sim", name = "a", outputs = "x" }]] },
    { "a name used twice", "3: there is already a task 'a', at .*:2", [[
      flow:task { "true", name = "a" }
      flow:task { "true", name = "a" }]] },
    { "an unknown parent", "2: there is no task 'b'", 'flow:task { "true", after = "b" }' },
    { "a monitor of no task", "2: there is no task 'b'", 'flow:monitor("b", print)' },
    { "a transient with no writer", "2: no task writes the transient file", 'flow:transient "x"' },
    { "a misspelt field", "2: .*'ouputs'", 'flow:task { "true", ouputs = "x" }' },
    { "a misspelt option", "2: .*'wokers'", "flow:run { wokers = 1 }" },
    { "a final that cannot run", "2: .*function, or command such as", 'flow:finally "ls"' },
  } do
    it("for " .. case[1], function()
      local place <close> = folder.new()
      local start = 'local flow = require("mw").workflow(); flow:task { "touch", "ran" }\n'
      local run = program.run_lua(start .. case[3] .. "\nflow:run {}", { cwd = place.path })
      assert.equal(1, run.status)
      assert.matches("^[^\n]*script%.lua:" .. case[2], run.stderr)
      assert.same({}, probe.list(place.path))
    end)
  end
end)

local cjson = require "cjson"
local folder = require "spec.support.folder"
local kit = require "spec.workflow.readers.kit"

local function mw(source, ...)
  local dir <close> = folder.new()
  dir:write("w", source)
  return kit.mw(dir, ...)
end

describe("mw check", function()
  it("measures a workflow, and only warns of what is missing", function()
    local run = mw(kit.figure("", "sub"), "check", "w")
    assert.equal(0, run.status)
    assert.equal("tasks          6\nedges          5\ncritical path  2 (1 -> 6)\n", run.stdout)
    assert.matches("mw: warning: w:4: task '1' reads '1.in'", run.stderr, 1, true)
  end)

  it("writes JSON with every warning, whatever the names", function()
    local run = mw("foreach I in 1..30 { task '\233\"\\'${I} sh -i ${I} }", "check", "w", "--json")
    local report = cjson.decode(run.stdout)
    assert.same({ 30, 0, 1, 30, { 'é"\\1' } },
      { report.tasks, report.edges, report.critical_path, #report.warnings, report.critical_tasks })
    assert.matches("mw: and 10 more", run.stderr, 1, true)
  end)

  it("gives recorded costs in seconds", function()
    local run = mw([[{ "workflow": { "specification": { "tasks": [{ "id": "a" }, { "id": "b" }] },
      "execution": { "tasks": [{ "id": "a", "runtimeInSeconds": 0.1 },
        { "id": "b", "runtimeInSeconds": 0.2 }] } } }]], "check", "w")
    assert.matches("work           0.3 s\ncritical path  0.2 s (b)\n", run.stdout, 1, true)
  end)
end)

describe("mw graph", function()
  it("writes DOT in which names stay text", function()
    local run = mw([[
      task '"]; \N' sh -o x
      task '%é&lt;' sh -i x
      task node sh]], "graph", "w")
    assert.equal([[
digraph workflow {
  node [shape=box];
  "\"]; \\N";
  "&#37;é&#38;lt;";
  "node";
  "\"]; \\N" -> "&#37;é&#38;lt;";
}
]], run.stdout)
  end)
end)

for _, command in ipairs { "check", "graph" } do
  describe("mw " .. command, function()
    it("ends with status 2 for an invalid workflow, a script or no file", function()
      for message, run in pairs {
        ["w:2: 'task' needs a name and a program"] = mw("task a b\ntask c", command, "w"),
        ["w: this is a Lua script, not a workflow"] = mw("print 'it ran'", command, "w"),
        ["cannot read 'other': No such file"] = mw("", command, "other"),
      } do
        assert.same({ 2, "", "mw: " .. message },
          { run.status, run.stdout, run.stderr:sub(1, 4 + #message) })
      end
    end)
  end)
end

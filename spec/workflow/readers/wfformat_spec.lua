local kit = require "spec.workflow.readers.kit"
local savings = require "spec.workflow.readers.savings"

local CLEAN = [[
{ "schemaVersion": "1.5", "workflow": {
  "specification": {
    "tasks": [
      { "id": "split", "parents": [], "children": ["slow", "é"], "outputFiles": ["part"] },
      { "id": "slow", "parents": ["split"], "children": null, "inputFiles": ["part"] },
      { "id": "é" },
      { "id": "join", "parents": ["slow", "\u00e9"] }
    ],
    "files": [{ "id": "part", "sizeInBytes": 5000000000 }]
  },
  "execution": { "tasks": [
    { "id": "join", "runtimeInSeconds": 0 },
    { "id": "é", "runtimeInSeconds": 2 },
    { "id": "slow", "runtimeInSeconds": 7.5 },
    { "id": "split", "runtimeInSeconds": 0.25 }
  ] }
} }
]]

local function load(source) return kit.load("w.json", source) end
local function changed(old, new) return (CLEAN:gsub(old, new, 1)) end

describe("a WfFormat file", function()
  it("has an edge wherever a parent or a child says so, and a cost for each task", function()
    local graph = load(CLEAN)
    local length, steps = graph:critical_path()
    assert.same({ 4, 4, 7.75 }, { #graph.steps, graph.edge_count, length })
    assert.same({ "split", "slow", "join" }, kit.names(steps))
  end)

  it("keeps the sizes of files", function()
    local steps = load(CLEAN).by_name
    assert.same({ { name = "part", bytes = 5e9 } }, steps.slow.input_files)
    assert.equal(steps.split.output_files[1], steps.slow.input_files[1])
  end)

  it("counts a task with no runtime as 1, and warns if others have one", function()
    local graph = load(changed(',%s*"execution".*] }', ""))
    assert.same({ 3, {} }, { graph:critical_path(), graph.warnings })
    graph = load(changed("7.5", "null"))
    assert.matches("w.json:5: task 'slow' has no runtime", graph.warnings[1], 1, true)
  end)

  for name, save in pairs(savings) do
    it("is the same with " .. name, function()
      assert.same(kit.essence(load(CLEAN)), kit.essence(load(save(CLEAN))))
    end)
  end

  for expected, source in pairs {
    [":7: invalid JSON: expected comma"] = changed('"é" },', '"é" }'),
    [":14: invalid JSON: expected value, at 'NaN },'"] = changed("7.5", "NaN"),
    [":1: invalid JSON: found too many nested"] = ("["):rep(2000),
    [": this JSON is not WfFormat"] = "[1]",
    [": 'workflow' has no 'specification'"] = '{ "workflow": { "jobs": [] } }',
    [": item 3 of 'tasks' needs a string as its 'id'"] = changed('"id": "é"', '"id": 3'),
    [":5: 'parents' must be a list"] = changed('%["split"%]', '"split"'),
    [":5: item 1 of 'parents' must be a string"] = changed('%["split"%]', "[null]"),
    [":5: there is no task 'spilt'"] = changed('%["split"%]', '["spilt"]'),
    [":6: there is already a task 'slow'"] = changed('"id": "é"', '"id": "slow"'),
    [":14: 'runtimeInSeconds' must be a number from 0 up"] = changed("7.5", "-1"),
    [":4: the tasks form a cycle"] = changed("%[%]", '["join"]'),
  } do
    it("is refused with the cause" .. expected, function()
      assert.equal("w.json" .. expected, kit.refusal("w.json", source):sub(1, 6 + #expected))
    end)
  end
end)

local example = require "spec.examples.example"
local folder = require "spec.support.folder"

local function measure(...)
  local dir <close> = folder.new()
  local rows = {}
  for line in example.succeed(dir, "matrix/measure.lua", ...).stderr:gmatch("\n( +%d[^\n]+)") do
    local k, groups, bytes, recalled, lost, verdict =
      line:match("(%d+) +(%a+) +%d+ +(%d+) +%S+ +(%d+) +%S+ +(%d+) +(%a+)")
    rows[#rows + 1] = { line = line, k = tonumber(k), groups = groups == "yes", verdict = verdict,
      bytes = tonumber(bytes), recalled = tonumber(recalled), lost = tonumber(lost) }
  end
  return rows
end

describe("the matrix example", function()
  -- How many tasks are recalled depends on the machine's load, so their blocks are left out.
  it("moves 3n³/k numbers without groups and 2n³/k + n² with them, recalls aside", function()
    local n, rows = 120, measure("120", "20", "30", "40", "60")
    assert.equal(8, #rows)
    for i, row in ipairs(rows) do
      local numbers = row.groups and 2 * n ^ 3 / row.k + n ^ 2 or 3 * n ^ 3 / row.k
      local resent = row.recalled * (row.groups and 1 or 2) * row.k ^ 2
      assert.near(1, (row.bytes / 8 - resent) / numbers, 0.05, row.line)
      assert.same({ i % 2 == 0, 0, "equal" }, { row.groups, row.lost, row.verdict })
    end
  end)

  it("gives the serial product after a worker is killed", function()
    local rows = measure("--kill", "60", "12", "30")
    assert.equal(4, #rows)
    for _, row in ipairs(rows) do assert.same({ 1, "equal" }, { row.lost, row.verdict }) end
  end)

  it("multiplies as the definition says", function()
    local matrix = dofile("examples/matrix/matrix.lua")
    assert.same({ 19, 22, 43, 50 }, matrix.multiply({ 1, 2, 3, 4 }, { 5, 6, 7, 8 }))
  end)

  it("refuses a block size that does not divide the size", function()
    local dir <close> = folder.new()
    local run = example.run(dir, "matrix/measure.lua", "10", "3")
    assert.equal(2, run.status)
    assert.matches("^usage:", run.stderr)
  end)
end)

local example = require "spec.examples.example"
local folder = require "spec.support.folder"
local mw = require "mw"

local paths = dofile("examples/paths/paths.lua")

describe("the shortest paths example", function()
  it("gives the serial lengths, even with more members than nodes", function()
    local pool <close> = mw.pool { workers = 4 }
    for seed, case in ipairs { { 1, 8 }, { 3, 31 }, { 4, 40 }, { 4, 2 } } do
      local edges = paths.random(case[2], seed)
      assert.same(paths.serial(edges), paths.parallel(pool, case[1], edges))
    end
  end)

  it("finds the detours of a known graph", function()
    local X = math.huge
    assert.same({ { 0, 3, 1, 4 }, { X, 0, X, 1 }, { X, 2, 0, 3 }, { X, 7, X, 0 } },
      paths.serial { { 0, 5, 1, 9 }, { X, 0, X, 1 }, { X, 2, 0, X }, { X, 7, X, 0 } })
  end)

  it("runs as a program, and refuses a wrong size", function()
    local dir <close> = folder.new()
    assert.matches("\nequal\n$", example.succeed(dir, "paths/solve.lua", "20", "2").stdout)
    assert.equal(2, example.run(dir, "paths/solve.lua", "many").status)
  end)
end)

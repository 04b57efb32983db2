local example = require "spec.examples.example"
local folder = require "spec.support.folder"
local mw = require "mw"

local sor = dofile("examples/sor/sor.lua")

describe("the SOR example", function()
  it("gives exactly the serial grid, for bands of any height", function()
    local pool <close> = mw.pool { workers = 4 }
    for _, case in ipairs { { 1, 9 }, { 3, 16 }, { 4, 5 }, { 4, 2 }, { 4, 21, 7 } } do
      local problem = { n = case[2], tolerance = 1e-4, most_iterations = case[3] }
      assert.same({ sor.serial(problem) }, { sor.parallel(pool, case[1], problem) })
    end
  end)

  it("gives the middle of the plate the mean of its four edges", function()
    assert.near((100 + 50) / 4, sor.serial { n = 15, tolerance = 1e-9 }[9][9], 1e-6)
  end)

  it("runs as a program, and refuses a wrong size", function()
    local dir <close> = folder.new()
    assert.matches("37.5000 in the middle\nequal\n$",
      example.succeed(dir, "sor/solve.lua", "11", "2").stdout)
    assert.equal(2, example.run(dir, "sor/solve.lua", "0").status)
  end)
end)

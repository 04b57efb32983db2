local example = require "spec.examples.example"
local folder = require "spec.support.folder"
local mw = require "mw"

package.path = "examples/puzzle/?.lua;" .. package.path
local generator = require "generator"
local solver = require "solver"
local stealing = require "stealing"

describe("IDA* with work stealing", function()
  it("finds the serial length and count of nodes, however near the goal is", function()
    local pool <close> = mw.pool { workers = 3 }
    for _, moves in ipairs { 0, 1, 9, 10, 11, 30 } do
      local tiles = generator.puzzles { seed = moves, count = 1, moves = moves }[1].tiles
      assert.same({ solver.solve(tiles) }, { stealing.solve(pool, tiles) })
    end
  end)

  it("runs as a program, and refuses a position with no solution", function()
    local dir <close> = folder.new()
    local rest = "4 5 6 7 8 9 10 11 12 13 14 15"
    assert.equal("length 3\nnodes 4\n",
      example.succeed(dir, "puzzle/solve.lua", "1 2 3 0", rest).stdout)
    local run = example.run(dir, "puzzle/solve.lua", "0 2 1 3", rest)
    assert.same({ 2, "" }, { run.status, run.stdout })
    assert.matches("cannot reach", run.stderr)
  end)
end)

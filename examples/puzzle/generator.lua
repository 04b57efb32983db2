-- Makes puzzles by sliding tiles at random from the goal, so that each has a solution.
local solver = require "solver"

local generator = {}

---@param moves integer
---@return Tiles
local function scramble(moves)
  local tiles = {}
  for square = 1, 16 do tiles[square] = square - 1 end
  local blank, previous = 1, 0
  while moves > 0 do
    local near = solver.neighbors[blank]
    local square = near[math.random(#near)]
    if square ~= previous then
      tiles[blank], tiles[square] = tiles[square], 0
      blank, previous, moves = square, blank, moves - 1
    end
  end
  return tiles
end

---The same arguments give the same puzzles. Reseeds `math.random`.
---@param options { seed: integer, count: integer, moves: integer }
---@return Puzzle[]
function generator.puzzles(options)
  math.randomseed(options.seed)
  local puzzles = {}
  for i = 1, options.count do
    puzzles[i] = { id = tostring(i), tiles = scramble(options.moves) }
  end
  return puzzles
end

return generator

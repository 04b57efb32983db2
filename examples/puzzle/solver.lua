-- Shortest solutions of the 15-puzzle, by Korf's iterative-deepening A* (IDA*).
local solver = {}

---The tiles row by row, with 0 for the blank. The goal is 0 1 2 ... 15.
---@alias Tiles integer[]

---The squares that the blank can reach from each square: up, left, right, down.
---Published node counts depend on this order.
---@type integer[][]
solver.neighbors = {}

-- distance[tile][square] is how far that tile is from home, in rows plus columns.
local distance = {}
for tile = 1, 15 do distance[tile] = {} end

for square = 1, 16 do
  local row, column = (square - 1) // 4, (square - 1) % 4
  local near = {}
  if row > 0 then near[#near + 1] = square - 4 end
  if column > 0 then near[#near + 1] = square - 1 end
  if column < 3 then near[#near + 1] = square + 1 end
  if row < 3 then near[#near + 1] = square + 4 end
  solver.neighbors[square] = near
  for tile = 1, 15 do
    distance[tile][square] = math.abs(row - tile // 4) + math.abs(column - tile % 4)
  end
end

---Half of all positions cannot reach the goal, and a search from one would never end.
---@param tiles Tiles
---@return boolean
function solver.is_solvable(tiles)
  -- No move changes the parity of the blank's row plus the pairs that are out of order.
  local sum = 0
  for square, tile in ipairs(tiles) do
    if tile == 0 then sum = sum + (square - 1) // 4 end
    for later = square + 1, 16 do
      if 0 < tiles[later] and tiles[later] < tile then sum = sum + 1 end
    end
  end
  return sum % 2 == 0
end

---@class Position
---@field tiles Tiles
---@field blank integer its square
---@field previous integer the square that it has come from, or 0
---@field estimate integer the goal is at least so many moves away

---The positions after each move but the one that undoes the last.
---@param position Position
---@return Position[]
function solver.successors(position)
  local found, blank = {}, position.blank
  for _, square in ipairs(solver.neighbors[blank]) do
    if square ~= position.previous then
      local tiles, tile = table.move(position.tiles, 1, 16, 1, {}), position.tiles[square]
      tiles[blank], tiles[square] = tile, 0
      found[#found + 1] = { tiles = tiles, blank = square, previous = blank,
        estimate = position.estimate + distance[tile][blank] - distance[tile][square] }
    end
  end
  return found
end

---Searches depth first, moving the tiles of one board to and fro.
---@param position Position
---@param limit integer
---@return boolean found whether at most so many moves reach the goal
---@return integer nodes the positions generated
function solver.explore(position, limit)
  local board, neighbors, nodes = table.move(position.tiles, 1, 16, 1, {}), solver.neighbors, 0

  local function search(blank, previous, estimate, moves)
    if estimate == 0 then return true end
    local near = neighbors[blank]
    for i = 1, #near do
      local square = near[i]
      if square ~= previous then
        nodes = nodes + 1
        local tile = board[square]
        local after = estimate + distance[tile][blank] - distance[tile][square]
        if after < moves then
          board[blank] = tile
          if search(square, blank, after, moves - 1) then return true end
          board[square] = tile
        end
      end
    end
    return false
  end

  local found = search(position.blank, position.previous, position.estimate, limit)
  return found, nodes
end

---@param tiles Tiles a solvable position
---@param explore? fun(position: Position, limit: integer): boolean, integer by default the above
---@return integer length the moves in a shortest solution
---@return integer nodes the positions generated in all iterations, the first counted once
function solver.solve(tiles, explore)
  local blank, estimate, total = 0, 0, 1
  for square, tile in ipairs(tiles) do
    if tile == 0 then blank = square else estimate = estimate + distance[tile][square] end
  end
  local start = { tiles = tiles, blank = blank, previous = 0, estimate = estimate }
  -- Each move changes the estimate by one, so every solution has the estimate's parity.
  local length = estimate
  while true do
    local found, nodes = (explore or solver.explore)(start, length)
    total = total + nodes
    if found then return length, total end
    length = length + 2
  end
end

return solver

-- IDA* with work stealing: the top of the search tree is made of tasks that submit tasks. A worker
-- goes on with its own, and an idle one takes some from another, in its own site if it can.
local mw = require "mw"
local solver = require "solver"

local stealing = {}

-- The tree about doubles with each move, so an iteration has up to a few thousand tasks.
local LEVELS_OF_TASKS = 10

---As solver.explore. The results are taken in the order of the serial search, and those after a
---solution are dropped, so the count of nodes is the serial one too.
---@param position Position
---@param limit integer
---@param levels integer
---@return boolean found
---@return integer nodes
local function explore(position, limit, levels)
  if levels == 0 or position.estimate == 0 then return solver.explore(position, limit) end
  local successors, futures = solver.successors(position), {}
  for i, successor in ipairs(successors) do
    if successor.estimate < limit then
      futures[i] = mw.submit(explore, successor, limit - 1, levels - 1)
    end
  end
  local found, total = false, 0
  for i = 1, #successors do
    local nodes = 0
    if futures[i] and found then futures[i]:cancel() end
    if not found then
      if futures[i] then found, nodes = futures[i]:get() end
      total = total + 1 + nodes
    end
  end
  return found, total
end

---As solver.solve.
---@param pool mw.Pool
---@param tiles Tiles
---@return integer length
---@return integer nodes
function stealing.solve(pool, tiles)
  return solver.solve(tiles, function(position, limit)
    return pool:submit(explore, position, limit, LEVELS_OF_TASKS):get()
  end)
end

return stealing

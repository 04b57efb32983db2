-- Red/black successive overrelaxation of Laplace's equation, on a square grid with a fixed edge.
-- A point depends only on points of the other colour, so a team gets exactly the serial numbers.
local sor = {}

---A list of rows. In the grid of size n, rows and columns run from 1 to n + 2, with the edge.
---@alias Grid number[][]

---@class Problem
---@field n integer points on a side, without the edge
---@field tolerance number it ends when an iteration changes no point by more
---@field most_iterations? integer

-- To agree on the end takes a wide-area latency, so that is not done after every iteration.
local CHECK_EVERY = 10

---The top edge is hot, the left one warm, and the rest cold.
---@param n integer
---@param first integer
---@param last integer
---@return Grid rows only those
local function initial(n, first, last)
  local grid = {}
  for i = first, last do
    grid[i] = { 50.0 }
    for j = 2, n + 2 do grid[i][j] = i == 1 and 100.0 or 0.0 end
  end
  return grid
end

---@param grid Grid
---@param colour integer 0 or 1
---@param first integer row
---@param last integer
---@return number change the largest
local function relax(grid, colour, first, last)
  local change = 0.0
  for i = first, last do
    local above, row, below = grid[i - 1], grid[i], grid[i + 1]
    local omega = 2 / (1 + math.sin(math.pi / (#row - 1)))
    for j = 2 + (i + colour) % 2, #row - 1, 2 do
      local step = omega * ((above[j] + below[j] + row[j - 1] + row[j + 1]) / 4 - row[j])
      row[j] = row[j] + step
      if step > change then change = step elseif -step > change then change = -step end
    end
  end
  return change
end

---@param problem Problem
---@param sweep fun(colour: integer): number
---@param agree fun(change: number): number
---@return integer iterations
local function iterate(problem, sweep, agree)
  local iterations = 0
  repeat
    local change = math.max(sweep(0), sweep(1))
    iterations = iterations + 1
  until iterations == problem.most_iterations
    or iterations % CHECK_EVERY == 0 and agree(change) <= problem.tolerance
  return iterations
end

---@param problem Problem
---@return Grid
---@return integer iterations
function sor.serial(problem)
  local grid = initial(problem.n, 1, problem.n + 2)
  return grid, iterate(problem, function(colour) return relax(grid, colour, 2, problem.n + 1) end,
    function(change) return change end)
end

---Each member has a band of rows. It relaxes the outer two first, and the rest while those travel.
---@param comm mw.Comm
---@param problem Problem
---@return { rows: Grid, iterations: integer }
local function member(comm, problem)
  local n, rank = problem.n, comm.rank
  local first, last = 2 + (rank - 1) * n // comm.size, 1 + rank * n // comm.size
  local grid = initial(n, first - 1, last + 1)
  local has_above, has_below = rank > 1, rank < comm.size
  local function sweep(colour)
    local change = relax(grid, colour, first, first)
    if last > first then change = math.max(change, relax(grid, colour, last, last)) end
    if has_above then comm:isend(grid[first], rank - 1) end
    if has_below then comm:isend(grid[last], rank + 1) end
    change = math.max(change, relax(grid, colour, first + 1, last - 1))
    if has_above then grid[first - 1] = comm:recv(rank - 1) end
    if has_below then grid[last + 1] = comm:recv(rank + 1) end
    return change
  end
  local iterations = iterate(problem, sweep, function(own) return comm:allreduce(own, math.max) end)
  local from, to = has_above and first or 1, has_below and last or n + 2
  return { rows = table.move(grid, from, to, 1, {}), iterations = iterations }
end

---@param pool mw.View
---@param members integer no more are used than there are rows
---@param problem Problem
---@return Grid
---@return integer iterations
function sor.parallel(pool, members, problem)
  local grid, bands = {}, pool:team(math.min(members, problem.n), member, problem):get()
  for _, band in ipairs(bands) do table.move(band.rows, 1, #band.rows, #grid + 1, grid) end
  return grid, bands[1].iterations
end

return sor

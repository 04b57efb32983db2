-- All-pairs shortest paths, by Floyd and Warshall's algorithm.
local paths = {}

---Lengths by start and end. math.huge stands for no way.
---@alias Lengths number[][]

---A directed graph in which about one edge in five exists. A seed always gives the same one.
---@param n integer
---@param seed integer
---@return Lengths
function paths.random(n, seed)
  local lengths = {}
  for i = 1, n do
    lengths[i] = {}
    for j = 1, n do
      seed = seed * 6364136223846793005 + 1442695040888963407
      local length = (seed >> 33) % 500 + 1
      lengths[i][j] = i == j and 0 or length <= 100 and length or math.huge
    end
  end
  return lengths
end

---Lets the paths of a row pass through node `k`.
---@param row number[]
---@param k integer
---@param from_k number[]
local function shorten(row, k, from_k)
  local to_k = row[k]
  if to_k == math.huge then return end
  for j = 1, #row do
    local length = to_k + from_k[j]
    if length < row[j] then row[j] = length end
  end
end

---@param edges Lengths with no cycle of negative length
---@return Lengths
function paths.serial(edges)
  local lengths = {}
  for i, row in ipairs(edges) do lengths[i] = table.move(row, 1, #row, 1, {}) end
  for k = 1, #lengths do
    for _, row in ipairs(lengths) do shorten(row, k, lengths[k]) end
  end
  return lengths
end

---@return integer how many rows the ranks up to this one have
local function rows_up_to(rank, size, n) return rank * n // size end

---Each member has a band of rows, and broadcasts each in its turn. A root does not wait for the
---others, so its rows follow each other over a slow link: only a new root costs a latency.
---@param comm mw.Comm
---@param edges Lengths
---@return Lengths band
local function member(comm, edges)
  local n = #edges
  local band = table.move(edges, rows_up_to(comm.rank - 1, comm.size, n) + 1,
    rows_up_to(comm.rank, comm.size, n), 1, {})
  for root = 1, comm.size do
    local before = rows_up_to(root - 1, comm.size, n)
    for k = before + 1, rows_up_to(root, comm.size, n) do
      local from_k = comm:broadcast(band[k - before], root)
      for _, row in ipairs(band) do shorten(row, k, from_k) end
    end
  end
  return band
end

---@param pool mw.View
---@param members integer
---@param edges Lengths with no cycle of negative length
---@return Lengths
function paths.parallel(pool, members, edges)
  local lengths = {}
  for _, band in ipairs(pool:team(members, member, edges):get()) do
    table.move(band, 1, #band, #lengths + 1, lengths)
  end
  return lengths
end

return paths

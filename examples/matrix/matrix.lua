-- Square matrices of floats, each a flat list by rows.
local matrix = {}

---@alias Matrix number[]

---@param m Matrix
---@return integer
function matrix.size(m) return math.floor(math.sqrt(#m)) end

---@param n integer
---@param entry fun(row: integer, column: integer): number which count from 0
---@return Matrix
function matrix.new(n, entry)
  local m = {}
  for at = 0, n * n - 1 do m[at + 1] = entry(at // n, at % n) end
  return m
end

---@param a Matrix
---@param b Matrix
---@return Matrix
function matrix.multiply(a, b)
  local n = matrix.size(a)
  return matrix.new(n, function(row, column)
    local sum, at = 0.0, column + 1
    for i = row * n + 1, row * n + n do sum, at = sum + a[i] * b[at], at + n end
    return sum
  end)
end

---@param m Matrix
---@param k integer which divides the size
---@return Matrix[][] blocks of size `k`, by row and column
function matrix.split(m, k)
  local n, blocks = matrix.size(m), {}
  for i = 1, n // k do
    blocks[i] = {}
    for j = 1, n // k do
      local corner = (i - 1) * k * n + (j - 1) * k + 1
      blocks[i][j] = matrix.new(k, function(row, column) return m[corner + row * n + column] end)
    end
  end
  return blocks
end

---Adds to the block that `split` would give at `i`, `j`.
---@param m Matrix
---@param i integer
---@param j integer
---@param block Matrix
function matrix.add_block(m, i, j, block)
  local n, k = matrix.size(m), matrix.size(block)
  local corner = (i - 1) * k * n + (j - 1) * k + 1
  for at = 0, k * k - 1 do
    local to = corner + at // k * n + at % k
    m[to] = m[to] + block[at + 1]
  end
end

return matrix

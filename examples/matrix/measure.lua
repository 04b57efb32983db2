-- Multiplies two matrices with and without groups, checks the products, and compares the bytes on
-- the master's links with what the blocks alone need.
--
--   lua5.4 measure.lua [--kill] [N K...]      the matrices' size, and block sizes that divide it
--
-- With --kill, one worker is killed in each run. The column "without" is the excess without the
-- blocks of recalled tasks.
package.path = (arg[0]:match("^.*/") or "./") .. "?.lua;" .. package.path

local mw = require "mw"
local matrix = require "matrix"
local product = require "product"

local WORKERS, FLOAT_BYTES = 12, 8

local words = { table.unpack(arg) }
local kills = words[1] == "--kill" and table.remove(words, 1)
local sizes = #words == 0 and { 480, 30, 40, 60, 80, 120 } or {}
for i, word in ipairs(words) do
  sizes[i] = word:find("^[1-9]%d?%d?%d?$") and tonumber(word)
  if not sizes[i] or sizes[1] % sizes[i] ~= 0 or #words == 1 then
    io.stderr:write("usage: lua5.4 measure.lua [--kill] [N K...], where each K divides N\n")
    os.exit(2)
  end
end
local n = table.remove(sizes, 1)

-- Whole values make the sums exact, so the order in which results arrive cannot change them.
math.randomseed(1)
local function random() return math.random(-99, 99) + 0.0 end
local a, b = matrix.new(n, random), matrix.new(n, random)
local MARK = 100.0 -- which only the first task finds in both of its blocks
a[1], b[1] = MARK, MARK
local serial = matrix.multiply(a, b)

---@param x Matrix
---@param y Matrix
---@return Matrix
local function multiply_or_die(x, y)
  if x[1] == MARK and y[1] == MARK and mw.current().attempt == 1 then
    os.execute(("kill -KILL %d"):format(mw.current().pid))
  end
  return matrix.multiply(x, y)
end

---@param c Matrix
---@return boolean
local function equals_serial(c)
  for i = 1, n * n do
    if c[i] ~= serial[i] then return false end
  end
  return true
end

---The bytes vary from run to run, and so are kept from standard output.
local function tell(...)
  io.stderr:write(("%4s %6s %11s %11s %7s %8s %7s %4s  %s\n"):format(...))
end

local all_equal = true
tell("k", "groups", "predicted", "measured", "excess", "recalled", "without", "lost", "product")
for _, k in ipairs(sizes) do
  for _, groups in ipairs { false, true } do
    local c, stats = (groups and product.with_groups or product.without_groups) {
      a = a, b = b, k = k, workers = WORKERS,
      multiply = kills and multiply_or_die or matrix.multiply,
    }
    local predicted = FLOAT_BYTES * (groups and 2 * n * n * n // k + n * n or 3 * n * n * n // k)
    local function excess(bytes) return ("%+.1f%%"):format(100 * (bytes / predicted - 1)) end
    local measured, equal = stats.bytes_sent + stats.bytes_received, equals_serial(c)
    -- A task that was sent ahead and then recalled sends its blocks again.
    local resent = stats.recalled * (groups and 1 or 2) * k * k * FLOAT_BYTES
    tell(k, groups and "yes" or "no", predicted, measured, excess(measured), stats.recalled,
      excess(measured - resent), stats.workers_lost, equal and "equal" or "WRONG")
    all_equal = all_equal and equal
  end
end
print(all_equal and "Every product equals the serial one." or "Some product is WRONG.")
os.exit(all_equal)

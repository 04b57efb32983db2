-- TSPLIB's ways of giving distances. Published optima depend on each rounding and constant here.
local weights = {}

---@alias Point { x: number, y: number }
---@alias Metric fun(a: Point, b: Point): number

---The first and last column that a row of the matrix lists.
---@alias Layout fun(row: integer, n: integer): integer, integer

local function squared(a, b) return (a.x - b.x) ^ 2 + (a.y - b.y) ^ 2 end

---@param angle number degrees, with minutes after the point
---@return number
local function radians(angle)
  local degrees, minutes = math.modf(angle)
  return 3.141592 * (degrees + 5 * minutes / 3) / 180
end

---@type Metric
local function on_earth(a, b)
  local q1 = math.cos(radians(a.y) - radians(b.y))
  local q2 = math.cos(radians(a.x) - radians(b.x))
  local q3 = math.cos(radians(a.x) + radians(b.x))
  return math.floor(6378.388 * math.acos(((1 + q1) * q2 - (1 - q1) * q3) / 2) + 1)
end

---@type table<string, Metric|true>
weights.TYPES = {
  EUC_2D = function(a, b) return math.floor(math.sqrt(squared(a, b)) + 0.5) end,
  CEIL_2D = function(a, b) return math.ceil(math.sqrt(squared(a, b))) end,
  ATT = function(a, b) return math.ceil(math.sqrt(squared(a, b) / 10)) end,
  GEO = on_earth,
  EXPLICIT = true,
}

---@type table<string, Layout>
local formats = {
  FULL_MATRIX = function(_, n) return 1, n end,
  UPPER_ROW = function(row, n) return row + 1, n end,
  LOWER_ROW = function(row) return 1, row - 1 end,
  UPPER_DIAG_ROW = function(row, n) return row, n end,
  LOWER_DIAG_ROW = function(row) return 1, row end,
}
-- In a symmetric matrix, the columns of one triangle are the rows of the other.
formats.UPPER_COL, formats.UPPER_DIAG_COL = formats.LOWER_ROW, formats.LOWER_DIAG_ROW
formats.LOWER_COL, formats.LOWER_DIAG_COL = formats.UPPER_ROW, formats.UPPER_DIAG_ROW
weights.FORMATS = formats

return weights

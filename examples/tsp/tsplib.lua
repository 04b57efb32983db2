-- Reads a symmetric instance in TSPLIB's format:
--
--   DIMENSION: 3
--   EDGE_WEIGHT_TYPE: EUC_2D      or CEIL_2D, ATT, GEO
--   NODE_COORD_SECTION
--   1 0 0                         a city, x and y
--   2 3 0
--   3 3 4
--
-- The type EXPLICIT has an EDGE_WEIGHT_FORMAT and an EDGE_WEIGHT_SECTION instead.
local weights = require "weights"

local tsplib = {}

---`distances[a][b]`, for cities from 1.
---@alias Distances integer[][]

---A keyword, with its value or the rows of its section.
---@class Entry
---@field line integer
---@field value string
---@field [integer] { line: integer, [integer]: number }

-- The first keeps the matrix small, and the second keeps sums exact in a float.
local MOST_CITIES, MOST_DISTANCE = 2000, 1e12
local SECTIONS = { NODE_COORD_SECTION = true, EDGE_WEIGHT_SECTION = true,
  DISPLAY_DATA_SECTION = true }

local function reject(line, message, ...)
  error(("%d: " .. message):format(line, ...), 0)
end

---@param bytes string UTF-8, or UTF-16 with a byte-order mark
---@return string text whose every line ends in "\n"
local function normalize(bytes)
  local unit = ({ ["\xFF\xFE"] = "<I2", ["\xFE\xFF"] = ">I2" })[bytes:sub(1, 2)]
  if unit then
    bytes = bytes:gsub("..", function(pair) return utf8.char((unit:unpack(pair))) end)
  end
  local text = bytes:gsub("^\u{FEFF}", ""):gsub("\u{A0}", " "):gsub("\r\n?", "\n")
  return text:gsub("\n?\26?$", "") .. "\n" -- DOS ends a file with Ctrl-Z
end

---@param text string
---@param line integer
---@return { line: integer, [integer]: number }
local function parse_row(text, line)
  local row = { line = line }
  for word in text:gmatch("%S+") do
    local number = not word:find("[xX]") and tonumber(word)
    if not number then reject(line, "expected a number such as 12 or 1.5, found '%s'", word) end
    row[#row + 1] = number
  end
  return row
end

---@param text string
---@return table<string, Entry> entries by keyword, always with one for EOF
local function parse_entries(text)
  local entries, section, line = {}, nil, 0
  for content in text:gmatch("([^\n]*)\n") do
    line = line + 1
    local key, colon, value = content:upper():match("^%s*(%a[%w_]*)%s*(:?)%s*(.*)")
    if key == "EOF" then break end
    if key and (colon == ":" or key:find("_SECTION$")) then
      if entries[key] and key ~= "COMMENT" then reject(line, "%s appears twice", key) end
      if key:find("_SECTION$") and not SECTIONS[key] then
        reject(line, "%s is not supported", key)
      end
      entries[key] = { line = line, value = value:match("^%S*") }
      section = SECTIONS[key] and entries[key]
      content = section and value or ""
    end
    if content:find("%S") then
      if not section then reject(line, "expected 'KEYWORD: value' or the name of a section") end
      section[#section + 1] = parse_row(content, line)
    end
  end
  entries.EOF = { line = line }
  return entries
end

---@param entries table<string, Entry>
---@param key string
---@return Entry
local function need(entries, key)
  return entries[key] or reject(entries.EOF.line, "the file ends with no %s", key)
end

---@generic T
---@param entries table<string, Entry>
---@param key string
---@param known table<string, T>
---@return T
local function choose(entries, key, known)
  local entry, names = need(entries, key), {}
  for name in pairs(known) do names[#names + 1] = name end
  table.sort(names)
  return known[entry.value] or reject(entry.line, "%s '%s' is not supported; expected %s",
    key, entry.value, table.concat(names, ", "))
end

---@param number number
---@param line integer
---@return integer
local function as_distance(number, line)
  return number >= 0 and number <= MOST_DISTANCE and math.tointeger(number)
    or reject(line, "distance %s is not a whole number from 0 to %g", number, MOST_DISTANCE)
end

---@param distances Distances to fill
---@param section Entry
---@param metric Metric
local function fill_from_points(distances, section, metric)
  local n, points = #distances, {}
  for _, row in ipairs(section) do
    local city = row[1]
    if #row ~= 3 then reject(row.line, "expected a city, x and y; found %d numbers", #row) end
    if not distances[city] then reject(row.line, "city %s is not from 1 to %d", city, n) end
    if points[city] then reject(row.line, "city %d appears twice", city) end
    points[city] = { x = row[2] + 0.0, y = row[3] + 0.0, line = row.line }
  end
  for a = 1, n do
    if not points[a] then reject(section.line, "city %d of %d has no coordinates", a, n) end
    for b = 1, a - 1 do
      distances[a][b] = as_distance(metric(points[a], points[b]), points[a].line)
      distances[b][a] = distances[a][b]
    end
  end
end

---@param distances Distances to fill
---@param section Entry
---@param layout Layout
local function fill_from_matrix(distances, section, layout)
  local n, numbers, lines, wanted = #distances, {}, {}, 0
  for _, row in ipairs(section) do
    for _, number in ipairs(row) do numbers[#numbers + 1], lines[#lines + 1] = number, row.line end
  end
  for a = 1, n do
    local first, last = layout(a, n)
    wanted = wanted + last - first + 1
  end
  if #numbers ~= wanted then
    reject(lines[wanted + 1] or lines[#lines] or section.line,
      "expected %d weights for %d cities in this format, found %d", wanted, n, #numbers)
  end

  local at = 0
  for a = 1, n do
    local first, last = layout(a, n)
    for b = first, last do
      at = at + 1
      local distance = a == b and 0 or as_distance(numbers[at], lines[at])
      if (distances[a][b] or distance) ~= distance then
        reject(lines[at], "not symmetric: from city %d to %d is %d, but back is %d",
          a, b, distance, distances[a][b])
      end
      distances[a][b], distances[b][a] = distance, distance
    end
  end
end

---@param bytes string
---@return Distances
local function parse(bytes)
  local entries = parse_entries(normalize(bytes))
  if entries.TYPE then choose(entries, "TYPE", { TSP = true }) end
  local dimension = need(entries, "DIMENSION")
  local n = math.tointeger(tonumber(dimension.value) or 0) or 0
  if n < 1 or n > MOST_CITIES then
    reject(dimension.line, "DIMENSION '%s' is not from 1 to %d", dimension.value, MOST_CITIES)
  end

  local distances = {}
  for city = 1, n do distances[city] = { [city] = 0 } end
  local metric = choose(entries, "EDGE_WEIGHT_TYPE", weights.TYPES)
  if metric == weights.TYPES.EXPLICIT then
    local layout = choose(entries, "EDGE_WEIGHT_FORMAT", weights.FORMATS)
    fill_from_matrix(distances, need(entries, "EDGE_WEIGHT_SECTION"), layout)
  else
    fill_from_points(distances, need(entries, "NODE_COORD_SECTION"), metric)
  end
  return distances
end

---@param path string
---@return Distances? distances
---@return string? message what is wrong, and where
function tsplib.read(path)
  local file <close>, open_error = io.open(path, "rb")
  if not file then return nil, open_error end
  local bytes, read_error = file:read("a")
  if not bytes then return nil, ("%s: %s"):format(path, read_error) end
  local ok, result = pcall(parse, bytes)
  if not ok then return nil, ("%s:%s"):format(path, result) end
  return result
end

return tsplib

-- Reads puzzles from a tab-separated file with a header. Only the first column here is required:
--   tiles           16 numbers, row by row, with 0 for the blank
--   id              a label
--   optimal_length  the expected number of moves
--   ida_nodes       the expected number of nodes
--   cheapest10      1 on the rows to solve, 0 on the rest; without this column, all are solved
local solver = require "solver"
local tsv = require "tsv"

local reader = {}

---@class Puzzle
---@field id string
---@field tiles Tiles
---@field length? integer expected
---@field nodes? integer expected

local FLAGS = { ["1"] = true, ["true"] = true, yes = true,
  ["0"] = false, ["false"] = false, no = false, [""] = false }

local function reject(message, ...)
  error(message:format(...), 0)
end

---Raises a message unless the text is a position that can be solved.
---@param text string
---@return Tiles
function reader.tiles(text)
  local tiles, seen = {}, {}
  for word in text:gmatch("[^%s,]+") do
    local tile = tonumber(word:match("^%d%d?$") or "")
    if not tile or tile > 15 then reject("tile '%s' is not a number from 0 to 15", word) end
    if seen[tile] then reject("tile %d appears twice", tile) end
    tiles[#tiles + 1], seen[tile] = tile, true
  end
  if #tiles ~= 16 then reject("expected 16 tiles, found %d", #tiles) end
  if not solver.is_solvable(tiles) then reject("this position cannot reach 0 1 2 ... 15") end
  return tiles
end

---@param cells table<string, string>
---@param column string
---@return integer?
local function parse_count(cells, column)
  local text = cells[column] or ""
  if text == "" then return nil end
  -- A count has no fraction, so three digits after a mark can only be thousands.
  local grouped = text:gsub("[,.' ]%d%d%d", "\0"):find("^%d%d?%d?\0+$")
  local digits = grouped and text:gsub("%D", "") or text:gsub("[.,]00?$", ""):match("^%d+$")
  return digits and math.tointeger(tonumber(digits))
    or reject("%s is '%s'; expected a whole number in digits, or nothing", column, text)
end

---@param row Row
---@return string[]? names nil for a title or a comment above the header
local function parse_header(row)
  local names, seen = {}, {}
  for i, cell in ipairs(row) do
    local name = cell:lower():gsub("^#%s*", ""):gsub("[%s-]+", "_")
    if name == "cheapest_10" then name = "cheapest10" end
    names[i], seen[name] = name, (seen[name] or 0) + 1
  end
  if not seen.tiles then return nil end
  for _, name in ipairs(names) do
    if name ~= "" and seen[name] > 1 then reject("two columns are named '%s'", name) end
  end
  return names
end

---@param row Row
---@param names string[]
---@return Puzzle? puzzle nil for a valid row that is not to be solved
local function parse_puzzle(row, names)
  if table.concat(row, "", #names + 1) ~= "" then reject("more cells than the header has") end
  local cells = {}
  for i, name in ipairs(names) do cells[name] = row[i] or "" end
  local puzzle = {
    id = (cells.id or "") ~= "" and cells.id or "line " .. row.line,
    tiles = reader.tiles(cells.tiles),
    length = parse_count(cells, "optimal_length"),
    nodes = parse_count(cells, "ida_nodes"),
  }
  local chosen = FLAGS[(cells.cheapest10 or "1"):lower():gsub("[.,]0+$", "")]
  if chosen == nil then reject("cheapest10 is '%s'; expected 1 or 0", cells.cheapest10) end
  return chosen and puzzle or nil
end

---@param path string
---@return Puzzle[]? puzzles
---@return string? message what is wrong, and where
function reader.read(path)
  local file <close>, open_error = io.open(path, "rb")
  if not file then return nil, open_error end
  local bytes, read_error = file:read("a")
  if not bytes then return nil, ("%s: %s"):format(path, read_error) end

  local puzzles, names, line = {}, nil, 1
  local ok, message = pcall(function()
    for _, row in ipairs(tsv.rows(bytes)) do
      line = row.line
      if not names then
        names = parse_header(row)
      elseif not row[1]:find("^#") or row[1]:find("^#%d+$") then -- "#12" is a label
        puzzles[#puzzles + 1] = parse_puzzle(row, names)
      end
    end
  end)
  if not ok then return nil, ("%s:%d: %s"):format(path, line, message) end
  if not names then
    return nil, path .. ":1: expected a header with a column 'tiles', and tabs between columns"
  end
  if #puzzles == 0 then
    return nil, ("%s:%d: no puzzles, or none with cheapest10 set to 1"):format(path, line)
  end
  return puzzles
end

return reader

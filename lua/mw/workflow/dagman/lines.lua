-- The lines of a DAG or a submit file: trimmed, joined after a final "\", and without comments.
local lines = {}

local SPACE, HASH, BACKSLASH = (" #\\"):byte(1, 3)

---@class (private) mw.DagLine
---@field text string never empty
---@field where string

---@param text string
---@return string
function lines.trim(text)
  if (text:byte() or 0) > SPACE and text:byte(-1) > SPACE then return text end
  local first = text:find("%S")
  return first and text:match(".*%S", first) or ""
end

---The pieces that match the pattern, trimmed, but for empty ones.
---@param text string
---@param pattern string
---@return string[]
function lines.pieces(text, pattern)
  local pieces = {}
  for piece in text:gmatch(pattern) do
    if piece:find("%S") then pieces[#pieces + 1] = lines.trim(piece) end
  end
  return pieces
end

---@param text string whose every line ends with "\n"
---@param name string of its file
---@return mw.DagLine[]
function lines.split(text, name)
  local list, number, parts, first = {}, 0, nil, 0
  local function add(line, at)
    if line ~= "" then list[#list + 1] = { text = line, where = name .. ":" .. at } end
  end
  for raw in text:gmatch("([^\n]*)\n") do
    local line = lines.trim(raw)
    local is_comment, goes_on = line:byte() == HASH, line:byte(-1) == BACKSLASH
    number = number + 1
    if not parts and not is_comment and goes_on then parts, first = {}, number end
    if parts then
      parts[#parts + 1] = is_comment and "" or goes_on and line:sub(1, -2) or line
    elseif not is_comment then
      add(line, number)
    end
    if parts and not goes_on then
      add(lines.trim(table.concat(parts)), first)
      parts = nil
    end
  end
  if parts then add(lines.trim(table.concat(parts)), first) end
  return list
end

return lines

-- Splits a tab-separated file into rows, however an editor or a spreadsheet saved it.
local tsv = {}

---@class Row
---@field line integer where it starts in the file
---@field [integer] string its cells, unquoted and trimmed

---@param bytes string UTF-8, or UTF-16 with a byte-order mark (a spreadsheet's "Unicode text")
---@return string text whose every line ends in "\n"
local function normalize(bytes)
  local unit = ({ ["\xFF\xFE"] = "<I2", ["\xFE\xFF"] = ">I2" })[bytes:sub(1, 2)]
  if unit then
    bytes = bytes:gsub("..", function(pair) return utf8.char((unit:unpack(pair))) end)
  end
  return bytes:gsub("^\u{FEFF}", ""):gsub("\u{A0}", " "):gsub("\r\n?", "\n") .. "\n"
end

---@param text string
---@param start integer
---@return string cell
---@return integer stop the position of the tab or newline after it
local function read_cell(text, start)
  local stop = text:match('^ *%b""()', start)
  while stop and text:sub(stop, stop) == '"' do stop = text:match('^%b""()', stop) end
  stop = stop and text:match("^ *()[\t\n]", stop) or text:find("[\t\n]", start)
  return text:sub(start, stop - 1):match('^[%s"]*(.*[^%s"])') or "", stop
end

---Leaves out empty rows.
---@param bytes string
---@return Row[]
function tsv.rows(bytes)
  local text, rows, position, line = normalize(bytes), {}, 1, 1
  while position <= #text do
    local row, start = { line = line }, position
    repeat
      local cell, stop = read_cell(text, position)
      row[#row + 1], position = cell, stop + 1
    until text:sub(stop, stop) == "\n"
    line = line + select(2, text:sub(start, position - 1):gsub("\n", ""))
    if table.concat(row) ~= "" then rows[#rows + 1] = row end
  end
  return rows
end

return tsv

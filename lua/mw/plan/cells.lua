-- Splits the text of a table into records of cells.
local core = require "mw.core"
local problem = require "mw.reading.problem"

local cells = {}

local SAMPLE = 1 << 16

---The rows that C may read, which is many times faster. It leaves all that is unusual to Lua.
---@class (private) mw.PlainRows
---@field line integer the first
---@field labels integer
---@field width integer
---@field mark string the decimal mark, or "" for whole numbers only

---The one that most lines have, since a title or a name may hold any. A comma comes late, since it
---may be a decimal mark. A space stands for any run of white space.
---@param content string
---@return string
function cells.separator(content)
  local declared = content:match('^"?sep=([^\n])"?\n')
  if declared then return declared end
  local sample = content:sub(1, content:find("\n", SAMPLE, true) or -1):gsub('"[^"]*"', "0")
  local lines = {}
  for line in sample:gmatch("%S[^\n]*") do
    if line:find("^[^#].*%d") then lines[#lines + 1] = line:match("^.*%S") end
  end
  for _, separator in ipairs { ";", "\t", "|", "," } do
    local count = 0
    for _, line in ipairs(lines) do count = count + (line:find(separator, 1, true) and 1 or 0) end
    if count > 0 and 2 * count >= #lines then return separator end
  end
  return " "
end

---@param cell string
---@return string
local function trimmed(cell)
  local from = cell:find("%S")
  return from and cell:match("^.*%S", from) or ""
end

---@param content string
---@param at integer just after the opening quote
---@return string? cell
---@return integer at
local function quoted(content, at)
  local last = content:find('"', at, true)
  while last and content:sub(last + 1, last + 1) == '"' do
    last = content:find('"', last + 2, true)
  end
  return last and content:sub(at, last - 1), (last or at) + 1
end

---A record with quotes, which may span lines.
---@param content string
---@param at integer
---@param stops string a class of what ends a cell
---@param where string
---@return string[] record
---@return integer at the start of the next
local function split_quoted(content, at, stops, where)
  local record = {}
  repeat
    local opening, after = content:match('^ *("?)()', at)
    local inside = ""
    if opening ~= "" then
      local cell
      cell, after = quoted(content, after)
      inside = cell or problem.raise(where, "a quote is never closed")
    end
    local outside, ending = content:match("^([^\n" .. stops .. "]*)(.)", after)
    record[#record + 1], at = trimmed(inside .. outside), after + #outside + 1
  until ending == "\n"
  return record, at
end

---@param text string one line, with no quotes
---@param separator string
---@param stops string
---@return string[]
local function split_plain(text, separator, stops)
  local record, count = {}, 0
  local is_padded = separator ~= " " and text:find(" ", 1, true)
  for cell in text:gmatch(separator == " " and "%S+" or "[^" .. stops .. "]*") do
    count = count + 1
    record[count] = is_padded and trimmed(cell) or cell
  end
  return record
end

---Iterates over the line and the cells of each record, less the empty cells at its end. It passes
---over empty records and comments. A plain row comes as its first label alone, and its times.
---@param file string
---@param content string
---@param separator string
---@param plain? mw.PlainRows
---@return fun(): integer?, string[], number[]?
function cells.records(file, content, separator, plain)
  local stops = separator == " " and " \t" or separator:gsub("%p", "%%%0")
  local at, next_line = 1, 1
  return function()
    while at <= #content do
      local line, start = next_line, at
      if plain and line >= plain.line and not content:find("^# ", at) then
        local times, after, label =
          core.scan_record(content, at, separator, plain.mark, plain.labels, plain.width)
        if times then
          at, next_line = after, line + 1
          return line, { trimmed(label) }, times
        end
      end
      local record
      at, next_line = content:find("\n", at, true) + 1, line + 1
      local text = content:sub(start, at - 2)
      if text:find("^# ") or line == 1 and text:find('^"?sep=."?$') then
        record = {}
      elseif text:find('"', 1, true) then
        record, at = split_quoted(content, start, stops, file .. ":" .. line)
        next_line = line + select(2, content:sub(start, at - 1):gsub("\n", ""))
      else
        record = split_plain(text, separator, stops)
      end
      while record[#record] == "" do record[#record] = nil end
      if #record > 0 then return line, record end
    end
    return nil, {}
  end
end

return cells

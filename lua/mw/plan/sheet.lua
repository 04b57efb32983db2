-- Reads a table with a row for each task, and tells its times from its headings and labels.
local cells = require "mw.plan.cells"
local check = require "mw.check"
local numbers = require "mw.plan.numbers"
local problem = require "mw.reading.problem"

local sheet = {}

local ROWS_SAMPLED = 100
-- So many rows hardly count up by chance.
local ROWS_COUNTED = 8
local LABEL_HEADINGS = numbers.set_of("task tasks job jobs taskid jobid row unnamed:0")
local LABEL_ENDINGS = numbers.set_of("id name label index idx no nr num number")

---@alias mw.SheetRecords fun(plain?: mw.PlainRows): (fun(): integer?, string[], number[]?)

---@class (private) mw.SheetLayout
---@field line integer of the first task
---@field column integer of the first machine
---@field width integer
---@field model string what has that width
---@field is_named boolean it has headings or labels

---@param cell string
---@return boolean
local function heads_labels(cell)
  local bare = cell:lower():gsub("[%s_.#-]", "")
  local last_word = cell:gsub("(%l)(%u)", "%1 %2"):lower():match("%f[%w](%w+)%.?$")
  return bare == "" or LABEL_HEADINGS[bare] or LABEL_ENDINGS[bare] or LABEL_ENDINGS[last_word]
    or false
end

---@param cell string
---@return boolean
local function is_total(cell)
  cell = cell:lower()
  return cell == "total" or cell == "totals" or cell == "sum" or cell == "grand total"
end

---It has no numbers, or only those that count the machines.
---@param record string[]
---@return boolean
local function is_heading(record)
  local first, has_numbers = tonumber(record[2] or ""), false
  local counts = heads_labels(record[1]) and (first == 0 or first == 1)
  for i, cell in ipairs(record) do
    has_numbers = has_numbers or numbers.is_meant(cell) and not (i == 1 and heads_labels(cell))
    counts = counts and (i == 1 or cell == tostring(first + i - 2))
  end
  return counts or not has_numbers
end

---Most rows decide, so that a slip in one time is not taken for a label.
---@param rows string[][]
---@param column integer
---@param is_headed boolean if so, empty cells are times that are missing
---@return boolean
local function holds_labels(rows, column, is_headed)
  local count = 0
  for _, row in ipairs(rows) do
    local cell = row[column] or "0"
    if not (numbers.is_meant(cell) or is_headed and cell == "") then count = count + 1 end
  end
  return 2 * count > #rows
end

---@param rows string[][]
---@param column integer
---@param first integer
---@return boolean
local function are_numbered(rows, column, first)
  for i, row in ipairs(rows) do
    if row[column] ~= tostring(first + i - 1) then return false end
  end
  return #rows > 1
end

---@param rows string[][]
---@param heading string[]
---@return integer column of the first machine
local function skip_labels(rows, heading)
  local width, column = #rows[1], 1
  local is_headed = #heading == width
  while column < width
    and (is_headed and heads_labels(heading[column]) or holds_labels(rows, column, is_headed)) do
    column = column + 1
  end
  if column == 1 and #heading > 1 and #heading == width - 1 and are_numbered(rows, 1, 1) then
    return 2
  end
  return column
end

---Whether a column counts the rows, under a heading that is not like the next machine's.
---@param rows string[][]
---@param heading string[]
---@param column integer
---@return boolean
local function may_hold_labels(rows, heading, column)
  return #rows >= ROWS_COUNTED and #heading == #rows[1] and column < #heading
    and heading[column]:match("^%D*") ~= heading[column + 1]:match("^%D*")
    and (are_numbered(rows, column, 0) or are_numbered(rows, column, 1))
end

---@param file string
---@param records mw.SheetRecords
---@param machines? integer
---@return mw.SheetLayout
local function find_layout(file, records, machines)
  local rows, heading, heading_line, first_line, last_line = {}, {}, nil, nil, 1
  for line, record in records() do
    last_line = line
    -- Below a full heading, another row of words is a task whose times are wrong.
    if #rows == 0 and (#heading <= 1 or #record > #heading) and is_heading(record) then
      heading, heading_line = record, line
    else
      rows[#rows + 1], first_line = record, first_line or line
      if #rows == ROWS_SAMPLED then break end
    end
  end
  if not first_line then problem.raise(file .. ":" .. last_line, "there are no times") end
  local width, column = #rows[1], skip_labels(rows, heading)
  if may_hold_labels(rows, heading, column) then
    if not machines then
      problem.raise(file .. ":" .. heading_line, "the column %s could number the tasks or be a"
        .. " machine; head it 'task', or give --machines", check.show(heading[column]))
    end
    if machines == width - column then column = column + 1 end
  end
  local layout = { line = first_line, column = column, width = width, model = "line " .. first_line,
    is_named = heading_line ~= nil or column > 1 }
  -- A title has one cell, and R writes no heading above its labels.
  if #heading > 1 and #heading + column - 1 ~= width then
    layout.width, layout.model = #heading, "the heading on line " .. heading_line
  end
  if #heading > 1 and is_total(heading[#heading]) then
    problem.raise(file .. ":" .. heading_line, "a column of totals is no machine; remove it")
  end
  return layout
end

---@param layout mw.SheetLayout
---@param mark string
---@return mw.PlainRows
local function plain_rows(layout, mark)
  return { line = layout.line, labels = layout.column - 1, width = layout.width, mark = mark }
end

---@param content string
---@param records mw.SheetRecords
---@param layout mw.SheetLayout
---@param separator string
---@return "."|","|nil
local function find_mark(content, records, layout, separator)
  if not content:find(separator == "," and '"' or ",", 1, true) then return "." end
  local has_commas = false
  for line, record, times in records(plain_rows(layout, "")) do
    for i = layout.column, line >= layout.line and not times and #record or 0 do
      local mark = numbers.mark_in(record[i])
      if mark then return mark end
      has_commas = has_commas or record[i]:find(",", 1, true) ~= nil
    end
  end
  -- Spreadsheets write semicolons where the comma is taken.
  return has_commas and separator == ";" and "," or nil
end

---@param file string
---@param content string
---@param machines? integer
---@return number[][] rows
---@return boolean is_named
---@return integer last_line
function sheet.read(file, content, machines)
  local separator = cells.separator(content)
  local function records(plain) return cells.records(file, content, separator, plain) end
  local layout = find_layout(file, records, machines)
  local reader = numbers.new(file, content, find_mark(content, records, layout, separator))
  local rows, skipped, last_line = {}, layout.column - 1, 0
  for line, record, times in records(plain_rows(layout, reader.mark or ".")) do
    if line >= layout.line then
      if not times and #record ~= layout.width then
        problem.raise(file .. ":" .. line, "this row has %d %s, and %s has %d", #record,
          #record == 1 and "cell" or "cells", layout.model, layout.width)
      elseif skipped > 0 and is_total(record[1]) then
        problem.raise(file .. ":" .. line, "a row of totals is no task; remove it")
      end
      local row = times or {}
      for i = layout.column, times and 0 or #record do
        row[i - skipped] = reader:time(record[i], line)
      end
      rows[#rows + 1], last_line = row, line
    end
  end
  return rows, layout.is_named, last_line
end

return sheet

-- Reads a table with a row for each task, and tells its times from its headings and labels.
local cells = require "mw.plan.cells"
local numbers = require "mw.plan.numbers"
local problem = require "mw.workflow.problem"

local sheet = {}

local ROWS_SAMPLED = 100
local LABEL_HEADINGS = {}
for word in ("task tasks job jobs id taskid jobid name label index no"):gmatch("%S+") do
  LABEL_HEADINGS[word] = true
end

---@alias mw.SheetRecords fun(): (fun(): integer?, string[])

---@class (private) mw.SheetLayout
---@field line integer of the first task
---@field column integer of the first machine
---@field width integer
---@field model string what has that width
---@field is_named boolean it has headings or labels

---@param cell string
---@return boolean
local function heads_labels(cell)
  return cell == "" or cell == "#" or LABEL_HEADINGS[cell:lower():gsub("[%s_.#-]", "")] ~= nil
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
    has_numbers = has_numbers or numbers.is_meant(cell)
    counts = counts and (i == 1 or cell == tostring(first + i - 2))
  end
  return counts or not has_numbers
end

---Most rows decide, so that a slip in one time is not taken for a label.
---@param rows string[][]
---@param column integer
---@return boolean
local function holds_labels(rows, column)
  local count = 0
  for _, row in ipairs(rows) do
    if not numbers.is_meant(row[column] or "0") then count = count + 1 end
  end
  return 2 * count > #rows
end

---@param rows string[][]
---@return boolean
local function are_numbered(rows)
  for i, row in ipairs(rows) do
    if row[1] ~= tostring(i) then return false end
  end
  return #rows > 1
end

---@param file string
---@param records mw.SheetRecords
---@return mw.SheetLayout
local function find_layout(file, records)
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
  local width, column = #rows[1], 1
  while column < width and (holds_labels(rows, column) or heads_labels(heading[column] or "?")
    and #heading == width) do
    column = column + 1
  end
  if column == 1 and #heading > 1 and #heading == width - 1 and are_numbered(rows) then
    column = 2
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

---@param content string
---@param records mw.SheetRecords
---@param layout mw.SheetLayout
---@param separator string
---@return "."|","|nil
local function find_mark(content, records, layout, separator)
  if not content:find(separator == "," and '"' or ",", 1, true) then return "." end
  local has_commas = false
  for line, record in records() do
    for i = layout.column, line >= layout.line and #record or 0 do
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
---@return number[][] rows
---@return boolean is_named
---@return integer last_line
function sheet.read(file, content)
  local separator = cells.separator(content)
  local function records() return cells.records(file, content, separator) end
  local layout = find_layout(file, records)
  local reader = numbers.new(file, content, find_mark(content, records, layout, separator))
  local rows, skipped, last_line = {}, layout.column - 1, 0
  for line, record in records() do
    if line >= layout.line then
      if #record ~= layout.width then
        problem.raise(file .. ":" .. line, "this row has %d %s, and %s has %d", #record,
          #record == 1 and "cell" or "cells", layout.model, layout.width)
      elseif skipped > 0 and is_total(record[1]) then
        problem.raise(file .. ":" .. line, "a row of totals is no task; remove it")
      end
      local row = {}
      for i = layout.column, #record do row[i - skipped] = reader:time(record[i], line) end
      rows[#rows + 1], last_line = row, line
    end
  end
  return rows, layout.is_named, last_line
end

return sheet

-- Reads a matrix of expected times, in whichever form its file has.
local braun = require "mw.plan.braun"
local problem = require "mw.reading.problem"
local sheet = require "mw.plan.sheet"
local text = require "mw.reading.text"

local read = {}

---@param file string
---@param shape mw.MatrixShape
---@return number[][]
local function read_rows(file, shape)
  local content = text.read(file)
  local has_sheet_name = file:lower():find("%.[ct]sv$") ~= nil
  local header, rest = braun.header(content, has_sheet_name)
  if header and rest then return braun.read(file, header, rest) end
  local rows, is_named, last_line = sheet.read(file, content, shape.machines)
  local is_shaped = shape.tasks or shape.machines
  local is_sheet = is_named or has_sheet_name
  local is_list = #rows[1] == 1 and (is_shaped or not is_sheet)
    or #rows == 1 and is_shaped and not is_sheet
  if not is_list then return rows end
  local times = {}
  for _, row in ipairs(rows) do table.move(row, 1, #row, #times + 1, times) end
  return braun.fold(file, times, shape, last_line)
end

---Raises a problem if the file is wrong.
---@param file string
---@param shape mw.MatrixShape
---@return number[][]
function read.file(file, shape)
  local rows = read_rows(file, shape)
  local tasks, machines = shape.tasks or #rows, shape.machines or #rows[1]
  if #rows ~= tasks or #rows[1] ~= machines then
    problem.raise(file, "its tasks and machines are %d by %d, not %d by %d", #rows, #rows[1],
      tasks, machines)
  end
  return rows
end

return read

-- Reads the format of Braun et al.: times between white space, task by task, after an optional
-- header "TASKS MACHINES" or "TASKS MACHINES 0".
local core = require "mw.core"
local numbers = require "mw.plan.numbers"
local problem = require "mw.reading.problem"

local braun = {}

local TASKS, MACHINES = 512, 16

---@class (private) mw.BraunHeader
---@field tasks integer
---@field machines integer
---@field line integer

---@param text string
---@return integer
local function count_words(text) return select(2, text:gsub("%S+", "")) end

---Its line could also be the first row of a narrow table, if the next is as wide.
---@param content string
---@param prefers_table boolean
---@return mw.BraunHeader?
---@return string? rest what follows, from the end of its line
function braun.header(content, prefers_table)
  local blank, first, second, third, at = content:match("^(%s*)(%d+)[ \t]+(%d+)([ \t0]*)()\n")
  local tasks, machines = math.tointeger(tonumber(first)), math.tointeger(tonumber(second))
  if not tasks or not machines or tasks == 0 or machines == 0 then return nil end
  local rest, width = content:sub(at), 2 + count_words(third)
  if width > 3 then return nil end
  if count_words(rest:match("%S[^\n]*") or first .. " " .. second .. third) == width
    and (prefers_table or count_words(rest) ~= tasks * machines) then
    return nil
  end
  return { tasks = tasks, machines = machines, line = select(2, blank:gsub("\n", "")) + 1 }, rest
end

---@param file string
---@param header mw.BraunHeader
---@param rest string
---@return number[][]
function braun.read(file, header, rest)
  local plain = core.scan_rows(rest, header.tasks, header.machines)
  if plain then return plain end
  local reader = numbers.new(file, rest, rest:find(",", 1, true) and "," or ".")
  local tasks, machines, line, last_line = header.tasks, header.machines, header.line, header.line
  local rows, column = {}, machines
  for cell, space in rest:gmatch("(%S*)(%s?)") do
    if cell ~= "" then
      if column == machines then
        if #rows == tasks then
          problem.raise(file .. ":" .. line, "there are more times than the header's %d by %d",
            tasks, machines)
        end
        rows[#rows + 1], column = {}, 0
      end
      column, last_line = column + 1, line
      rows[#rows][column] = reader:time(cell, line)
    end
    if space == "\n" then line = line + 1 end
  end
  if #rows < tasks or column < machines then
    problem.raise(file .. ":" .. last_line,
      "the times end after %d, short of the header's %d by %d",
      (#rows - 1) * machines + column, tasks, machines)
  end
  return rows
end

---Folds the times of a file with no header into rows.
---@param file string
---@param times number[]
---@param shape mw.MatrixShape
---@param line integer the last
---@return number[][]
function braun.fold(file, times, shape, line)
  local machines = shape.machines or shape.tasks and #times // shape.tasks
    or #times == TASKS * MACHINES and MACHINES or #times == 1 and 1
  if not machines then
    problem.raise(file .. ":" .. line, "%d times in one column do not tell their shape; give"
      .. " --machines or --tasks, or begin the file with a line 'TASKS MACHINES'", #times)
  end
  local divisor = shape.machines or shape.tasks or 1
  if #times % divisor ~= 0 then
    problem.raise(file .. ":" .. line, "%d times cannot be shared among %d %s", #times, divisor,
      shape.machines and "machines" or "tasks")
  end
  local rows = {}
  for i = 1, #times // machines do
    rows[i] = table.move(times, (i - 1) * machines + 1, i * machines, 1, {})
  end
  return rows
end

return braun

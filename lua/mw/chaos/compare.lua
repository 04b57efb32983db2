-- How the answer of one run differs from another's.
local screen = require "mw.screen"

local compare = {}

---@class (private) mw.ChaosRun
---@field how string as in "exited with status 3"
---@field output string of its last life
---@field earlier string what its killed lives have printed
---@field files table<string, string> digests of a workflow's outputs, by path
---@field faults table<string, integer>
---@field tasks table<integer, integer> that each pool has settled
---@field stored integer[] the pools with a checkpoint
---@field workflows string[] how each has ended

local LONGEST_SHOWN, CONTEXT = 100, 30

---@param text string
---@return integer
local function count_lines(text) return select(2, text:gsub("\n", "")) end

---A resumed driver skips `setup` and the results that it has absorbed, so lines may be missing that
---an earlier life has printed. They are put back.
---@param run mw.ChaosRun
---@param calm string
---@return string
local function whole_output(run, calm)
  local is_printed, lines, missing = {}, {}, count_lines(calm) - count_lines(run.output)
  for line in run.earlier:gmatch("[^\n]*\n") do is_printed[line] = true end
  local at = 1
  for line in calm:gmatch("[^\n]*\n") do
    if run.output:sub(at, at + #line - 1) == line then
      at = at + #line
    elseif missing > 0 and is_printed[line] then
      missing = missing - 1
    else
      break
    end
    lines[#lines + 1] = line
  end
  return table.concat(lines) .. run.output:sub(at)
end

---@param line? string
---@param from integer
---@return string
local function excerpt(line, from)
  if not line then return "(no such line)" end
  line = line:gsub("\n$", "")
  local part = line:sub(from, from + LONGEST_SHOWN)
  return (from > 1 and "..." or "") .. screen.printable((part:gsub("\t", " ")))
    .. (#line > from + LONGEST_SHOWN and "..." or "")
end

---@param first string
---@param second string
---@return string
local function first_difference(first, second)
  local next_first, next_second = first:gmatch("[^\n]*\n?"), second:gmatch("[^\n]*\n?")
  local number, a, b = 1, next_first(), next_second()
  while a == b do number, a, b = number + 1, next_first(), next_second() end
  local at = 1
  while a and b and a:byte(at) == b:byte(at) do at = at + 1 end
  local from = at > LONGEST_SHOWN - CONTEXT and at - CONTEXT or 1
  return ("the output differs at line %d:\n  undisturbed: %s\n  with faults: %s")
    :format(number, excerpt(a ~= "" and a or nil, from), excerpt(b ~= "" and b or nil, from))
end

---@param calm mw.ChaosRun
---@param other mw.ChaosRun
---@return string? difference
function compare.runs(calm, other)
  if other.how ~= calm.how then return ("the script %s"):format(other.how) end
  local output = whole_output(other, calm.output)
  if output ~= calm.output then return first_difference(calm.output, output) end
  for i, ending in ipairs(other.workflows) do
    if ending ~= calm.workflows[i] then return "a workflow has " .. ending end
  end
  local paths = {}
  for path, digest in pairs(calm.files) do
    -- A monitor may have stopped one run sooner than the other.
    paths[#paths + 1] = (other.files[path] or digest) ~= digest and path or nil
  end
  table.sort(paths)
  return paths[1] and ("the file '%s' differs%s"):format(screen.printable(paths[1]),
    paths[2] and (", and %d more"):format(#paths - 1) or "")
end

return compare

-- The `queue` statement: queue [COUNT] [[NAME...] in|from|matching [files|dirs] [SLICE] ITEMS]
local arithmetic = require "mw.workflow.dagman.arithmetic"
local lines = require "mw.workflow.dagman.lines"
local problem = require "mw.reading.problem"

local queue = {}

---@class (private) mw.SubmitQueue
---@field count integer of jobs for each item
---@field names string[] of the macros that an item sets, in lower case
---@field items string[]
---@field first integer the items that are taken, counted from 0
---@field last integer
---@field stride integer

local MODES = { ["in"] = true, from = true, matching = true }
local KINDS = { files = "^.*[^/]$", dirs = "^.*/$", any = ".*" }

---@return string head
---@return string? mode
---@return string rest
local function divide(text)
  for at, word, after in text:gmatch("()%f[^%s\0](%a+)%f[%s([\0]%s*()") do
    if MODES[word:lower()] then return text:sub(1, at - 1), word:lower(), text:sub(after) end
  end
  return text, nil, ""
end

local function rows_of(text) return lines.pieces(text, "[^\n]+") end

---@param submission mw.Submission
---@param patterns string[]
---@param kind string
---@return string[]
local function matching(submission, patterns, kind)
  local items, seen = {}, {}
  for _, pattern in ipairs(patterns) do
    for _, name in ipairs(require("mw.workflow.dagman.glob").find(submission.folder, pattern)) do
      if not seen[name] then items[#items + 1] = name:match(KINDS[kind]) end
      seen[name] = true
    end
  end
  return items
end

---@param submission mw.Submission
---@param statement mw.Statement
---@param mode string
---@param rest string
---@return string[]
local function listed(submission, statement, mode, rest)
  local inner = statement.rows and rest:match("^%((.*)$") or rest:match("^%((.*)%)$")
  local text = (inner or rest) .. "\n" .. table.concat(statement.rows or {}, "\n")
  if rest == "" then problem.raise(statement.where, "nothing follows '%s'", mode) end
  if mode ~= "from" then return lines.pieces(text, "[^,%s]+") end
  if inner then return rows_of(text) end
  if rest == "-" or rest:find("|$") then
    problem.raise(statement.where, "'queue from' a command or the standard input is not supported")
  end
  return submission:consult(rows_of, rest, statement.where) or {}
end

---@param text string between the brackets, as in Python
---@param size integer
---@param where string
---@return integer first
---@return integer last
---@return integer stride
local function slice(text, size, where)
  local from, to, by = text:gsub("%s", ""):match("^(%-?%d*):(%-?%d*):?(%d*)$")
  local function position(digits, default)
    local number = digits == "" and default or arithmetic.integer(digits or "")
    if not number then problem.raise(where, "[%s] is not a slice such as [1:10:2]", text) end
    return number < 0 and math.max(number + size, 0) or math.min(number, size)
  end
  return position(from, 0), position(to, size) - 1, math.max(position(by, 1), 1)
end

---@param submission mw.Submission
---@param statement mw.Statement
---@return mw.SubmitQueue
function queue.read(submission, statement)
  local where = statement.where
  local self = { count = 1, names = {}, items = { "" }, first = 0, last = 0, stride = 1 }
  if statement.value == "" then return self end
  local head, mode, rest = divide(lines.trim(submission.macros:expand(statement.value, where)))
  if mode then
    local names
    head, names = head:match("^([^%a_]*)(.*)$")
    self.names = names == "" and { "item" } or lines.pieces(names:lower(), "[^,%s]+")
    local word, after = rest:match("^(%a+)%f[%s([]%s*(.*)$")
    local kind = mode == "matching" and word and KINDS[word:lower()] and word:lower()
    rest = kind and after or rest
    local range, tail = rest:match("^%[([-%d%s]*:[^%]]*)%]%s*(.*)$")
    self.items = listed(submission, statement, mode, tail or rest)
    if mode == "matching" then
      self.items = matching(submission, self.items, kind or "any")
      submission.matches = (submission.matches or "") .. table.concat(self.items, "\0") .. "\n"
    end
    self.first, self.last, self.stride = slice(range or ":", #self.items, where)
  end
  local count = not head:find("%S") and 1 or arithmetic.integer(head)
  if not count or count < 0 then
    return problem.raise(where, "'%s' is not a count of jobs to queue", lines.trim(head))
  end
  self.count = count
  return self
end

---@param self mw.SubmitQueue
---@return number jobs
function queue.size(self)
  return math.max((self.last - self.first) // self.stride + 1, 0) * (self.count + 0.0)
end

---Each name takes a word of the item, and the last takes all that is left.
---@param self mw.SubmitQueue
---@param row integer
---@return table<string, string>
function queue.values(self, row)
  local values, rest = {}, self.items[row + 1]
  for i, name in ipairs(self.names) do
    if i == #self.names then
      values[name] = rest
    else
      values[name], rest = rest:match("^([^,%s]*)%s*,?%s*(.*)$")
    end
  end
  return values
end

return queue

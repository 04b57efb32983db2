-- Runs the loops and assignments of GRID-ADL within limits, and expands its words.
local graph = require "mw.workflow.graph"
local problem = require "mw.reading.problem"
local rope = require "mw.workflow.adl.rope"

local machine = {}

local LIMITS = {
  tasks = { graph.MOST_STEPS, "the workflow exceeds the limit of %d tasks" },
  statements = { 5000000, "the loops exceed the limit of %d rounds and statements" },
  bytes = { 256 << 20, "the variables and lists expand past the limit of %d bytes in all" },
  names = { 5000000, "the lists exceed the limit of %d names in all" },
}
local MOST_LENGTH = 32 << 20

-- What separates the names in a piece, by its quote.
local SEPARATORS = { [false] = "[;,%s]+", ['"'] = ";+" }

---@alias mw.AdlVisitor fun(machine: mw.AdlMachine, statement: mw.AdlStatement)

---@class (private) mw.AdlMachine
---@field graph mw.Graph
---@field visit mw.AdlVisitor for each `task` and `transient`
---@field values table<string, mw.Rope>
---@field spent table<string, number> by limit
---@field prepaid table<mw.AdlStatement, boolean> loops that an outer one has paid for
---@field parts mw.Rope[] room for those of an assignment
---@field where? string of the statement under way
local Machine = {}
Machine.__index = Machine

---@param limit string
---@param amount number
function Machine:spend(limit, amount)
  local spent, most = self.spent[limit] + amount, LIMITS[limit][1]
  if spent > most then problem.raise(self.where, LIMITS[limit][2], most) end
  self.spent[limit] = spent
end

---@param piece mw.AdlPiece
---@return mw.Rope
function Machine:value(piece)
  return piece.text or self.values[piece.variable]
    or problem.raise(self.where, "the variable '%s' has no value", piece.variable)
end

---Counts what expanding the words would take, without doing so.
---@param words mw.AdlWord[]
function Machine:weigh(words)
  local length = 0
  for _, word in ipairs(words) do
    for i = 1, #word do length = length + rope.length(self:value(word[i])) end
  end
  self:spend("bytes", length + #words)
end

---@param word mw.AdlWord
---@return string
function Machine:text(word)
  if #word == 1 then return rope.text(self:value(word[1])) end
  local parts = {}
  for i = 1, #word do parts[i] = rope.text(self:value(word[i])) end
  return table.concat(parts)
end

---@param names string[]
---@param start string of a name, from the pieces before
---@param text string
---@param separator string a pattern
---@return string start of the name that the next piece continues
function Machine:cut(names, start, text, separator)
  local at = 1
  while true do
    local first, last = text:find(separator, at)
    if not first then return start .. text:sub(at) end
    local name = start .. text:sub(at, first - 1)
    if name ~= "" then names[#names + 1] = name end
    self:spend("names", 1)
    start, at = "", last + 1
  end
end

---In arguments, only the values of variables outside quotes are cut, and "" is an argument.
---@param words mw.AdlWord[]
---@param are_arguments? boolean
---@return string[]
function Machine:list(words, are_arguments)
  local names = {}
  for _, word in ipairs(words) do
    local name = ""
    for _, piece in ipairs(word) do
      local text, separator = rope.text(self:value(piece)), SEPARATORS[piece.quote or false]
      local is_whole = not separator or are_arguments and (piece.text or piece.quote)
      name = is_whole and name .. text or self:cut(names, name, text, separator)
    end
    if name ~= "" or are_arguments and word[#word].quote then names[#names + 1] = name end
  end
  self:spend("names", #words)
  return names
end

---@param statement mw.AdlStatement
function Machine:assign(statement)
  local parts, pieces, total, longest, most = self.parts, statement.pieces, 0, 1, 0
  for i = 1, #pieces do
    local part = pieces[i].text or self:value(pieces[i])
    local length = rope.length(part)
    parts[i], total = part, total + length
    if length > most then longest, most = i, length end
  end
  if total > MOST_LENGTH then
    problem.raise(self.where, "the variable '%s' exceeds the limit of %d bytes", statement.variable,
      MOST_LENGTH)
  end
  self:spend("bytes", total - most + #pieces)
  self.values[statement.variable] = rope.join(parts, #pieces, total, longest)
end

---Nil if the words are a list. Bounds with leading zeros give their width to every number.
---@param words mw.AdlWord[]
---@return number? count
---@return (fun(round: integer): string)? item
function Machine:range(words)
  local parts = {}
  for i, word in ipairs(words) do
    for _, piece in ipairs(word) do
      if piece.quote then return nil end
    end
    parts[i] = self:text(word)
  end
  local text = table.concat(parts, " ")
  local from, to = text:match("^(%-?%d+) ?%.%. ?(%-?%d+)$")
  if not from then
    if not text:find("..", 1, true) or text:find("/") then return nil end
    problem.raise(self.where, "'%s' is not a range, which is two whole numbers, as in 1..5",
      text:sub(1, 60))
  end
  local count = math.max(0, tonumber(to) + 1.0 - tonumber(from))
  if math.max(#from, #to) > 15 then
    self:spend("statements", count)
    problem.raise(self.where, "a range's numbers exceed the limit of 15 digits")
  end
  if count == 0 then self.graph:warn(self.where, "the range %s is empty", text) end
  local is_padded = from:find("^0%d") or to:find("^0%d")
  local format, before = is_padded and "%0" .. math.max(#from, #to) .. "d" or "%d", from - 1
  return count, function(round) return format:format(before + round) end
end

---@param loop mw.AdlStatement
---@return number count
---@return fun(round: integer): string item
function Machine:items(loop)
  self.where = loop.where
  self:weigh(loop.words)
  local count, item = self:range(loop.words)
  if count and item then return count, item end
  local names = self:list(loop.words)
  return #names, function(round) return names[round] end
end

---@param loop mw.AdlStatement
---@param variables table<string, true>
---@return boolean
local function depends_on(loop, variables)
  for _, word in ipairs(loop.words) do
    for _, piece in ipairs(word) do
      if variables[piece.variable] then return true end
    end
  end
  return false
end

---Pays in advance for a loop, and for those within it whose rounds are already certain.
---@param loop mw.AdlStatement
---@param rounds number in all
---@param changing table<string, true> the variables that may change meanwhile
function Machine:prepay(loop, rounds, changing)
  local tasks = 0
  for _, each in ipairs(loop.body) do tasks = tasks + (each.kind == "task" and 1 or 0) end
  self:spend("tasks", rounds * tasks)
  self:spend("statements", rounds * (1 + #loop.body))
  for _, inner in ipairs(rounds > 0 and loop.body or {}) do
    if inner.kind == "foreach" then
      self.prepaid[inner] = not depends_on(inner, changing)
      if self.prepaid[inner] then self:prepay(inner, 1.0 * rounds * self:items(inner), changing) end
    end
  end
end

---@param statement mw.AdlStatement
function Machine:foreach(statement)
  local count, item = self:items(statement)
  if not self.prepaid[statement] then self:prepay(statement, count, statement.sets) end
  local variable = statement.variable
  local outer = self.values[variable]
  for round = 1, count do
    self.values[variable] = item(round)
    self:run(statement.body)
  end
  self.values[variable] = outer
end

---@param block mw.AdlStatement[]
function Machine:run(block)
  for i = 1, #block do
    local statement = block[i]
    self.where = statement.where
    if statement.kind == "assign" then
      self:assign(statement)
    elseif statement.kind == "foreach" then
      self:foreach(statement)
    else
      self:visit(statement)
    end
  end
end

---Rehearses the program first, so that a runaway one is refused before any task is made.
---@param flow mw.Graph
---@param program mw.AdlStatement[]
---@param visit mw.AdlVisitor
function machine.run(flow, program, visit)
  local function rehearse(self, statement) self:weigh(statement.words) end
  for _, visitor in ipairs { rehearse, visit } do
    local spent = { tasks = 0, statements = 0, bytes = 0, names = 0 }
    setmetatable({
      graph = flow, visit = visitor, values = {}, prepaid = {}, spent = spent, parts = {},
    }, Machine):run(program)
  end
end

return machine

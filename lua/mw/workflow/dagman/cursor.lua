-- Takes the words of one DAG command in turn, and says what is missing or left over.
local problem = require "mw.reading.problem"

local cursor = {}

---@class (private) mw.DagCursor
---@field text string
---@field where string
---@field at integer
---@field command string in upper case
local Cursor = {}
Cursor.__index = Cursor

---@param line mw.DagLine
---@return mw.DagCursor past the command's name
function cursor.new(line)
  local command, at = line.text:match("^(%S+)%s*()")
  return setmetatable({ text = line.text, where = line.where, at = at, command = command:upper() },
    Cursor)
end

---@param format string
---@param ... any
---@return any never
function Cursor:refuse(format, ...)
  return problem.raise(self.where, "%s " .. format, self.command, ...)
end

---@return boolean
function Cursor:is_at_end() return self.at > #self.text end

---@param pattern string anchored, with one capture
---@return string?
function Cursor:take(pattern)
  local found, at = self.text:match(pattern .. "%s*()", self.at)
  self.at = at or self.at
  return found
end

---@param what string
---@return string
function Cursor:word(what)
  local word, at = self.text:match("^(%S+)%s*()", self.at)
  self.at = at or self:refuse("lacks %s", what)
  return word
end

---A word, or anything within double quotes.
---@param what string
---@return string
function Cursor:file(what) return self:take('^"([^"]+)"') or self:word(what) end

---Takes the next word only if it is this one, in any letter case.
---@param keyword string in upper case
---@return boolean
function Cursor:accept(keyword)
  local word, at = self.text:match("^(%S+)%s*()", self.at)
  if not word or word:upper() ~= keyword then return false end
  self.at = at
  return true
end

---@param what string
---@param least? integer
---@param most? integer
---@return integer
function Cursor:integer(what, least, most)
  local word = self:word(what)
  local number = word:find("^[+-]?%d+$") and math.tointeger(tonumber(word))
  least, most = least or -0x7FFFFFFF, most or 0x7FFFFFFF
  if number and number >= least and number <= most then return number end
  return self:refuse("needs %s from %d to %d, not '%s'", what, least, most, word)
end

function Cursor:finish()
  if self:is_at_end() then return end
  local rest = self.text:sub(self.at, self.at + 80)
  self:refuse("cannot end with '%s'%s", rest,
    rest:find("^#") and "; a comment needs a line of its own" or "")
end

return cursor

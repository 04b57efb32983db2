-- Cuts GRID-ADL into words.
--
--   word  = (bare | "${" name "}" | '"' (text | "${" name "}")* '"' | "'" text "'")+
--
-- Between words are blanks, a backslash at a line's end, and comments from "#" to a line's end.
local problem = require "mw.reading.problem"

local scanner = {}

---Text, or a variable by its name.
---@class (private) mw.AdlPiece
---@field text? string
---@field variable? string
---@field quote? string the mark around it

---@class (private) mw.AdlWord
---@field [integer] mw.AdlPiece
---@field bare? string its text, if it has neither quotes nor variables

local NAME = "[%a_\128-\255][%w_\128-\255]*"
local BARE, OPERAND = "^[^%s\"'${}\\]+", "^[^%s\"'${}\\+]+"

-- What word processors put in place of the characters that mean something here.
local LOOKALIKES = {
  { "\u{A0}", "a no-break space", "a space" },
  { "\u{201C}", "a curly quote", '"' },
  { "\u{201D}", "a curly quote", '"' },
  { "\u{2018}", "a curly quote", "'" },
  { "^\u{2013}", "a long dash", "-" },
}

---@class (private) mw.AdlScanner
---@field graph mw.Graph
---@field source string ends with "\n"
---@field at integer
---@field line integer
local Scanner = {}
Scanner.__index = Scanner

---@param graph mw.Graph
---@param source string
---@return mw.AdlScanner
function scanner.new(graph, source)
  return setmetatable({ graph = graph, source = source, at = 1, line = 1 }, Scanner)
end

---@return string
function Scanner:where() return ("%s:%d"):format(self.graph.file, self.line) end

---@param format string
---@param ... any
---@return any never
function Scanner:refuse(format, ...) return problem.raise(self:where(), format, ...) end

---Passes over what the pattern matches here, and gives its capture.
---@param pattern string anchored
---@return string?
function Scanner:take(pattern)
  local first, last, capture = self.source:find(pattern, self.at)
  if not first then return nil end
  self.at = last + 1
  return capture or self.source:sub(first, last)
end

---Goes to the next word or the line's end.
---@return string character that is there; empty at the end of the file
function Scanner:peek()
  self.at = self.source:match("^[ \t\f\v]*()", self.at)
  local character = self.source:sub(self.at, self.at)
  if character == "\\" and self:take("^\\[ \t]*\n") then
    self.line = self.line + 1
    return self:peek()
  end
  return character == "#" and self:take("^[^\n]*") and "\n" or character
end

---As `peek`, but passes over the ends of lines.
---@return string
function Scanner:peek_past_lines()
  while self:peek() == "\n" do self.at, self.line = self.at + 1, self.line + 1 end
  return self:peek()
end

---A variable's name, with or without "${}", if the pattern follows it.
---@param after string
---@return string?
function Scanner:name(after)
  return self:take("^(" .. NAME .. ")" .. after) or self:take("^%${(" .. NAME .. ")}" .. after)
end

---@return string?
function Scanner:variable()
  if not self:take("^%${") then return nil end
  return self:take("^(" .. NAME .. ")}") or self:refuse("a name and '}' must follow '${'")
end

---@param word mw.AdlWord
function Scanner:double_quoted(word)
  word[#word + 1] = { text = "", quote = '"' }
  while not self:take('^"') do
    local variable = self:variable()
    local text = not variable and (self:take('^[^"$\\\n]+') or self:take('^\\(["$\\])')
      or self:take("^[$\\]") or self:refuse('the quote " is not closed on its line'))
    word[#word + 1] = { variable = variable, text = text or nil, quote = '"' }
  end
end

---@param text string
---@return mw.AdlPiece
function Scanner:bare_piece(text)
  for _, each in ipairs(text:find("[\194\226]") and LOOKALIKES or {}) do
    if text:find(each[1]) then
      self:refuse("'%s' has %s; type %s instead, or put it in quotes", text, each[2], each[3])
    end
  end
  return { text = text }
end

---@param word mw.AdlWord
---@param bare string the pattern for text with no quotes
---@return boolean found
function Scanner:add_piece(word, bare)
  local text = self:take(bare)
  local character = self.source:sub(self.at, self.at)
  if text then
    word[#word + 1] = self:bare_piece(text)
  elseif character == '"' then
    self.at = self.at + 1
    self:double_quoted(word)
  elseif character == "'" then
    text = self:take("^'([^'\n]*)'") or self:refuse("the quote ' is not closed on its line")
    word[#word + 1] = { text = text, quote = "'" }
  elseif character == "$" then
    local variable = self:variable()
    text = not variable and self:take("^%$[%w_]*") or nil
    if text and text:find("^%$%a") then
      self.graph:warn(self:where(), "'%s' is plain text; a variable is written ${%s}", text,
        text:sub(2))
    end
    word[#word + 1] = { variable = variable, text = text }
  elseif character == "\\" and not self.source:find("^\\[ \t]*\n", self.at) then
    self:refuse("'\\' continues a line, and must be last on it; folders are separated by '/'")
  else
    return false
  end
  return true
end

---The next word of the statement. In an expression, "+" is a word by itself.
---@param in_expression? boolean
---@return mw.AdlWord?
function Scanner:word(in_expression)
  self:peek()
  if in_expression and self:take("^%+") then return { { text = "+" }, bare = "+" } end
  local word = {} ---@type mw.AdlWord
  repeat until not self:add_piece(word, in_expression and OPERAND or BARE)
  word.bare = #word == 1 and not word[1].quote and word[1].text or nil
  return word[1] and word
end

---@param in_expression? boolean
---@return mw.AdlWord[] words up to the statement's end
function Scanner:words(in_expression)
  local words = {}
  for word in function() return self:word(in_expression) end do words[#words + 1] = word end
  return words
end

return scanner

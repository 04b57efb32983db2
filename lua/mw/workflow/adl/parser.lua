-- Turns GRID-ADL into a tree of statements. Keywords are in any case.
--
--   block     = (statement | line end)*
--   statement = "graph" kind
--             | name "=" (word | "+")+
--             | "foreach" name "in" word+ "{" block "}"
--             | "task" word word word* (("-i" | "-o") word* | ("<" | ">" | "2>") word)*
--             | "transient" word+
local problem = require "mw.reading.problem"
local scanner = require "mw.workflow.adl.scanner"

local parser = {}

parser.MOST_DEPTH = 100

---@class (private) mw.AdlStatement
---@field kind "assign"|"foreach"|"task"|"transient"
---@field where string
---@field variable string that an assignment or a loop sets
---@field pieces mw.AdlPiece[] of an assignment
---@field words mw.AdlWord[] all that a loop, a task or `transient` expands
---@field body mw.AdlStatement[]
---@field sets table<string, true> the variables that a loop changes, at any depth
---@field name mw.AdlWord the fields from here on are a task's
---@field program mw.AdlWord
---@field arguments mw.AdlWord[]
---@field inputs mw.AdlWord[]
---@field outputs mw.AdlWord[]
---@field streams table<"stdin"|"stdout"|"stderr", mw.AdlWord>

local HINTS = { independent = true, ["loosely-coupled"] = true, ["tightly-coupled"] = true }
local LISTS = { ["-i"] = "inputs", ["-I"] = "inputs", ["-o"] = "outputs", ["-O"] = "outputs" }
local STREAMS = { ["<"] = "stdin", [">"] = "stdout", ["2>"] = "stderr" }

local parse_block
local keywords = {} ---@type table<string, fun(scan: mw.AdlScanner, depth: integer): table?>

function keywords.graph(scan)
  local parts = {}
  for i, word in ipairs(scan:words()) do parts[i] = word.bare or word[#word].text or "?" end
  local hint = table.concat(parts, "-"):lower()
  if not HINTS[hint] then
    scan:refuse("a graph is independent, loosely-coupled or tightly-coupled, not '%s'", hint)
  end
  scan.graph.hint = hint
end

function keywords.transient(scan)
  local words = scan:words()
  if #words == 0 then scan:refuse("'transient' needs a list of files") end
  return { kind = "transient", words = words }
end

function keywords.foreach(scan, depth)
  local where = scan:where()
  if depth >= parser.MOST_DEPTH then
    scan:refuse("the loops exceed the limit of %d within one another", parser.MOST_DEPTH)
  end
  scan:peek()
  local variable = scan:name("[ \t]+[iI][nN]%f[^%w_]")
  local words = scan:words()
  if not variable or #words == 0 then
    scan:refuse("a loop begins 'foreach ${NAME} in', and a range or a list follows")
  end
  if scan:peek_past_lines() ~= "{" then problem.raise(where, "'foreach' lacks its '{'") end
  scan:take("^{")
  local body = parse_block(scan, depth + 1)
  if not scan:take("^}") then problem.raise(where, "the '{' of this 'foreach' is not closed") end
  local sets = { [variable] = true }
  for _, inner in ipairs(body) do
    if inner.variable then sets[inner.variable] = true end
    for name in pairs(inner.sets or {}) do sets[name] = true end
  end
  return { kind = "foreach", variable = variable, words = words, body = body, sets = sets }
end

---@param word? mw.AdlWord
---@return boolean
local function is_operand(word)
  return word ~= nil and not (LISTS[word.bare] or STREAMS[word.bare])
end

---Such a word would otherwise become an argument or a file, which its author cannot have meant.
---@param scan mw.AdlScanner
---@param word mw.AdlWord
local function refuse_shell_syntax(scan, word)
  local text = not word[1].quote and word[1].text
  if not (text and (text:find("^2?[<>|]") or text:find("^&"))) then return end
  scan:refuse("no shell reads '%s'; put spaces around <, > and 2>, or use sh -c \"...\"", text)
end

function keywords.task(scan)
  local words = scan:words()
  if not (is_operand(words[1]) and is_operand(words[2])) then
    scan:refuse("'task' needs a name and a program")
  end
  local task = {
    kind = "task", words = words, name = words[1], program = words[2],
    arguments = {}, inputs = {}, outputs = {}, streams = {},
  }
  local list, at = task.arguments, 3
  while words[at] do
    local word = words[at]
    local stream = STREAMS[word.bare]
    if stream then
      at = at + 1
      if not is_operand(words[at]) then scan:refuse("a file must follow '%s'", word.bare) end
      if task.streams[stream] then scan:refuse("the task has '%s' twice", word.bare) end
      task.streams[stream] = words[at]
    elseif LISTS[word.bare] then
      list = task[LISTS[word.bare]] --[[@as mw.AdlWord[] ]]
    else
      refuse_shell_syntax(scan, word)
      list[#list + 1] = word
    end
    at = at + 1
  end
  return task
end

---Words with no "+" between them keep a space. A "+" with nothing after it appends ";".
---@param scan mw.AdlScanner
---@param variable string
---@return table
local function parse_assignment(scan, variable)
  local pieces, words = {}, scan:words(true)
  if #words == 0 then scan:refuse("a value must follow '='; the empty one is \"\"") end
  for i, word in ipairs(words) do
    local follows_operand = i > 1 and words[i - 1].bare ~= "+"
    if word.bare ~= "+" then
      if follows_operand then pieces[#pieces + 1] = { text = " " } end
      table.move(word, 1, #word, #pieces + 1, pieces)
    elseif not follows_operand then
      scan:refuse("a value must come before '+'; as text, it goes in quotes")
    elseif i == #words then
      pieces[#pieces + 1] = { text = ";" }
    end
  end
  return { kind = "assign", variable = variable, pieces = pieces }
end

---@param scan mw.AdlScanner
---@param depth integer
---@return table?
local function parse_statement(scan, depth)
  local variable = scan:name("[ \t]*=")
  if variable then return parse_assignment(scan, variable) end
  local start = scan.at
  local word = scan:word() or scan:refuse("unexpected '{'; as text, it goes in quotes")
  local parse = keywords[(word.bare or ""):lower()]
  if parse then return parse(scan, depth) end
  return scan:refuse("expected graph, task, foreach, transient or an assignment, but found '%s'",
    scan.source:sub(start, math.min(scan.at - 1, start + 60)))
end

---Stops at "}" or at the end of the file.
---@param scan mw.AdlScanner
---@param depth integer
---@return mw.AdlStatement[]
function parse_block(scan, depth)
  local block = {}
  while scan:peek_past_lines():find("[^}]") do
    local where, statement = scan:where(), parse_statement(scan, depth)
    if statement then statement.where, block[#block + 1] = where, statement end
  end
  return block
end

---@param graph mw.Graph takes the hint and the warnings
---@param source string
---@return mw.AdlStatement[]
function parser.parse(graph, source)
  local scan = scanner.new(graph, source)
  local block = parse_block(scan, 0)
  if scan:take("^}") then scan:refuse("this '}' closes no 'foreach'") end
  return block
end

return parser

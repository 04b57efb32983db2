-- The syntax of a submit description. What it means depends on the node, so nothing is expanded.
local lines = require "mw.workflow.dagman.lines"
local macros = require "mw.workflow.dagman.macros"
local problem = require "mw.reading.problem"

local description = {}

---@class (private) mw.Statement: mw.SubmitKey
---@field kind "assign"|"queue"|"include"|"error"|"warning"|"if"|"elif"|"else"|"endif"
---@field rows? string[] the lines of a `queue` after one that leaves a parenthesis open
---@field is_optional? boolean of an include
---@field is_reported? boolean as having no meaning

---@class (private) mw.Description
---@field where string
---@field statements mw.Statement[]
---@field mentions table<string, true> each word that some macro has within its parentheses

local BRANCHES = { ["if"] = true, elif = true, ["else"] = true, endif = true }
description.BRANCHES = BRANCHES

---Gives the texts of the lines after `at`, up to one that closes them, and that one's position.
---@return string[]
---@return integer
local function take_until(list, at, closing, is_last)
  local texts = {}
  for i = at + 1, #list do
    if is_last(list[i].text) then return texts, i end
    texts[#texts + 1] = list[i].text
  end
  return problem.raise(list[at].where, "no later line begins with '%s' to close it", closing), at
end

---@param word string in lower case
---@param rest string
---@param where string
local function directive(word, rest, where)
  local options, value = rest:match("^([^:]*):%s*(.*)$")
  if word == "use" and options then problem.raise(where, "'use' templates are not supported") end
  if not options or word ~= "include" and word ~= "error" and word ~= "warning" then return nil end
  options = lines.trim(options):lower()
  if word == "include" and (options ~= "" and options ~= "ifexist" or value:find("|$")) then
    problem.raise(where, "including a command's output is not supported")
  end
  return { kind = word, value = value, is_optional = options == "ifexist", where = where }
end

---@param list mw.DagLine[]
---@param at integer
---@return table statement
---@return integer at of its last line
local function statement_at(list, at)
  local text, where = list[at].text, list[at].where
  local name, mark, value = text:match("^(%+?[%w_.]+)%s*(@?)=%s*(.*)$")
  if name then
    if mark == "@" then
      local tag = "@" .. value
      local texts
      texts, at = take_until(list, at, tag, function(line) return line == tag end)
      value = table.concat(texts, "\n")
    end
    local key = macros.key_of(name)
    return { kind = "assign", key = key, name = name, value = value, where = where }, at
  end
  local word, rest = text:match("^(%a+)%f[%s:!\0]%s*(.*)$")
  word = word and word:lower()
  if word == "queue" then
    local bare, rows = rest:gsub("%$[%w_]*%b()", ""), nil
    if bare:find("(", 1, true) and not bare:gsub("%b()", ""):find("^[^(]*$") then
      rows, at = take_until(list, at, ")", function(line) return line:find("^%)") end)
    end
    return { kind = word, value = rest, rows = rows, where = where }, at
  end
  if BRANCHES[word] then return { kind = word, value = rest, where = where }, at end
  return word and directive(word, rest, where)
    or problem.raise(where, "expected KEY = VALUE or 'queue', not '%s'", text:sub(1, 80)), at
end

---@param statements mw.Statement[]
local function check_branches(statements)
  local open = {}
  for _, statement in ipairs(statements) do
    local kind, last = statement.kind, open[#open]
    if kind == "if" then
      open[#open + 1] = statement
    elseif BRANCHES[kind] then
      if not last or last.kind == "else" and kind ~= "endif" then
        problem.raise(statement.where, "this '%s' belongs to no 'if'", kind)
      end
      open[#open] = kind ~= "endif" and statement or nil
    end
    if (kind == "else" or kind == "endif") and statement.value:find("^[^#]") then
      problem.raise(statement.where, "unexpected '%s' after '%s'", statement.value, kind)
    end
  end
  if open[1] then problem.raise(open[1].where, "this '%s' has no 'endif'", open[1].kind) end
end

---@param list mw.DagLine[]
---@param where string of the whole
---@return mw.Description
function description.of_lines(list, where)
  local statements, mentions, at = {}, {}, 0
  while at < #list do
    statements[#statements + 1], at = statement_at(list, at + 1)
  end
  check_branches(statements)
  for _, line in ipairs(list) do
    for group in line.text:gmatch("%$[%w_]*(%b())") do
      for word in group:lower():gmatch("[%w_.]+") do mentions[word] = true end
    end
  end
  return { where = where, statements = statements, mentions = mentions }
end

---@param text string
---@param name string of its file
---@return mw.Description
function description.parse(text, name)
  return description.of_lines(lines.split(text, name), name)
end

return description

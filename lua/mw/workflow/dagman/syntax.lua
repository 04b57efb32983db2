-- The commands of one DAG file, each on its own. Names are not yet looked up.
local check = require "mw.check"
local cursor = require "mw.workflow.dagman.cursor"
local description = require "mw.workflow.dagman.description"
local graph = require "mw.workflow.graph"
local lines = require "mw.workflow.dagman.lines"
local macros = require "mw.workflow.dagman.macros"
local problem = require "mw.reading.problem"
local script = require "mw.workflow.dagman.script"

local syntax = {}

---Stands in for a line that has been parsed, so that its memory is freed.
---@type mw.DagLine
local SPENT = { text = "#", where = "" }

---@class (private) mw.DagCommand
---@field kind "node"|"description"|"splice"|"include"|"config"|"edges"|"set"|"limit"|"idle"
---@field command string in upper case
---@field where string
---@field name string of the node, splice, description or category
---@field file string
---@field inline? mw.Description in place of `file`
---@field folder? string after DIR
---@field is_noop? boolean
---@field is_done? boolean
---@field parents string[]
---@field children string[]
---@field fields table<string, any> of a mw.DagNode, to be set
---@field variables? mw.Variable[] to be added
---@field limit integer

---Gives an inline description if one begins at the cursor, which then goes to its last line.
---@alias mw.InlineReader fun(line: mw.DagCursor): mw.Description?

---@type table<string, fun(line: mw.DagCursor, inline: mw.InlineReader): table>
local PARSERS = {}

local RESERVED = { PARENT = true, CHILD = true, ALL_NODES = true }

local function new_name(line)
  local name = line:word("a name")
  if RESERVED[name:upper()] then line:refuse("cannot have the reserved name '%s'", name) end
  return name
end

local function node_options(line, command)
  while not line:is_at_end() do
    if line:accept("DIR") then
      command.folder = line:file("a folder after DIR")
    elseif line:accept("NOOP") then
      command.is_noop = true
    elseif line.command ~= "FINAL" and line:accept("DONE") then
      command.is_done = true
    else
      line:finish()
    end
  end
  return command
end

function PARSERS.JOB(line, inline)
  local command = { kind = "node", name = new_name(line), inline = inline(line) }
  command.file = not command.inline and line:file("a submit file") or nil
  return node_options(line, command)
end

PARSERS.FINAL = PARSERS.JOB

function PARSERS.SUBDAG(line)
  if not line:accept("EXTERNAL") then line:refuse("must be followed by EXTERNAL") end
  local name = new_name(line)
  return node_options(line, { kind = "node", name = name, file = line:file("a DAG file") })
end

PARSERS["SUBMIT-DESCRIPTION"] = function(line, inline)
  local name = line:word("a name")
  return { kind = "description", name = name, inline = inline(line) or line:refuse("lacks '{'") }
end

function PARSERS.SPLICE(line)
  local name, file = new_name(line), line:file("a DAG file")
  local folder = line:accept("DIR") and line:file("a folder after DIR") or nil
  return { kind = "splice", name = name, file = file, folder = folder }
end

function PARSERS.INCLUDE(line) return { kind = "include", file = line:file("a file") } end

function PARSERS.CONFIG(line) return { kind = "config", file = line:file("a file") } end

function PARSERS.PARENT(line)
  local parents, children = {}, {}
  while not line:accept("CHILD") do parents[#parents + 1] = line:word("CHILD") end
  if #parents == 0 then line:refuse("lacks a parent's name") end
  repeat children[#children + 1] = line:word("a child's name") until line:is_at_end()
  return { kind = "edges", parents = parents, children = children }
end

function PARSERS.MAXJOBS(line)
  return { kind = "limit", name = line:word("a category"), limit = line:integer("a count", 1) }
end

---@param read_fields fun(line: mw.DagCursor): table
local function setter(read_fields)
  return function(line)
    local name = line:word("a node's name")
    return { kind = "set", name = name, fields = read_fields(line) }
  end
end

PARSERS.DONE = setter(function() return { is_done = true } end)
PARSERS.PRIORITY = setter(function(line) return { priority = line:integer("a priority") } end)
PARSERS.CATEGORY = setter(function(line) return { category = line:word("a category") } end)
PARSERS.PRE_SKIP = setter(function(line) return { skip = line:integer("an exit code", 1, 255) } end)
PARSERS.RETRY = setter(function(line)
  local count = line:integer("a count", 0)
  local unless = line:accept("UNLESS-EXIT") and line:integer("an exit code") or nil
  return { retries = count, unless = unless }
end)
PARSERS["ABORT-DAG-ON"] = setter(function(line)
  local code = line:integer("an exit code")
  local result = line:accept("RETURN") and line:integer("a value for RETURN", 0, 255) or code
  return { abort = { code = code, result = result } }
end)

function PARSERS.SCRIPT(line)
  local role, name, parsed = script.parse(line)
  if role == "hold" then return { kind = "idle", name = "SCRIPT HOLD" } end
  return { kind = "set", name = name, fields = { [role] = parsed } }
end

---Within the quotes, a backslash protects a quote or another backslash.
---@param line mw.DagCursor
---@param name string
---@return string
local function quoted_value(line, name)
  local text, parts, at = line.text, {}, line.at + 1
  if not text:find('^"', line.at) then
    line:refuse("needs double quotes around %s's value", name)
  end
  while true do
    local part, mark, after = text:match('^([^"\\]*)(.?)()', at)
    parts[#parts + 1], line.at = part, after
    if mark == "" then line:refuse("does not close the quotes around %s's value", name) end
    if mark == '"' then break end
    parts[#parts + 1], at = text:match('^(["\\])()', after)
    if not at then line:refuse('has a backslash in %s\'s value that is not \\\\ or \\"', name) end
  end
  line:take("^(%s*)")
  return table.concat(parts)
end

local NO_FIELDS = {}

function PARSERS.VARS(line)
  local node, variables, appends = line:word("a node's name"), {}, nil
  if not line.text:find("^%S+%s+=", line.at) then
    if line:accept("APPEND") then appends = true end
    if line:accept("PREPEND") then appends = false end
  end
  repeat
    local name = line:take("^(%+?[%w_.]+)%s*=")
      or line:refuse('needs NAME="VALUE", not \'%s\'', line.text:sub(line.at, line.at + 80))
    if name:lower():find("^queue") then
      line:refuse("cannot set '%s', which begins 'queue'", name)
    end
    variables[#variables + 1] = { key = macros.key_of(name), name = name, where = line.where,
      value = quoted_value(line, name), appends = appends }
  until line:is_at_end()
  return { kind = "set", name = node, fields = NO_FIELDS, variables = variables }
end

local function idle(line)
  line.at = #line.text + 1
  return { kind = "idle", name = line.command }
end

local function unsupported(line) return line:refuse("is not supported") end

for name in ("DOT NODE_STATUS_FILE JOBSTATE_LOG SAVE_POINT_FILE SET_JOB_ATTR"):gmatch("%S+") do
  PARSERS[name] = idle
end
for name in ("SERVICE PROVISIONER CONNECT PIN_IN PIN_OUT DATA WEAK TOLERANCE"):gmatch("%S+") do
  PARSERS[name] = unsupported
end

function PARSERS.ENV(line)
  return line:accept("GET") and idle(line) or line:refuse("is supported only with GET, not SET")
end

function PARSERS.REJECT(line) return line:refuse("forbids this DAG to run") end

local function nearest_command(word)
  local known = {}
  for name, parser in pairs(PARSERS) do known[name:lower()] = parser ~= unsupported or nil end
  return check.nearest(word, known):upper()
end

---@param text string
---@param name string of its file
---@return mw.DagCommand[]
function syntax.parse(text, name)
  graph.check_text(text, name, "%f[^\n\0][ \t]*()[jJ][oO][bB][ \t]+[^=%s]")
  local list, commands, at = lines.split(text, name), {}, 1
  ---@type mw.InlineReader
  local function inline(line)
    local tag, inner = line:take("^@=(%S+)"), {}
    local closing = tag and "@" .. tag or line:take("^({)") and "}"
    if not closing then return nil end
    line:finish()
    repeat
      at = at + 1
      inner[#inner + 1] = list[at] or line:refuse("has no '%s' to close its description", closing)
    until (list[at].text .. " "):find(closing:gsub("%p", "%%%0") .. "%s") == 1
    line.text, line.at = table.remove(inner).text, 1
    line:take("^(%S+)")
    return description.of_lines(inner, line.where)
  end
  while list[at] do
    local line = cursor.new(list[at])
    local parser = PARSERS[line.command] or problem.raise(line.where,
      "'%s' is not a DAG command; the nearest is %s", line.text:match("^%S+"):sub(1, 80),
      nearest_command(line.command))
    local command = parser(line, inline)
    line:finish()
    command.command, command.where = line.command, line.where
    commands[#commands + 1], list[at], at = command, SPENT, at + 1
  end
  return commands
end

return syntax

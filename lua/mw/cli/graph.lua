-- `mw graph`: writes a workflow's graph in Graphviz's DOT.
local draw = {}

local INVALID = 2

---@param command table
function draw.describe(command)
  command:summary("Draw a workflow file, as DOT.")
  command:description("Write the tasks and edges of a workflow in GRID-ADL, PSS, DAGMan or WfFormat"
    .. " as DOT, for Graphviz: mw graph FILE | dot -Tsvg")
  command:argument("file", "The workflow.")
end

---Graphviz obeys escapes and entities in a name, and takes one that begins with "%" for its own.
---A control character is shown by its picture, and bytes that are not UTF-8 as Latin-1.
---@param name string
---@return string
local function quote(name)
  local special = utf8.len(name) and '[%c"\\&%%]' or '[%c"\\&%%\128-\255]'
  return '"' .. name:gsub(special, function(character)
    if character == '"' or character == "\\" then return "\\" .. character end
    local code = character:byte()
    return ("&#%d;"):format(code < 32 and 0x2400 + code or code)
  end) .. '"'
end

---@param arguments { file: string }
---@return integer status
function draw.run(arguments)
  local load = require "mw.workflow.load"
  local graph, message = require("mw.reading.problem").catch(load.file, arguments.file)
  if not graph then
    io.stderr:write("mw: ", message, "\n")
    return INVALID
  end
  for _, warning in ipairs(graph.warnings) do io.stderr:write("mw: warning: ", warning, "\n") end
  local ids = {}
  io.write("digraph workflow {\n  node [shape=box];\n")
  for _, step in ipairs(graph.steps) do
    ids[step] = quote(step.name)
    io.write("  ", ids[step], ";\n")
  end
  for _, step in ipairs(graph.steps) do
    for _, child in ipairs(step.children) do
      io.write("  ", ids[step], " -> ", ids[child], ";\n")
    end
  end
  io.write("}\n")
  return 0
end

return draw

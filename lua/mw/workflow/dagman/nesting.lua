-- Follows INCLUDE and SPLICE without making a node, to refuse a loop or a runaway before it costs.
local graph = require "mw.workflow.graph"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local syntax = require "mw.workflow.dagman.syntax"

local nesting = {}

nesting.DEEPEST, nesting.MOST_COMMANDS = 100, 20000000

---The file that a command names, and the folder from which that file's own names count.
---@param command mw.DagCommand
---@param folder string
---@return string file
---@return string folder
function nesting.locate(command, folder)
  folder = command.folder and path.resolve(folder, command.folder) or folder
  return path.resolve(folder, command.file), folder
end

---@param shelf mw.DagShelf
---@param file string absolute
---@param folder string
---@param where? string
function nesting.check(shelf, file, folder, where)
  local sizes = {} -- false for a file that is being followed
  local function measure(name, home, from, depth)
    local key, size = home .. "\0" .. name, { nodes = 0, commands = 0 }
    if sizes[key] then return sizes[key] end
    if sizes[key] == false or depth > nesting.DEEPEST then
      problem.raise(from, "'%s' is in a loop of INCLUDE or SPLICE, or lies more than %d deep",
        shelf:show(name), nesting.DEEPEST)
    end
    sizes[key] = false
    for _, command in ipairs(shelf:read(syntax.parse, name, from)) do
      local kind, nodes, commands = command.kind, size.nodes, size.commands + 1
      if kind == "include" or kind == "splice" then
        local inner_name, inner_home = nesting.locate(command, home)
        local inner = measure(inner_name, inner_home, command.where, depth + 1)
        nodes, commands = nodes + inner.nodes, commands + inner.commands
      end
      size.nodes, size.commands = kind == "node" and nodes + 1 or nodes, commands
      if size.nodes > graph.MOST_STEPS then
        problem.raise(command.where, "the DAG exceeds the limit of %d nodes", graph.MOST_STEPS)
      elseif commands > nesting.MOST_COMMANDS then
        problem.raise(command.where, "the DAG exceeds the limit of %d commands",
          nesting.MOST_COMMANDS)
      end
    end
    sizes[key] = size
    return size
  end
  measure(file, folder, where, 0)
end

return nesting

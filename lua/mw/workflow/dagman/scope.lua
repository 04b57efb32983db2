-- Makes the nodes and edges of a DAG or a splice. Each has its own names, and its own ALL_NODES.
local nesting = require "mw.workflow.dagman.nesting"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local syntax = require "mw.workflow.dagman.syntax"

local scope = {}

-- A PARENT line with more edges than this gets a node between its two sides.
scope.MOST_CROSSED = 100000

---@class (private) mw.DagNode
---@field name string with the names of its splices, each followed by "+"
---@field where string
---@field command string JOB, SUBDAG or FINAL
---@field folder string absolute
---@field source string|mw.Description
---@field variables mw.Variable[]
---@field is_noop? boolean
---@field is_done? boolean
---@field pre? mw.DagScript
---@field post? mw.DagScript
---@field skip? integer the PRE script's exit code with which the node succeeds at once
---@field retries? integer
---@field unless? integer the exit code that is not retried
---@field abort? { code: integer, result: integer }
---@field priority? number
---@field category? string

---@class (private) mw.DagScope
---@field dag mw.Dag
---@field prefix string
---@field folder string
---@field commands mw.DagCommand[] with those of included files in their places
---@field declared table<string, mw.DagCommand> nodes and splices
---@field members table<string, mw.DagNode> but for those of its splices
---@field splices table<string, { firsts: mw.DagNode[], lasts: mw.DagNode[] }>
---@field descriptions table<string, mw.Description>
local Scope = {}
Scope.__index = Scope

local NOT_OF_FINAL = { RETRY = true, ["ABORT-DAG-ON"] = true, PRIORITY = true, CATEGORY = true,
  DONE = true, PARENT = true }

---@param file string
---@param where? string
function Scope:gather(file, where)
  for _, command in ipairs(self.dag.shelf:read(syntax.parse, file, where)) do
    if command.kind == "include" then
      self:gather(path.resolve(self.folder, command.file), command.where)
    else
      self.commands[#self.commands + 1] = command
      if command.kind == "description" then self.descriptions[command.name] = command.inline end
    end
  end
end

---@param command mw.DagCommand
function Scope:declare(command)
  local other = self.declared[command.name]
  if other then
    problem.raise(command.where, "the name '%s' is already taken, at %s", command.name, other.where)
  end
  self.declared[command.name] = command
end

---@param command mw.DagCommand
function Scope:add_node(command)
  local dag, is_subdag = self.dag, command.command == "SUBDAG"
  local node = {
    name = self.prefix .. command.name, where = command.where, command = command.command,
    folder = command.folder and path.resolve(self.folder, command.folder) or self.folder,
    source = command.inline or not is_subdag and self.descriptions[command.file] or command.file,
    variables = {}, is_noop = command.is_noop, is_done = command.is_done,
  }
  self.members[command.name] = node
  if command.command ~= "FINAL" then return table.insert(dag.nodes, node) end
  if self.prefix ~= "" then problem.raise(node.where, "a splice cannot have a FINAL node") end
  if dag.final then
    problem.raise(node.where, "there is already a FINAL node, at %s", dag.final.where)
  end
  dag.final = node
end

---@param command mw.DagCommand
function Scope:add_splice(command)
  local dag, start, firsts, lasts = self.dag, #self.dag.nodes + 1, {}, {}
  local file, folder = nesting.locate(command, self.folder)
  scope.expand(dag, file, folder, self.prefix .. command.name .. "+", command.where)
  for i = start, #dag.nodes do
    local node = dag.nodes[i]
    if not dag.parents[node] then firsts[#firsts + 1] = node end
    if not dag.has_children[node] then lasts[#lasts + 1] = node end
  end
  self.splices[command.name] = { firsts = firsts, lasts = lasts }
end

---@param name string
---@param command mw.DagCommand
---@return mw.DagNode
function Scope:find(name, command)
  local node, where = self.members[name], command.where
  if self.splices[name] then
    problem.raise(where, "%s cannot name the splice '%s'", command.command, name)
  elseif not node then
    problem.raise(where, "there is no node '%s'%s", name,
      name:find("^#") and "; a comment needs a line of its own" or "")
  elseif node.command == "FINAL" and NOT_OF_FINAL[command.command] then
    problem.raise(where, "%s cannot name the FINAL node '%s'", command.command, name)
  end
  return node
end

---@param names string[]
---@param side "firsts"|"lasts" of a splice
---@param command mw.DagCommand
---@return mw.DagNode[]
function Scope:find_all(names, side, command)
  local nodes, seen = {}, {}
  for _, name in ipairs(names) do
    local splice = self.splices[name]
    local found = splice and splice[side] or { self:find(name, command) }
    if not found[1] then
      problem.raise(command.where, "the splice '%s' is empty, or a cycle", name)
    end
    if not seen[name] then table.move(found, 1, #found, #nodes + 1, nodes) end
    seen[name] = true
  end
  return nodes
end

---@param parents mw.DagNode[]
---@param children mw.DagNode[]
---@param where string
function Scope:connect(parents, children, where)
  local dag = self.dag
  if #parents > 1 and #children > 1 and #parents * #children > scope.MOST_CROSSED then
    local join = { name = ("%s+join%d"):format(self.prefix, #dag.nodes), where = where,
      command = "JOB", folder = self.folder, source = "", variables = {}, is_noop = true }
    table.insert(dag.nodes, join)
    self:connect(parents, { join }, where)
    parents = { join }
  end
  local names = {}
  for i, parent in ipairs(parents) do names[i], dag.has_children[parent] = parent.name, true end
  for _, child in ipairs(children) do
    dag.graph:connect(names[2] and names or names[1], child.name, where)
    dag.parents[child] = dag.parents[child] or {}
    table.insert(dag.parents[child], parents)
  end
end

---One that begins with "+" is the same in every splice.
---@param name string
---@return string
function Scope:category(name) return name:find("^%+") and name or self.prefix .. name end

---@param node mw.DagNode
---@param command mw.DagCommand
function Scope:set(node, command)
  for field, value in pairs(command.fields) do
    node[field] = field == "category" and self:category(value) or value
  end
  local added, list = command.variables, node.variables
  if added then table.move(added, 1, #added, #list + 1, list) end
end

---Later commands replace earlier ones, and those of a DAG replace those of its splices.
---@param command mw.DagCommand
function Scope:apply(command)
  local dag, kind, where = self.dag, command.kind, command.where
  if kind == "edges" then
    self:connect(self:find_all(command.parents, "lasts", command),
      self:find_all(command.children, "firsts", command), where)
  elseif kind == "set" and command.name:upper() == "ALL_NODES" then
    for _, node in pairs(self.members) do
      if node ~= dag.final then self:set(node, command) end
    end
  elseif kind == "set" then
    self:set(self:find(command.name, command), command)
  elseif kind == "limit" then
    dag.graph.limits[self:category(command.name)] = command.limit
  elseif kind == "config" and self.prefix == "" then
    if dag.config_command and dag.config_command.file ~= command.file then
      problem.raise(where, "there is already a CONFIG file, at %s", dag.config_command.where)
    end
    dag.config_command = command
  elseif kind == "idle" or kind == "config" then
    dag.reporter:warn(where, "%s has no meaning here", command.name or "CONFIG in a splice")
  end
end

---Adds a file's nodes to the DAG. All are made before any other command, which may come first.
---@param dag mw.Dag
---@param file string absolute
---@param folder string
---@param prefix string
---@param where? string
function scope.expand(dag, file, folder, prefix, where)
  local self = setmetatable({
    dag = dag, prefix = prefix, folder = folder, commands = {}, declared = {}, members = {},
    splices = {}, descriptions = {},
  }, Scope)
  self:gather(file, where)
  for _, command in ipairs(self.commands) do
    if command.kind == "node" or command.kind == "splice" then self:declare(command) end
    if command.kind == "node" then self:add_node(command) end
    if command.kind == "splice" then self:add_splice(command) end
  end
  for _, command in ipairs(self.commands) do self:apply(command) end
end

return scope

-- One DAG, as one DAGMan would hold it, and its nodes as the steps of a graph.
local attempt = require "mw.workflow.dagman.attempt"
local config = require "mw.workflow.dagman.config"
local graph = require "mw.workflow.graph"
local jobs = require "mw.exec.job"
local nesting = require "mw.workflow.dagman.nesting"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local scope = require "mw.workflow.dagman.scope"
local script = require "mw.workflow.dagman.script"
local shelf = require "mw.workflow.dagman.shelf"
local submit = require "mw.workflow.dagman.submit"
local syntax = require "mw.workflow.dagman.syntax"

local dags = {}

local MOST_PARENT_NAMES = 2000 -- bytes, as in DAGMan

---@class (private) mw.Dag
---@field file string absolute
---@field folder string from which its names count
---@field outer? mw.Dag of which it is a node
---@field graph mw.Graph
---@field reporter mw.Graph the outermost one, which takes the warnings
---@field shelf mw.DagShelf
---@field tried table<string, string[]> the files that each SUBDAG needs, once it has been checked
---@field nodes mw.DagNode[] but for the final one
---@field final? mw.DagNode
---@field size integer with the final one
---@field parents table<mw.DagNode, mw.DagNode[][]> a list for each PARENT line
---@field has_children table<mw.DagNode, true>
---@field config_command? mw.DagCommand
---@field config mw.DagConfig
---@field id? integer its own cluster
---@field abort_result? integer
local Dag = {}
Dag.__index = Dag

---@param node mw.DagNode
---@return string
function Dag:parent_names(node)
  local steps, names, size = {}, {}, 0
  for _, parents in ipairs(self.parents[node] or {}) do
    for _, parent in ipairs(parents) do steps[#steps + 1] = self.graph.by_name[parent.name] end
  end
  table.sort(steps, function(a, b) return a.index < b.index end)
  for i, step in ipairs(steps) do
    if size >= MOST_PARENT_NAMES then break end
    if step ~= steps[i - 1] then names[#names + 1], size = step.name, size + #step.name + 1 end
  end
  return table.concat(names, ",")
end

---Without an attempt it is a trial, which finds what is wrong before anything runs.
---@param node mw.DagNode
---@param now? mw.NodeAttempt
---@return mw.Submission
function Dag:submit(node, now)
  return submit.read {
    shelf = self.shelf, graph = self.reporter, folder = node.folder, source = node.source,
    where = node.where, variables = node.variables, cluster = now and now.cluster or 1,
    appends = self.config.appends_variables or type(node.source) ~= "string",
    default_transfer = self.config.default_transfer, is_trial = not now,
    given = {
      job = node.name, dag_node_name = node.name, retry = tostring(now and now.retry or 0),
      dagmanjobid = tostring(now and self.id or 1),
      dag_status = tostring(now and now:dag_status() or 0),
      failed_count = tostring(now and now.context:progress().failed or 0),
      dag_parent_names = function() return self:parent_names(node) end,
    },
  }
end

---@param node mw.DagNode a SUBDAG
---@param tried? table<string, string[]>
---@return mw.Dag sealed
function Dag:read_inner(node, tried)
  local file, outer, depth = path.resolve(node.folder, node.source --[[@as string]]), self, 0
  while outer do
    if outer.file == file and outer.folder == node.folder or depth >= nesting.DEEPEST then
      problem.raise(node.where, "the SUBDAG '%s' is in a loop, or lies more than %d deep",
        node.source, nesting.DEEPEST)
    end
    outer, depth = outer.outer, depth + 1
  end
  local inner = dags.build({
    file = file, folder = node.folder, graph = graph.new(node.folder, self.shelf:show(file)),
    outer = self, reporter = self.reporter, shelf = self.shelf, tried = tried or {},
  }, node.where)
  inner.graph:seal()
  return inner
end

---@param node mw.DagNode a SUBDAG
---@return string[] files that it needs
function Dag:try_inner(node)
  local file = path.resolve(node.folder, node.source --[[@as string]])
  local key, files, seen = node.folder .. "\0" .. file, { file }, {}
  if self.tried[key] or not self.shelf:has(file) then return self.tried[key] or files end
  local function add(list)
    for _, each in ipairs(list or {}) do
      files[#files + 1], seen[each] = not seen[each] and each or nil, true
    end
  end
  for _, step in ipairs(self:read_inner(node, self.tried).graph.steps) do
    add(step.requires)
    add(step.expects)
  end
  self.tried[key] = files
  return files
end

---@param node mw.DagNode
---@return string summary
---@return string[] files that it needs
---@return string? surroundings what else its jobs depend on
function Dag:try(node)
  if node.is_noop then return "NOOP", {} end
  if node.command == "SUBDAG" then
    local files = self:try_inner(node)
    return "SUBDAG " .. node.source, table.move(files, 1, #files, 1, {})
  end
  local submission = self:submit(node)
  local first, count = submission.queued[1], submission.count
  if not first then
    return "the jobs of " .. (submission.given.submit_file or node.where), submission.needs
  end
  local surroundings = table.concat(submission.macros.variables, "\0")
  if not (self.parents[node] or node.pre) then
    surroundings = surroundings .. "\0" .. (submission.matches or "")
    if first.job.stdin then submission:need(first.job.stdin) end
    for _, file in ipairs(first.job.place == "scratch" and first.job.inputs or {}) do
      submission:need(file.path)
    end
  end
  return jobs.show(first.job) .. (count > 1 and (" (first of %d)"):format(count) or ""),
    submission.needs, surroundings
end

---@param node mw.DagNode
---@return table step
function Dag:new_step(node)
  return {
    name = node.name, where = node.where, priority = node.priority, category = node.category,
    is_done = node.is_done, cost = node.is_noop and 0 or nil,
    perform = function(context) return attempt.perform(self, node, context) end,
  }
end

---What a node does, without the places where that is written, which a comment would move.
---@param node mw.DagNode
---@param surroundings? string|false
---@return any[]
function Dag:sign(node, surroundings)
  local texts, source = {}, node.source
  for _, each in ipairs(node.variables) do
    texts[#texts + 1] = ("%s %s=%s"):format(each.appends, each.key, each.value)
  end
  for _, each in ipairs(type(source) == "table" and source.statements or {}) do
    texts[#texts + 1] = ("%s %s=%s %s"):format(each.kind, each.key, each.value,
      table.concat(each.rows or {}, "\n"))
  end
  return { node.command, self.graph:show(node.folder), type(source) == "string" and source,
    node.is_noop or false, node.pre or false, node.post or false, node.skip or false,
    node.abort or false, self.config, texts, surroundings }
end

---@param step mw.FlowStep
---@param node mw.DagNode
function Dag:describe(step, node)
  local summary, files, surroundings
  function step.sign() return self:sign(node, surroundings) end
  if node.is_done then return end
  summary, files, surroundings = self:try(node)
  surroundings = surroundings or false
  if node.pre then summary = ("PRE %s; %s"):format(table.concat(node.pre.words, " "), summary) end
  if node.post then summary = summary .. "; POST " .. table.concat(node.post.words, " ") end
  files[#files + 1] = node.pre and script.program(node.pre, node.folder)
  files[#files + 1] = node.post and script.program(node.post, node.folder)
  -- Only where nothing runs before it, and nothing can excuse its failure, is absence certain harm.
  local comes_first = not (self.parents[node] or node.pre or node.post or node == self.final
    or node.command == "SUBDAG" or self.outer)
  step.summary, step[comes_first and "requires" or "expects"] = summary, files
end

---@param self table the fields of a mw.Dag before `nodes`
---@param where? string
---@return mw.Dag
function dags.build(self, where)
  setmetatable(self, Dag)
  self.nodes, self.parents, self.has_children = {}, {}, {}
  nesting.check(self.shelf, self.file, self.folder, where)
  scope.expand(self, self.file, self.folder, "", where)
  if not self.outer then self.shelf:forget(syntax.parse, self.file) end
  local command, steps = self.config_command, self.graph.steps
  self.config = config.read(self, command and path.resolve(self.folder, command.file),
    command and command.where)
  self.size, self.graph.keeps_going = #self.nodes + (self.final and 1 or 0), true
  if self.size == 0 then self.reporter:warn(self.graph.file, "the DAG has no nodes") end
  for _, node in ipairs(self.nodes) do self.graph:add(self:new_step(node)) end
  for i, node in ipairs(self.nodes) do self:describe(steps[i], node) end
  if self.final then
    local step = self:new_step(self.final)
    self:describe(step, self.final)
    table.insert(self.graph.finals, { step = step, where = step.where })
  end
  return self
end

---@param file string absolute
---@param name string as the user gave it
---@return mw.Dag
function dags.read(file, name)
  local outermost = graph.new(path.parent(file), name)
  return dags.build { file = file, folder = outermost.folder, graph = outermost,
    reporter = outermost, shelf = shelf.new(outermost), tried = {} }
end

return dags

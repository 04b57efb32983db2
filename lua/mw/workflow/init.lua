-- `mw.workflow`: building a workflow in Lua, or loading one, and running it.
local check = require "mw.check"
local command = require "mw.exec.command"
local core = require "mw.core"
local graph = require "mw.workflow.graph"
local job = require "mw.exec.job"
local lazy = require "mw.lazy"
local options = require "mw.options"
local path = require "mw.path"
local problem = require "mw.reading.problem"

local workflow = {}

---@class mw.FlowCommand: mw.Command
---@field name? string By default its number.
---@field command? (string|number)[] The program and its arguments.
---@field after? string[]|string The names of tasks that must succeed first.

---@class mw.FlowOptions: mw.PoolOptions, mw.TaskOptions
---@field folder? string For its logs and its checkpoint. Default: below `.mw`.
---@field graph? "independent"|"loosely-coupled"|"tightly-coupled" How to divide it among sites.

---@class mw.Workflow
---@field package _graph mw.Graph
local Workflow = { __name = "mw.workflow" }
Workflow.__index = Workflow

function Workflow:__tostring()
  local count = #self._graph.steps
  return ("mw.workflow (%d task%s)"):format(count, count == 1 and "" or "s")
end

local function is_name(value)
  return math.type(value) == "integer"
    or (type(value) == "string" and value:find("^[^\0]+$") ~= nil)
end

---@param value any
---@return string[]? names nil unless it is a name or a list of them
local function names_in(value)
  local list, names = type(value) == "table" and value or { value }, {}
  for _ in pairs(list) do
    local name = list[#names + 1]
    if not is_name(name) then return nil end
    names[#names + 1] = tostring(name)
  end
  return value ~= nil and names or nil
end

local STEP = {}
for name, rule in pairs(command.RULES) do STEP[name] = rule end
STEP.name = options.rule("string", is_name)
STEP.command = options.rule("list of words", command.is_words)
STEP.after = options.rule("name of a task, or list of them,", names_in)

---The line that has called a method.
---@return string
local function caller()
  local frame = debug.getinfo(3, "Sl")
  return frame and frame.currentline > 0 and ("%s:%d"):format(frame.short_src, frame.currentline)
    or "?"
end

---Raises a problem as an ordinary error. It names its own place.
local function plainly(fn, ...)
  local result, message = problem.catch(fn, ...)
  if message then error(message, 0) end
  return result
end

---@param self any
---@param verb string
---@return mw.Graph
local function graph_of(self, verb)
  check.self(getmetatable(self) == Workflow, verb, "flow")
  return self._graph
end

---Adds a task. It waits for those that write its inputs, and for those that `after` names.
---@param given mw.FlowCommand
---@return string name
function Workflow:task(given)
  local built, where = graph_of(self, "task"), caller()
  local made, named = command.to_job(given, { verb = "task", folder = built.folder }, STEP)
  local name = tostring(named.name or #built.steps + 1)
  made.options.after, made.options.name = nil, nil
  job.track_program(made)
  plainly(built.add, built, {
    name = name, where = where, job = made, priority = named.priority, cost = named.cost,
    deadline = named.deadline,
  })
  for _, parent in ipairs(names_in(named.after) or {}) do
    plainly(built.connect, built, parent, name, where)
  end
  return name
end

---Marks outputs that are wanted only until their readers are done.
---@param files string[]|string
function Workflow:transient(files)
  local built, where, list = graph_of(self, "transient"), caller(), names_in(files)
  check.argument(list, 1, "transient", "path or list of paths", files)
  for _, file in ipairs(list or {}) do
    built.transients[path.resolve(built.folder, file)] = where
  end
end

---@param built mw.Graph
---@param action any
---@param verb string
---@param position integer
---@return function? call
---@return mw.Job? job
local function read_action(built, action, verb, position)
  if check.is_callable(action) then return action, nil end
  check.argument(type(action) == "table", position, verb,
    "function, or command such as { shell = \"...\" },", action)
  return nil, (command.to_job(action, { verb = verb, position = position, folder = built.folder }))
end

---After each of these tasks succeeds, no more are handed out until the monitor has returned.
---@param names string[]|string
---@param action mw.Command|fun(run: mw.FlowControl, task: mw.FlowTask)
function Workflow:monitor(names, action)
  local built, where, list = graph_of(self, "monitor"), caller(), names_in(names)
  check.argument(list, 1, "monitor", "name of a task, or list of them,", names)
  local call, made = read_action(built, action, "monitor", 2)
  table.insert(built.monitors, {
    names = list, where = where, call = call, jobs = made and { made },
  })
end

---Runs on the master at the end: a function in any case, and a command if the outcome is ok.
---@param action mw.Command|fun(outcome: mw.FlowOutcome)
function Workflow:finally(action)
  local built, where = graph_of(self, "finally"), caller()
  local call, made = read_action(built, action, "finally", 1)
  table.insert(built.finals, { where = where, call = call, job = made })
end

---Does the tasks that are not done yet, or are stale. It does not raise for a task that fails.
---@param given? mw.FlowOptions
---@return mw.FlowOutcome
function Workflow:run(given)
  local built, session = graph_of(self, "run"), lazy.require "mw.workflow.session"
  local script = type(arg) == "table" and type(arg[0]) == "string" and arg[0] or "workflow"
  local settings =
    session.read_options(given == nil and {} or given, path.base(built.file or script))
  plainly(built.seal, built)
  return plainly(session.run, built, settings)
end

---An empty workflow. Its paths start from the current folder.
---@return mw.Workflow
function workflow.new()
  local folder = core.current_folder() or core.blame("the current folder is gone")
  return setmetatable({ _graph = graph.new(folder) }, Workflow)
end

---Reads a GRID-ADL, PSS, DAGMan or WfFormat file.
---@param file string
---@return mw.Workflow
function workflow.load(file)
  check.argument(type(file) == "string", 1, "load", "path", file)
  return setmetatable({ _graph = plainly(lazy.require("mw.workflow.load").file, file) }, Workflow)
end

return workflow

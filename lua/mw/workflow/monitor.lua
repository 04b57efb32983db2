-- The execution monitor: what a function or a program may order after a step has succeeded.
local assign = require "mw.exec.assign"
local check = require "mw.check"
local core = require "mw.core"
local problem = require "mw.reading.problem"
local view = require "mw.view"

local monitor = {}

local REPLY, FINISHED = "emp_response.emp", "tasks_done.emp"

---What a monitor is given, to steer its workflow.
---@class mw.FlowControl
---@field package _run? mw.GraphRun nil once the monitor has returned
---@field package _verdict { all: boolean?, names: string[] }
local Control = { __name = "mw.run" }
Control.__index = Control

---@param self mw.FlowControl
---@param verb string
---@param name any
---@return mw.GraphRun
---@return mw.FlowNode?
local function target_of(self, verb, name)
  check.self(getmetatable(self) == Control, verb, "run")
  local run = self._run or core.blame(("'%s' works only while the monitor is running"):format(verb))
  local step = name ~= nil and run.graph.by_name[type(name) == "number" and tostring(name) or name]
  check.argument(name == nil or step, 1, verb, "name of a task", name)
  return run, run.nodes[step]
end

---Cancels a task and what depends on it, or with no name all that have not finished.
---@param name? string
function Control:stop(name)
  local run, node = target_of(self, "stop", name)
  if node then table.insert(self._verdict.names, node.step.name) else self._verdict.all = true end
  run:stop(node)
end

---Runs a task and what depends on it again, or with no name all.
---@param name? string
function Control:redo(name)
  local run, node = target_of(self, "redo", name)
  run:redo(node)
end

---Runs a job on the master, and passes on what it prints.
---@param session mw.Session
---@param job mw.Job
---@param label string
---@return string? problem
function monitor.run_on_master(session, job, label)
  local pool = session.executor:pool_for(true)
  local future = assign.to(view.new(pool, pool._options), job, {})
  future:wait()
  local failure = future:error()
  local result = failure and failure.value or not failure and future:get()
  if type(result) ~= "table" then result = {} end
  io.stdout:write(result.stdout or "")
  io.stdout:flush()
  if not failure then io.stderr:write(result.stderr) end
  return failure and ("%s failed: %s"):format(label, failure.message)
end

---@param control mw.FlowControl
---@param graph mw.Graph
---@param reply string
local function obey_reply(control, graph, reply)
  local words, orders = {}, {}
  for word in reply:gsub("^\u{FEFF}", ""):gmatch("%S+") do words[#words + 1] = word end
  local count = math.tointeger(tonumber(words[1] or "0"))
  if not count or #words > 0 and #words ~= 1 + 2 * count then
    problem.raise(REPLY, "a count and that many orders of two words expected, got %s",
      check.show(reply))
  end
  for i = 1, count do
    local verb, name = words[2 * i]:lower(), words[2 * i + 1]
    if verb ~= "continue" and verb ~= "stop" and verb ~= "redo" then
      problem.raise(REPLY, "CONTINUE, STOP or REDO expected, got '%s'", words[2 * i])
    end
    local is_all = name == "ALL" or (name:upper() == "ALL" and not graph.by_name[name])
    orders[i] = { verb = verb, name = not is_all and graph:find(name, REPLY).name or nil }
  end
  for _, order in ipairs(orders) do
    if order.verb ~= "continue" then control[order.verb](control, order.name) end
  end
  return true
end

---@param run mw.GraphRun
---@param file string
local function list_finished(run, file)
  local stream <close> = io.open(file, "wb")
  for _, step in ipairs(stream and run.graph.steps or {}) do
    if stream and run.nodes[step].state == "done" then stream:write(step.name, "\n") end
  end
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@param jobs mw.Job[]
---@param control mw.FlowControl
---@return string? problem
local function call_program(run, node, jobs, control)
  local folder = run.graph.folder
  local reply, finished = folder .. "/" .. REPLY, folder .. "/" .. FINISHED
  local _ <close> = setmetatable({}, { __close = function()
    os.remove(reply)
    os.remove(finished)
  end })
  os.remove(reply)
  list_finished(run, finished)
  for _, job in ipairs(jobs) do
    job.env = job.env or {}
    job.env.MW_TASK = node.step.name
    local why =
      monitor.run_on_master(run.session, job, ("the monitor of task '%s'"):format(node.step.name))
    if why then return why end
  end
  local stream <close> = io.open(reply, "rb")
  return select(2, problem.catch(obey_reply, control, run.graph, stream and stream:read("a") or ""))
end

---Runs the monitors of a step that has succeeded. What they stop is stored with it.
---@param run mw.GraphRun
---@param node mw.FlowNode
---@param task mw.FlowTask
function monitor.call(run, node, task)
  local record, session = node.record, run.session
  local control = setmetatable({ _run = run, _verdict = { names = {} } }, Control)
  local _ <close> = setmetatable({}, { __close = function() control._run = nil end })
  session.executor.pool._engine:pause(1)
  session.executor.pauses = session.executor.pauses + 1
  for _, each in ipairs(node.monitors) do
    if each.call then each.call(control, task) end
    session.monitor_failure = each.jobs and call_program(run, node, each.jobs, control)
    if session.monitor_failure then
      run:halt()
      run.to_monitor = {}
      return
    end
  end
  session.marks = {}
  if record and node.record == record then
    record.verdict = control._verdict
    run:save(node)
    run.transients:remove_unwanted(node)
  end
end

return monitor

-- Running a workflow from its start to its outcome: its pool, its own folder, and its finals.
local core = require "mw.core"
local executor = require "mw.workflow.executor"
local job = require "mw.exec.job"
local lazy = require "mw.lazy"
local logs = require "mw.workflow.logs"
local manifest = require "mw.exec.manifest"
local monitor = require "mw.workflow.monitor"
local options = require "mw.options"
local outlook = require "mw.workflow.outlook"
local path = require "mw.path"
local pool = require "mw.pool"
local problem = require "mw.reading.problem"
local progress = require "mw.progress"
local records = require "mw.workflow.records"
local run = require "mw.workflow.run"

local session = {}

---For `mw run --chaos`.
---@type fun(outcome: mw.FlowOutcome)?
session.on_outcome = nil

---@class mw.FlowTask
---@field name string
---@field state "done"|"failed"|"cancelled"
---@field outputs string[] Paths.
---@field result? mw.CommandResult
---@field failure? mw.Failure
---@field reused boolean Whether an earlier run did it.

---@class mw.FlowOutcome
---@field ok boolean
---@field stopped boolean Whether a monitor has stopped any task.
---@field why? string If it is not ok.
---@field tasks table<string, mw.FlowTask>
---@field stats mw.Stats Its counts of tasks are the workflow's.
---@field logs string The folder that has each task's output.

---@class (private) mw.SessionOptions
---@field name string of its own folder
---@field folder? string in place of that
---@field pool mw.PoolOptions checked
---@field tasks mw.TaskOptions checked
---@field keeps_going? boolean
---@field hint? mw.Coupling in place of the graph's
---@field on_failure? fun(failure: mw.Failure, logs: string)

---@class (private) mw.Session
---@field executor mw.Executor
---@field records mw.Records
---@field placement? mw.FlowPlacement if workers can come from elsewhere
---@field hint? mw.Coupling for the outermost graph
---@field folder string
---@field began number on the clock; deadlines count from it
---@field marker? string
---@field marks table<string, mw.Mark|false>
---@field runs table<mw.GraphRun, true>
---@field task_options mw.TaskOptions
---@field keeps_going? boolean
---@field is_dry? boolean
---@field repeats_fileless boolean a step that writes nothing is never taken for fresh
---@field on_failure fun(failure: mw.Failure, logs: string)
---@field monitor_failure? string
---@field warned table<string, true>
local Session = {}
Session.__index = Session

function Session:__close()
  local _ <close> = self.executor
  if self.marker then os.remove(self.marker) end
end

---Tells of the warnings that have not been told.
---@param graph mw.Graph
function Session:warn(graph)
  for _, warning in ipairs(graph.warnings) do
    if not self.warned[warning] then core.say("warning: " .. warning) end
    self.warned[warning] = true
  end
end

---@param graph mw.Graph
local function refuse_unrunnable(graph)
  for _, step in ipairs(graph.steps) do
    if not (step.job or step.perform or step.is_done) then
      problem.raise(step.where or graph.file, "task '%s' has no command; this workflow can be"
        .. " checked and drawn, but not run", step.name)
    end
  end
  local errors = lazy.require("mw.workflow.load").missing(graph)
  if #errors > 10 then
    errors = { table.concat(errors, "\n", 1, 10), ("and %d more"):format(#errors - 10) }
  end
  if #errors > 0 then problem.raise(nil, "%s", table.concat(errors, "\n")) end
end

---Only a worker that shares the master's disk can see this file.
---@param folder string
---@return string
local function make_marker(folder)
  for _, entry in ipairs(manifest.entries(core.files.manifest(folder, false, true) or "")) do
    if entry.name:find("^mw%-marker%-%x+$") then os.remove(folder .. "/" .. entry.name) end
  end
  local marker = folder .. "/mw-marker-" .. manifest.hex(core.random_bytes(8))
  core.files.write(marker, 0, "", false)
  return marker
end

---@param graph mw.Graph
---@param given mw.SessionOptions
---@param is_dry? boolean
---@return mw.Session
local function open(graph, given, is_dry)
  refuse_unrunnable(graph)
  local folder, settings =
    given.folder or ("%s/.mw/%s"):format(graph.folder, given.name), given.pool
  local repeats_fileless = not graph.file and not settings.checkpoint
  settings.checkpoint = settings.checkpoint or folder .. "/checkpoint"
  if is_dry and (settings.resume == "fresh" or not core.files.look(settings.checkpoint)) then
    settings.checkpoint = nil
  elseif not is_dry then
    local made, why = core.files.make_folders(folder .. "/tasks")
    if not made then
      problem.raise(nil, "cannot make the workflow's folder '%s': %s", folder, why)
    end
  end
  local workers = pool.new_for_workflow(settings, #graph.monitors > 0)
  if not is_dry then os.remove(folder .. "/tasks.tsv") end
  return setmetatable({
    executor = executor.new(workers),
    records = records.new(workers._engine, not is_dry),
    placement = not is_dry and (settings.listen or settings.launch)
      and lazy.require("mw.workflow.placement").new(workers) or nil,
    hint = given.hint,
    folder = folder,
    began = core.clock(),
    marker = not is_dry and make_marker(folder) or nil,
    marks = {}, runs = {}, warned = {},
    task_options = given.tasks,
    keeps_going = given.keeps_going,
    is_dry = is_dry,
    repeats_fileless = repeats_fileless,
    on_failure = given.on_failure or function() end,
  }, Session)
end

---@param node mw.FlowNode
---@return mw.FlowTask
function Session:task_of(node)
  local outputs, made, here = {}, node.step.job, core.current_folder() or "/"
  for i, file in ipairs(made and made.outputs or outputs) do
    outputs[i] = path.resolve(here, file.name) == file.path and file.name or file.path
  end
  outputs[#outputs + 1] = made and made.stdout and (path.within(here, made.stdout) or made.stdout)
  return {
    name = node.step.name, state = node.state, outputs = outputs, failure = node.failure,
    result = logs.complete(node.result, logs.of(self.folder, node.step.name)),
    reused = node.reused == true,
  }
end

---Comes before any step learns that its task is cancelled, and might try again.
---@param top mw.GraphRun
---@return boolean
function Session:heed_cancel(top)
  if not core.is_cancelled() then return false end
  for each in pairs(self.runs) do each:cancel() end
  top:account_for_rest()
  if top.final then top.final.state = "cancelled" end
  top.is_over, top.ok, top.why = true, false, "the run was cancelled by `mw cancel`"
  return true
end

---@param top mw.GraphRun
---@param name string
function Session:drive(top, name)
  local placement = self.placement
  local _ <close> = outlook.begin(self, top, name)
  self.runs[top] = true
  if placement then placement:add(top, self.hint) end
  while not top.is_over and not self:heed_cancel(top) do
    progress.tick()
    if placement then placement:review() end
    local runs = {}
    for each in pairs(self.runs) do runs[#runs + 1] = each end
    for _, each in ipairs(runs) do
      if self.runs[each] then each:advance() end
    end
    local node = table.remove(top.to_monitor, 1)
    if node then
      if node.state == "done" then monitor.call(top, node, self:task_of(node)) end
      if placement then placement:hasten() end
    elseif not self.executor:resume_due() and not top.is_over then
      self.executor:wait(placement and placement:time_left(), placement and placement:binds_any())
      if not self:heed_cancel(top) then self.executor:resume_due() end
    end
  end
end

---@param top mw.GraphRun
---@return mw.FlowOutcome
function Session:conclude(top)
  local stats, list, tasks = self.executor.pool:stats(), {}, {}
  for i, step in ipairs(top.graph.steps) do list[i] = self:task_of(top.nodes[step]) end
  list[#list + 1] = top.final and self:task_of(top.final)
  stats.submitted, stats.done, stats.reused, stats.failed, stats.cancelled = #list, 0, 0, 0, 0
  stats.retried = stats.retried + (self.placement and self.placement.retried or 0)
  for _, task in ipairs(list) do
    tasks[task.name], stats[task.state] = task, stats[task.state] + 1
    stats.reused = stats.reused + (task.reused and 1 or 0)
  end
  logs.write_table(self.folder, list)
  return {
    ok = top.ok, why = not top.ok and top.why or nil, stopped = top.stopped == true,
    tasks = tasks, stats = stats,
    logs = self.folder .. "/tasks",
  }
end

---@param graph mw.Graph sealed
---@param given mw.SessionOptions
---@return mw.FlowOutcome
function session.run(graph, given)
  local self <close> = open(graph, given)
  local top = run.new(self, graph, "")
  self:drive(top, given.name)
  self.executor.pool:poll()
  local outcome = self:conclude(top)
  if session.on_outcome then session.on_outcome(outcome) end
  for _, final in ipairs(graph.finals) do
    if final.call then final.call(outcome) end
    local why =
      final.job and outcome.ok and monitor.run_on_master(self, final.job, "the final command")
    if why then outcome.ok, outcome.why = false, why end
  end
  return outcome
end

---What a run would do, if every step that it runs changed its outputs.
---@param graph mw.Graph sealed
---@param given mw.SessionOptions
---@return { name: string, command: string }[] steps in an order in which they could run
function session.rehearse(graph, given)
  local self <close> = open(graph, given, true)
  local top, steps, is_due = run.new(self, graph, ""), {}, {}
  top:take_unblocked()
  for _, step in ipairs(top.is_halted and {} or graph.order) do
    local state = top.nodes[step].state
    is_due[step] = state == "ready" or state == "waiting"
    for _, parent in ipairs(step.parents) do
      is_due[step] = is_due[step] and (is_due[parent] or top.nodes[parent].state == "done")
    end
    steps[#steps + 1] = is_due[step] and not step.is_done and step or nil
  end
  steps[#steps + 1] = top:final_step()
  for i, step in ipairs(steps) do
    steps[i] = { name = step.name, command = step.job and job.show(step.job) or step.summary or "" }
  end
  return steps
end

---Splits the options of `flow:run`.
---@param given any
---@param name string
---@return mw.SessionOptions
function session.read_options(given, name)
  local rules, base = {}, options.pool_defaults() --[[@as table]]
  for option, rule in pairs(options.TASK) do
    if option ~= "after" and option ~= "ordered" and option ~= "name" then
      rules[option], base[option] = rule, rule.default
    end
  end
  for option, rule in pairs(options.POOL) do rules[option] = rule end
  rules.folder = options.POOL.checkpoint
  rules.graph = options.one_of { "independent", "loosely-coupled", "tightly-coupled" }
  local all, settings, tasks = options.merge(rules, { verb = "run" }, given, base), {}, {}
  options.check_pool(all, "run", true)
  local folder = all.folder and path.resolve(core.current_folder() or "/", all.folder)
  local hint = all.graph
  all.folder, all.graph = nil, nil
  for option, value in pairs(all) do
    (options.POOL[option] and settings or tasks)[option] = value
  end
  return {
    name = (all.name or name):gsub("[/%c]", "_"):gsub("^%.", "_"),
    folder = folder, pool = settings, tasks = options.for_task(tasks), keeps_going = all.keep_going,
    hint = hint,
  }
end

return session

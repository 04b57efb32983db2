-- What one step does once it has been started. All here runs within an activity of the executor.
local assign = require "mw.exec.assign"
local core = require "mw.core"
local failure = require "mw.failure"
local freshness = require "mw.workflow.freshness"
local graph = require "mw.workflow.graph"
local lazy = require "mw.lazy"
local logs = require "mw.workflow.logs"
local manifest = require "mw.exec.manifest"
local options = require "mw.options"
local problem = require "mw.reading.problem"
local view = require "mw.view"

local activity = {}

-- How often a step's transient inputs may be lost under it before it fails.
local MOST_LOSSES = 10

---The host that has made the most bytes of its inputs.
---@param run mw.GraphRun
---@param step mw.FlowStep
---@return integer?
local function home_of(run, step)
  local bytes, home = {}, nil
  for _, file in ipairs(graph.reads(step)) do
    local writer, written = run.graph:writer_of(file)
    local node = writer and run.nodes[writer]
    local mark = node and node.host and node.record and node.record.outputs[written]
    if node and type(mark) == "table" then
      bytes[node.host] = (bytes[node.host] or 0) + mark.size + 1
      home = (not home or bytes[node.host] > bytes[home]) and node.host or home
    end
  end
  return home
end

---Of the input files that the master has. A folder would have to be walked, and counts as nothing.
---@param job mw.Job
---@return integer
local function bytes_of(job)
  local bytes = 0
  for _, file in ipairs(graph.reads { job = job }) do
    local kind, size = core.files.look(file)
    if kind and kind ~= "d" then bytes = bytes + size end
  end
  return bytes
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@param job mw.Job
---@param how mw.AssignOptions|{ on_master: boolean?, home: integer? }
---@param ticket? mw.LiveTicket if it may be bound to a site
---@return mw.Future
local function submit(run, node, job, how, ticket)
  local session, step = run.session, node.step
  local merged = options.for_task(job.options, session.task_options) --[[@as table]]
  if how.on_master then merged.groups, merged.cores, merged.memory = {}, nil, nil end
  how.timeout, merged.timeout = merged.timeout, nil
  merged.name, merged._home = run.scope .. step.name, how.home
  merged.priority = step.priority or merged.priority
  local elapsed = core.clock() - session.began
  merged.deadline = merged.deadline and merged.deadline - elapsed
  merged._inner_deadline = step.latest_end and step.latest_end - elapsed
  merged.cost = step.cost or merged.cost
  if session.executor.pool._adapter then merged._bytes = bytes_of(job) end
  how.rank, how.marker, how.logs = step.remaining, session.marker, node.logs
  local pool = session.executor:pool_for(how.on_master)
  how.identity = pool._history and lazy.require("mw.workflow.times").identify(run.graph, step, job)
  if ticket then return ticket.placement:submit(ticket, merged, job, how) end
  return assign.to(view.new(pool, merged), job, how)
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@param job mw.Job that has run on a worker
---@param outcome mw.JobOutcome
local function note_files(run, node, job, outcome)
  local history = outcome.result and run.session.executor.pool._history
  if not history then return end
  local identity = lazy.require("mw.workflow.times").identify(run.graph, node.step, job)
  lazy.require("mw.history.jobs").note_files(history, identity, job, outcome.result._traces)
end

---@param node mw.FlowNode
---@param future mw.Future settled
---@return mw.JobOutcome
local function outcome_of(node, future)
  local thrown = future:error()
  if thrown then thrown.submitted = node.step.where end
  return { failure = thrown, result = not thrown and future:get() or nil }
end

---Submits the job and waits for it. A task that is bound to a site has no retries in the pool,
---which would all be at that site, so they are made here.
---@param run mw.GraphRun
---@param node mw.FlowNode
---@param job mw.Job
---@param how mw.AssignOptions|{ home: integer? }
---@return mw.JobOutcome
local function run_on_worker(run, node, job, how)
  local placement = run.session.placement
  local step = node.revival and node.revival.reader or node.step
  local ticket = placement and placement:ticket_for(run, step, job)
  while true do
    local future = submit(run, node, job, how, ticket)
    run.session.executor:await({ future }, false, how.pauses)
    local outcome = outcome_of(node, future)
    if not (ticket and ticket.placement:goes_again(ticket, outcome)) then return outcome end
  end
end

local run_job

---Runs a step that is done once more, for its transient outputs. Its readers share one such run.
---@param run mw.GraphRun
---@param node mw.FlowNode
---@param reader mw.FlowNode
---@return mw.Revival
local function revive(run, node, reader)
  if node.revival then return node.revival end
  local executor = run.session.executor
  local revival = { waiters = {}, reader = reader.revival and reader.revival.reader or reader.step }
  node.revival, node.logs = revival, logs.of(run.session.folder, run.scope .. node.step.name)
  run.transients:count_reader(node, 1)
  revival.activity = executor:spawn(function()
    local outcome, traces = run_job(run, node, true)
    revival.failure = outcome.failure
    if traces then run:note_revived(node, outcome.result --[[@as mw.CommandResult]], traces) end
    node.revival = nil
    run.transients:count_reader(node, -1)
    for _, waiter in ipairs(revival.waiters) do executor:wake(waiter) end
  end)
  return revival
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@return table<string, mw.Kept>? kept
---@return mw.Failure?
local function gather_transients(run, node)
  local executor, tries = run.session.executor, {}
  while true do
    local kept, absent = run.transients:locate(node)
    if #absent == 0 then return kept end
    tries[absent[1]] = (tries[absent[1]] or 0) + 1
    if tries[absent[1]] > MOST_LOSSES then
      local message = ("its input '%s' keeps vanishing"):format(run.graph:show(absent[1].path))
      return nil, failure.new { kind = "error", name = node.step.name, message = message }
    end
    for _, transient in ipairs(absent) do revive(run, transient.writer, node) end
    local revival = absent[1].writer.revival --[[@as mw.Revival]]
    table.insert(revival.waiters, executor.current)
    executor:sleep()
    local cause = revival.failure
    if cause then
      return nil, failure.new {
        kind = "dependency", name = node.step.name, cause = cause,
        message = ("its input '%s' could not be made again: %s")
          :format(run.graph:show(absent[1].path), cause.message),
      }
    end
  end
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@param is_revival? boolean
---@return mw.JobOutcome
---@return mw.Traces?
function run_job(run, node, is_revival)
  local outcome
  local pauses = node.monitors ~= nil and not is_revival
  for _ = 0, MOST_LOSSES do
    local kept, thrown = gather_transients(run, node)
    if not kept then return { failure = thrown } end
    logs.clear(node.logs)
    outcome = run_on_worker(run, node, node.step.job --[[@as mw.Job]], {
      traces = true, kept = kept, stays = run.transients:staying(node),
      only = is_revival and run.graph.transients or nil,
      pauses = pauses, home = home_of(run, node.step), omitted = run.transients.in_folder,
    })
    local value = outcome.failure and outcome.failure.value
    local lost = type(value) == "table" and kept[value.lost]
    if not lost then break end
    run.transients:lose_host(lost.host)
  end
  logs.add(node.logs, outcome)
  if not is_revival then note_files(run, node, node.step.job --[[@as mw.Job]], outcome) end
  local traces = outcome.result and outcome.result._traces
  if traces then
    outcome.result._traces, node.host = nil, traces.host
    run.transients:note_written(node, traces.kept)
    run.transients:restate(node, traces.inputs)
  end
  return outcome, traces
end

---@class (private) mw.LiveContext: mw.StepContext
---@field graph_run mw.GraphRun
---@field node mw.FlowNode
---@field reads table<string, mw.Mark|false> as they were when they were last wanted
---@field writes table<string, true>
---@field last? mw.JobOutcome
---@field has_run? boolean a job on the workers
local Context = {}
Context.__index = Context

function Context:depend_on(file) self.reads[file] = manifest.mark_of(file) end

---Only a step's first job has a site, and only if it is alone: many may need more than one site,
---and a second attempt is better made anywhere.
---@param jobs mw.Job[]
---@param on_master? boolean
---@return mw.JobOutcome[]
function Context:await_all(jobs, on_master)
  local run, node, futures, outcomes = self.graph_run, self.node, {}, {}
  local has_site = #jobs == 1 and not (on_master or self.has_run)
  self.has_run = self.has_run or not on_master
  if has_site then return { run_on_worker(run, node, jobs[1], {}) } end
  for i, job in ipairs(jobs) do futures[i] = submit(run, node, job, { on_master = on_master }) end
  if #futures > 0 then run.session.executor:await(futures, on_master) end
  for i, future in ipairs(futures) do outcomes[i] = outcome_of(node, future) end
  return outcomes
end

function Context:run(jobs, on_master)
  local run, node = self.graph_run, self.node
  run.session:warn(run.graph)
  for _, job in ipairs(jobs) do
    for _, file in ipairs(graph.reads { job = job }) do self:depend_on(file) end
    for _, file in ipairs(graph.writes { job = job }) do self.writes[file] = true end
    if job.words[1]:find("^/") then self:depend_on(job.words[1]) end
  end
  local outcomes = self:await_all(jobs, on_master)
  for i, outcome in ipairs(outcomes) do
    logs.add(node.logs, outcome)
    if not on_master then note_files(run, node, jobs[i], outcome) end
    if not (on_master and self.last) then self.last = outcome end
  end
  return outcomes
end

function Context:run_graph(inner)
  local executor = self.graph_run.session.executor
  local waiter = executor.current
  local run = self.graph_run:begin_inner(self.node, inner, function() executor:wake(waiter) end)
  executor:sleep(function() run:cancel() end)
  self.node.inner_id = freshness.of_graph(run)
  return run.ok, run.why
end

function Context:abort(succeeds, why) self.node.abort = { succeeds = succeeds, why = why } end

function Context:number() return self.graph_run.session.records:next_number() end

function Context:progress() return self.graph_run:progress() end

---An input that it also writes counts as it is at the end. Later steps may change its outputs,
---which therefore need only be there.
---@param run mw.GraphRun
---@param node mw.FlowNode
---@return mw.JobOutcome
---@return mw.Traces?
local function perform(run, node)
  local step = node.step
  local context = setmetatable({ graph_run = run, node = node, reads = {}, writes = {} }, Context)
  logs.clear(node.logs)
  local verdict, message = problem.catch(function() return { step.perform(context) } end)
  run.session:warn(run.graph)
  local last = context.last or {}
  if not (verdict and verdict[1]) then
    local cause = last.failure
    return {
      result = last.result,
      failure = failure.new {
        kind = cause and cause.kind or last.result and "exit" or "error", name = step.name,
        message = message or verdict and verdict[2] or "it failed", submitted = step.where,
        value = last.result or cause and cause.value, attempts = 1,
      },
    }
  end
  local traces = { inputs = context.reads, outputs = {} }
  for file in pairs(context.writes) do
    traces.outputs[file] = core.files.look(file) and true
    if context.reads[file] ~= nil then context:depend_on(file) end
  end
  return { result = last.result }, traces
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@return mw.JobOutcome
---@return mw.StepRecord? record if it has succeeded
function activity.of_step(run, node)
  local step = node.step
  node.logs = logs.of(run.session.folder, run.scope .. step.name)
  local outcome, traces = (step.job and run_job or perform)(run, node)
  return outcome, traces and {
    id = node.inner_id or manifest.hex(core.random_bytes(8)),
    signature = freshness.signature(run, step),
    after = freshness.of_parents(run, step),
    inputs = freshness.as_recorded(run, traces.inputs),
    outputs = traces.outputs,
    result = outcome.result,
    abort = node.abort,
  }
end

return activity

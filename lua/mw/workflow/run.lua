-- One run of a graph: which steps are ready, done or to be done again. The pool's scheduler chooses
-- among those that have been started.
local activity = require "mw.workflow.activity"
local executor = require "mw.workflow.executor"
local failure = require "mw.failure"
local freshness = require "mw.workflow.freshness"
local heap = require "mw.heap"
local lazy = require "mw.lazy"
local story = require "mw.workflow.story"
local transients = require "mw.workflow.transients"

local run = {}

-- A started step holds a coroutine and a task. Steps that any worker can take have a queue of their
-- own, and only so many of them are started, unless one outranks those. If they have a site, its
-- name follows the queue's, so that no site's steps wait for another's to be done.
local ORDINARY = "\0ordinary"
local ORDINARY_AT = "^" .. ORDINARY .. "(.*)"
run.MOST_STARTED = 10000

---A run of a step that is done, for the sake of its transient outputs.
---@class (private) mw.Revival
---@field activity mw.Activity
---@field reader mw.FlowStep at whose site it runs
---@field waiters mw.Activity[]
---@field failure? mw.Failure

---@class (private) mw.FlowNode
---@field step mw.FlowStep
---@field state "waiting"|"ready"|"running"|"done"|"failed"|"cancelled"
---@field missing integer parents that are not done
---@field record? mw.StepRecord once it is done
---@field result? mw.CommandResult
---@field failure? mw.Failure
---@field reused? boolean
---@field monitors? mw.Monitor[]
---@field activity? mw.Activity
---@field revival? mw.Revival
---@field queue? string the one that it was last in
---@field host? integer that ran it
---@field began? number in the log, while it runs
---@field logs? string once it has been started
---@field abort? { succeeds: boolean, why: string }
---@field inner_id? string if it has run a graph, whose own steps know whether they are stale

---@class (private) mw.GraphRun
---@field session mw.Session
---@field graph mw.Graph
---@field scope string begins the names of its steps, in records and logs
---@field nodes table<mw.FlowStep, mw.FlowNode>
---@field transients mw.Transients
---@field unblocked mw.FlowNode[] whose parents have become done
---@field queues table<string, mw.Heap> the ready steps of each category; "" has no limit
---@field under_way table<string, integer>
---@field lowest table<string, mw.FlowNode> the last in rank started from each ordinary queue
---@field forecasts? table<mw.FlowStep, mw.StepForecast>
---@field plan? mw.SitePlan which site is to do each step
---@field host_step? mw.FlowStep for an inner one that shares its outer one's plan, its step there
---@field running integer
---@field to_monitor mw.FlowNode[]
---@field is_halted? boolean no more steps start
---@field stopped? boolean
---@field abort? { succeeds: boolean, why: string }
---@field on_end? fun()
---@field basis? string for an inner one, what its outer step rests on
---@field final? mw.FlowNode that is running
---@field is_over? boolean
---@field ok boolean once it is over
---@field why? string
local Run = {}
Run.__index = Run

---@param session mw.Session
---@param graph mw.Graph sealed
---@param scope string
---@return mw.GraphRun
function run.new(session, graph, scope)
  local self = setmetatable({
    session = session, graph = graph, scope = scope, nodes = {}, unblocked = {}, queues = {},
    under_way = {}, running = 0, to_monitor = {}, lowest = {},
  }, Run)
  local history = not session.task_options.cost and session.executor.pool._history
  self.forecasts = history and lazy.require("mw.workflow.times").apply(graph, history) or nil
  for _, step in ipairs(graph.steps) do
    self.nodes[step] = { step = step, state = "waiting", missing = #step.parents }
    if #step.parents == 0 then table.insert(self.unblocked, self.nodes[step]) end
  end
  for _, monitor in ipairs(graph.monitors) do
    for _, name in ipairs(monitor.names) do
      local node = self.nodes[graph.by_name[name]]
      node.monitors = node.monitors or {}
      if node.monitors[#node.monitors] ~= monitor then table.insert(node.monitors, monitor) end
    end
  end
  self.transients = transients.new(self)
  session:warn(graph)
  return self
end

---@param node mw.FlowNode
---@param graph mw.Graph
---@param on_end fun()
---@return mw.GraphRun
function Run:begin_inner(node, graph, on_end)
  local inner = run.new(self.session, graph, self.scope .. node.step.name .. "+")
  inner.on_end, inner.basis = on_end, freshness.of_outer(self, node.step)
  self.session.runs[inner] = true
  if self.session.placement then self.session.placement:add_inner(inner, self, node.step) end
  return inner
end

---@param node mw.FlowNode
function Run:save(node)
  self.session.records:put(self.scope .. node.step.name, not node.inner_id and node.record or nil)
end

---@param node mw.FlowNode
---@param record? mw.StepRecord
function Run:mark_done(node, record)
  node.state, node.record, node.result = "done", record, record and record.result
  for _, child in ipairs(node.step.children) do
    local next_node = self.nodes[child]
    next_node.missing = next_node.missing - 1
    if next_node.missing == 0 then table.insert(self.unblocked, next_node) end
  end
  self.transients:count_reader(node, -1)
  if node.monitors and record and not record.verdict then
    table.insert(self.to_monitor, node)
  else
    self.transients:remove_unwanted(node)
  end
end

---@param node mw.FlowNode
---@param result mw.CommandResult
---@param traces mw.Traces
function Run:note_revived(node, result, traces)
  local record = node.record --[[@as mw.StepRecord]]
  node.result, node.reused = result, false
  for file, mark in pairs(traces.outputs) do
    if self.transients.by_path[file] then record.outputs[file] = mark end
  end
  self:save(node)
end

---@param node mw.FlowNode
function Run:leave_off(node)
  if node.state ~= "running" then return end
  executor.cancel(node.activity)
  local category = node.queue or ""
  node.activity, self.running = nil, self.running - 1
  self.under_way[category] = self.under_way[category] - 1
end

---@param node mw.FlowNode
function Run:drop_revival(node)
  if not node.revival then return end
  executor.cancel(node.revival.activity)
  node.revival = nil
  self.transients:count_reader(node, -1)
end

---@param node mw.FlowNode
function Run:cancel_step(node)
  if node.state == "done" or node.state == "failed" then return end
  self:leave_off(node)
  node.state = "cancelled"
end

function Run:halt()
  self.is_halted = true
  for _, node in pairs(self.nodes) do
    if node.state == "running" or node.state == "ready" then self:cancel_step(node) end
    self:drop_revival(node)
  end
end

function Run:leave_session()
  self.session.runs[self] = nil
  if self.session.placement then self.session.placement:remove(self) end
end

---For an inner run whose own step is cancelled.
function Run:cancel()
  self:halt()
  if self.final then self:leave_off(self.final) end
  self:leave_session()
end

---@param node mw.FlowNode
---@param outcome mw.JobOutcome
---@param record? mw.StepRecord
function Run:finish_step(node, outcome, record)
  self:leave_off(node)
  self.session.marks = {}
  node.reused, node.failure = false, outcome.failure
  local is_final = node == self.final
  if record and not is_final then
    self:mark_done(node, record)
    self:save(node)
  else
    local value = outcome.failure and outcome.failure.value
    node.state = record and "done" or "failed"
    node.result = outcome.result or type(value) == "table" and value.exit_code and value or nil
    if outcome.failure then self.session.on_failure(outcome.failure, node.logs) end
  end
  story.tell(self, node, record and "done" or "failed")
  if is_final then return end
  self.abort = self.abort or node.abort
  if node.abort or not (record or self.session.keeps_going or self.graph.keeps_going) then
    self:halt()
  end
end

---The record of an earlier success goes first, since this run may overwrite its outputs.
---@param node mw.FlowNode
function Run:start(node)
  local category = node.queue or ""
  node.state, node.record, node.abort, self.running = "running", nil, nil, self.running + 1
  self.under_way[category] = (self.under_way[category] or 0) + 1
  self:save(node)
  story.begin(self, node)
  node.activity = self.session.executor:spawn(function()
    self:finish_step(node, activity.of_step(self, node))
  end)
end

---@param a mw.FlowNode
---@param b mw.FlowNode
---@return boolean
local function outranks(a, b)
  local x, y = a.step, b.step
  if (x.priority or 0) ~= (y.priority or 0) then return (x.priority or 0) > (y.priority or 0) end
  return x.remaining > y.remaining
end

---@param a mw.FlowNode
---@param b mw.FlowNode
local function goes_before(a, b)
  return outranks(a, b) or (a.step.index < b.step.index and not outranks(b, a))
end

---@param step mw.FlowStep
---@return boolean
local function is_ordinary(step)
  local own = step.job and step.job.options
  return own ~= nil and not (own.groups or own.cores or own.memory)
end

---@param node mw.FlowNode
function Run:enqueue(node)
  local category = self.graph.limits[node.step.category] and node.step.category
    or is_ordinary(node.step) and ORDINARY .. (self.plan and self.plan.site_of[node.step] or "")
    or ""
  node.state, node.queue = "ready", category
  self.queues[category] = self.queues[category] or heap.new(goes_before, {})
  self.queues[category]:push(node)
end

---For when the steps' sites have changed.
function Run:requeue()
  local queues = self.queues
  self.queues = {}
  for _, queue in pairs(queues) do
    for _, node in ipairs(queue) do
      if node.state == "ready" then self:enqueue(node) end
    end
  end
end

---Passes over all that is fresh before anything starts, since a stored stop may be among it.
function Run:take_unblocked()
  local reused = {}
  for _, node in ipairs(self.unblocked) do
    if node.state == "waiting" and node.missing == 0 and not self.is_halted then
      local record = not node.step.is_done and freshness.check(self, node.step) or nil
      if record or node.step.is_done then
        node.reused, reused[#reused + 1] = record ~= nil, record
        self:mark_done(node, record)
        story.tell(self, node, "reused")
      else
        self:enqueue(node)
      end
    end
  end
  self.unblocked = {}
  for _, record in ipairs(reused) do
    local verdict = record.verdict or { names = {} }
    for _, name in ipairs(verdict.names) do
      if self.graph.by_name[name] then self:stop(self.nodes[self.graph.by_name[name]]) end
    end
    if verdict.all then self:stop() end
    if record.abort then self.abort = self.abort or record.abort end
    if record.abort then self:halt() end
  end
end

---@param node mw.FlowNode
---@param category string
---@return boolean
function Run:admits(node, category)
  local count = self.under_way[category] or 0
  local site = category:match(ORDINARY_AT)
  if not site then return count < (self.graph.limits[category] or math.huge) end
  if self.lowest[category] and outranks(node, self.lowest[category]) then return true end
  local has_room = count < run.MOST_STARTED * (self.plan and self.plan.shares[site] or 1)
  if has_room then self.lowest[category] = node end
  return has_room
end

function Run:start_ready()
  for category, queue in pairs(self.queues) do
    while queue[1] and self:admits(queue[1], category) do
      local node = queue[1]
      queue:drop_top()
      if node.state == "ready" then self:start(node) end
    end
    if not queue[1] then self.queues[category] = nil end
  end
end

---@param node? mw.FlowNode nil for all
function Run:stop(node)
  for _, each in pairs(node and { node } or self.nodes) do
    if each.state ~= "done" and each.state ~= "failed" then self.stopped = true end
  end
  if node then return self:cancel_step(node) end
  self:halt()
  self.to_monitor = {}
end

---@param node mw.FlowNode
function Run:reopen(node)
  self:leave_off(node)
  self:drop_revival(node)
  if node.state == "done" then
    self.transients:count_reader(node, 1)
    for _, child in ipairs(node.step.children) do
      self.nodes[child].missing = self.nodes[child].missing + 1
    end
  end
  node.state, node.record, node.result, node.failure, node.reused = "waiting", nil, nil, nil, nil
  self:save(node)
  table.insert(self.unblocked, node)
end

---Forgets the step and all that depends on it.
---@param first? mw.FlowNode nil for all
function Run:redo(first)
  local steps, seen = { first and first.step }, {}
  if not first then steps = table.move(self.graph.steps, 1, #self.graph.steps, 1, {}) end
  for _, step in ipairs(steps) do seen[step] = true end
  for _, step in ipairs(steps) do
    for _, child in ipairs(step.children) do
      if not seen[child] then seen[child], steps[#steps + 1] = true, child end
    end
  end
  for _, step in ipairs(steps) do self:reopen(self.nodes[step]) end
end

---@return mw.Progress
function Run:progress()
  local counts = { total = #self.graph.steps, done = 0, failed = 0, is_aborted = self.abort ~= nil }
  for _, node in pairs(self.nodes) do
    if counts[node.state] then counts[node.state] = counts[node.state] + 1 end
  end
  return counts
end

---Says why each step that has not run never will.
function Run:account_for_rest()
  for _, step in ipairs(self.graph.order) do
    local node, cause = self.nodes[step], nil
    for _, parent in ipairs(node.state == "waiting" and step.parents or {}) do
      local above = self.nodes[parent]
      if above.state == "failed" then cause = cause or above.failure.cause or above.failure end
    end
    if cause then
      node.state, node.failure = "failed", failure.new {
        kind = "dependency", name = step.name, cause = cause,
        message = ("it depends on task '%s', which failed"):format(cause.name),
      }
      story.tell(self, node, "skipped")
    elseif node.state ~= "done" and node.state ~= "failed" then
      node.state, node.failure = "cancelled", failure.new {
        kind = "cancelled", name = step.name,
        message = self.stopped and "a monitor stopped it" or "the run was abandoned",
      }
      story.tell(self, node, "cancelled")
    end
  end
end

function Run:judge()
  local first = self.session.monitor_failure
  for _, step in ipairs(self.graph.order) do
    local node = self.nodes[step]
    if not first and node.state == "failed" then first = ("task '%s' failed"):format(step.name) end
  end
  self.ok, self.why = not first, first
  if self.abort then self.ok, self.why = self.abort.succeeds, self.abort.why end
  if self.final then
    self.ok = self.final.state == "done"
    self.why = not self.ok and ("task '%s' failed"):format(self.final.step.name) or nil
  end
end

---@return mw.FlowStep?
function Run:final_step()
  for _, final in ipairs(self.graph.finals) do
    if final.step then return final.step end
  end
  return nil
end

---Starts what can be started, and ends the run when nothing is left.
function Run:advance()
  self:take_unblocked()
  if #self.to_monitor > 0 then return end
  self:start_ready()
  if self.running > 0 then return end
  self:halt()
  local step = not self.final and self:final_step()
  if step then
    self.final = { step = step, state = "waiting", missing = 0 } --[[@as mw.FlowNode]]
    return self:start(self.final)
  end
  self:judge()
  self:account_for_rest()
  self.is_over = true
  self:leave_session()
  if self.on_end then self.on_end() end
end

return run

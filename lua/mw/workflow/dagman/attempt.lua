-- A node's life: its PRE script, its jobs and its POST script, again and again if it may retry.
local path = require "mw.path"
local problem = require "mw.reading.problem"
local script = require "mw.workflow.dagman.script"

local attempt = {}

-- DAGMan's values in place of an exit code, and for the state of a DAG.
local NOT_SUBMITTED, REMOVED, SKIPPED = -1001, -1002, -1004
local WELL, NODE_FAILED, ABORTED = 0, 2, 3

---@class (private) mw.NodeAttempt
---@field dag mw.Dag
---@field node mw.DagNode
---@field context mw.StepContext
---@field retry integer
---@field code integer of the part that ended last. Death by a signal is minus its number
---@field why? string that part failed
---@field pre_code? integer
---@field cluster integer
---@field job_count integer
---@field codes integer[] of the jobs that ran to their end
---@field is_hopeless? boolean
local Attempt = {}
Attempt.__index = Attempt

---@return integer
function Attempt:dag_status()
  local progress = self.context:progress()
  if progress.is_aborted then return self.dag.abort_result == 0 and WELL or ABORTED end
  return progress.failed > 0 and NODE_FAILED or WELL
end

---@return integer
function Attempt:dag_id()
  self.dag.id = self.dag.id or self.context:number()
  return self.dag.id
end

---@param outcome mw.JobOutcome
---@return mw.CommandResult? result unless the program did not end, or its success was in vain
local function result_of(outcome)
  local value = outcome.failure and outcome.failure.value
  local has_failed = type(value) == "table" and (value.exit_code or 0) ~= 0
  return outcome.result or has_failed and value or nil
end

---@param outcome mw.JobOutcome
---@return integer
local function code_of(outcome)
  local result = result_of(outcome)
  return result and (result.signal and -result.signal or result.exit_code) or REMOVED
end

---@param what string
---@param outcome mw.JobOutcome
function Attempt:record(what, outcome)
  local result, code = result_of(outcome), code_of(outcome)
  self.code, self.why = code, nil
  if not result then
    self.why = ("%s failed: %s"):format(what, outcome.failure.message)
  elseif code ~= 0 then
    local last_words = result.stderr:sub(-400):match("([^\n]+)\n*$")
    self.why = ("%s %s %d%s"):format(what, code < 0 and "died of signal" or "exited with",
      math.abs(code), last_words and ": " .. problem.printable(last_words) or "")
  end
end

---@param role "pre"|"post"
function Attempt:run_script(role)
  local command = self.node[role]
  local what = ("the %s script %s"):format(role:upper(), command.words[1])
  self:record(what, script.run(command, self))
end

---If `fn` raises a problem, the node cannot be submitted, and DAGMan does not retry it.
---@generic T
---@param fn fun(...): T
---@param ... any
---@return T?
function Attempt:prepare(fn, ...)
  self.dag.shelf:refresh()
  local prepared, why = problem.catch(fn, ...)
  if not prepared then self.code, self.why, self.is_hopeless = NOT_SUBMITTED, why, true end
  return prepared
end

---Runs those that are on one side, with the retries that their description asks for.
---@param queued mw.Queued[]
---@param is_local boolean
---@param outcomes table<mw.Queued, mw.JobOutcome>
function Attempt:run_side(queued, is_local, outcomes)
  for round = 0, math.maxinteger do
    local due, jobs = {}, {}
    for _, each in ipairs(queued) do
      local last = outcomes[each]
      local is_due = not last or round <= each.retries and not each.final_codes[code_of(last)]
      if is_due and each.is_local == is_local and not each.noop_code then
        due[#due + 1], jobs[#jobs + 1] = each, each.job
      end
    end
    if #jobs == 0 then return end
    for i, outcome in ipairs(self.context:run(jobs, is_local)) do outcomes[due[i]] = outcome end
  end
end

function Attempt:run_jobs()
  local context, outcomes = self.context, {}
  self:dag_id()
  self.cluster = context:number()
  local submission = self:prepare(self.dag.submit, self.dag, self.node, self)
  if not submission then return end
  for _, file in ipairs(submission.needs) do context:depend_on(file) end
  self:run_side(submission.queued, false, outcomes)
  self:run_side(submission.queued, true, outcomes)
  self.job_count = submission.count
  for i, each in ipairs(submission.queued) do
    local outcome = outcomes[each] or { result = { exit_code = each.noop_code, stderr = "" } }
    local name = self.job_count > 1 and "job " .. i - 1 or "the job"
    if result_of(outcome) then table.insert(self.codes, code_of(outcome)) end
    if self.code == 0 then self:record(name, outcome) end
  end
end

function Attempt:run_subdag()
  local node = self.node
  self.cluster = self.context:number()
  local inner = self:prepare(self.dag.read_inner, self.dag, node)
  if not inner then return end
  inner.id = self.cluster
  self.context:depend_on(path.resolve(node.folder, node.source --[[@as string]]))
  local succeeded, why = self.context:run_graph(inner.graph)
  if not succeeded then
    local result = not inner.final and inner.abort_result or 0
    self.code, self.why = result ~= 0 and result or 1, why
  end
  self.job_count, self.codes = 1, { self.code }
end

---The last part that runs decides.
function Attempt:run()
  local node = self.node
  if node.pre then
    self:run_script("pre")
    self.pre_code = self.code
  end
  if self.code == node.skip then
    self.code, self.why = 0, nil
    return
  elseif self.code ~= 0 then
    local aborts = node.abort and node.abort.code == self.code
    if aborts or not (node.post and self.dag.config.always_runs_post) then return end
    self.code = SKIPPED
  elseif node.is_noop then
    self.cluster = 0
  elseif node.command == "SUBDAG" then
    self:run_subdag()
  else
    self:run_jobs()
  end
  if node.post and self.is_hopeless then self.dag.reporter:warn(nil, "%s", self.why) end
  if node.post then self:run_script("post") end
end

---@param dag mw.Dag
---@param node mw.DagNode
---@param context mw.StepContext
---@return boolean succeeded
---@return string? why not
function attempt.perform(dag, node, context)
  local self, aborts
  for retry = 0, node.retries or 0 do
    self = setmetatable({ dag = dag, node = node, context = context, retry = retry, code = 0,
      cluster = -1, job_count = 0, codes = {} }, Attempt)
    self:run()
    aborts = node.abort and node.abort.code == self.code
    if aborts or self.code == 0 or self.code == node.unless or self.is_hopeless then break end
  end
  if aborts then
    dag.abort_result = node.abort.result
    context:abort(node.abort.result == 0,
      ("node '%s' ended with %d, which aborts the DAG"):format(node.name, self.code))
  end
  if self.code == 0 then return true end
  return false, self.why .. (self.retry > 0 and (" (attempt %d)"):format(self.retry + 1) or "")
end

return attempt

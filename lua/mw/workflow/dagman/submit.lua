-- Follows a submit description, as condor_submit would, and gives the jobs that it queues.
local condition = require "mw.workflow.dagman.condition"
local description = require "mw.workflow.dagman.description"
local keys = require "mw.workflow.dagman.keys"
local macros = require "mw.workflow.dagman.macros"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local queue = require "mw.workflow.dagman.queue"
local shelf = require "mw.workflow.dagman.shelf"

local submit = {}

submit.MOST_JOBS, submit.MOST_INCLUDES = 100000, 100

---A value from a DAG's VARS. Unless it is appended, the description can replace it.
---@class (private) mw.Variable: mw.SubmitKey
---@field appends? boolean

---@class (private) mw.SubmitOrder
---@field shelf mw.DagShelf
---@field graph mw.Graph which takes the warnings
---@field folder string that the jobs are submitted from
---@field source string|mw.Description a file's name, or an inline description
---@field where string the place that names the source
---@field cluster integer
---@field given table<string, string|fun(): string> macros
---@field variables mw.Variable[]
---@field appends? boolean for the variables that do not say
---@field default_transfer? string for should_transfer_files
---@field is_trial? boolean only the first job of each `queue` is made, and files may be absent yet

---@class (private) mw.Submission: mw.SubmitOrder
---@field macros mw.Macros
---@field queued mw.Queued[]
---@field count integer of jobs, also in a trial
---@field needs string[] the files that it has read or would, and its programs
---@field needed table<string, true>
---@field is_partial? boolean a trial found a file absent
---@field matches? string the names that `queue matching` has found
---@field descriptions mw.Description[] all that it has followed
local Submission = {}
Submission.__index = Submission

---@param file string absolute
function Submission:need(file)
  if not self.needed[file] then self.needs[#self.needs + 1] = file end
  self.needed[file] = true
end

---@generic T
---@param parse fun(text: string, name: string): T
---@param name string
---@param where string
---@return T? nil if a trial finds it absent
function Submission:consult(parse, name, where)
  local file = path.resolve(self.folder, name)
  self:need(file)
  if not self.is_trial or self.shelf:has(file) then return self.shelf:read(parse, file, where) end
  self.is_partial = true
  return nil
end

---@param appended boolean
function Submission:assign_variables(appended)
  for _, variable in ipairs(self.variables) do
    local appends = variable.appends or variable.appends == nil and self.appends == true
    if appends == appended then self.macros:assign(variable) end
  end
end

---@param statement mw.Statement
function Submission:enqueue(statement)
  self:assign_variables(true)
  local batch, process = queue.read(self, statement), self.count
  if process + queue.size(batch) > submit.MOST_JOBS then
    problem.raise(statement.where, "'queue' exceeds the limit of %d jobs a node", submit.MOST_JOBS)
  end
  self.count, self.where = process + math.floor(queue.size(batch)), statement.where
  for row = batch.first, batch.last, batch.stride do
    for step = 0, batch.count - 1 do
      local live = queue.values(batch, row)
      live.process, live.step, live.row = tostring(process), tostring(step), tostring(row)
      live.procid, live.itemindex = live.process, live.row
      live.jobid = self.cluster .. "." .. process
      self.macros.live, process = live, process + 1
      table.insert(self.queued, keys.read(self))
      self.macros.live = {}
      if self.is_trial then return end
    end
  end
end

---@param statement mw.Statement
---@return boolean goes_on
function Submission:include(statement)
  local name = self.macros:expand(statement.value, statement.where)
  if statement.is_optional and not self.shelf:has(path.resolve(self.folder, name)) then
    return true
  elseif #self.descriptions > submit.MOST_INCLUDES then
    problem.raise(statement.where, "including '%s' is a loop, or exceeds the limit of %d includes",
      name, submit.MOST_INCLUDES)
  end
  local inner = self:consult(description.parse, name, statement.where)
  return inner ~= nil and self:follow(inner)
end

---@param states ("taking"|"seeking"|"past")[] for each `if` that is open
---@param statement mw.Statement
function Submission:branch(states, statement)
  local kind, state = statement.kind, states[#states]
  if kind == "if" then
    state = (state or "taking") == "taking" and "seeking" or "past"
    states[#states + 1] = state
  end
  if kind == "endif" or state ~= "seeking" then
    states[#states] = kind ~= "endif" and "past" or nil
  elseif kind == "else" or condition.holds(self.macros, statement) then
    states[#states] = "taking"
  end
end

local BRANCHES = description.BRANCHES

---@param source mw.Description
---@return boolean is_complete
function Submission:follow(source)
  local states = {}
  table.insert(self.descriptions, source)
  for _, statement in ipairs(source.statements) do
    local is_taken = (states[#states] or "taking") == "taking" or BRANCHES[statement.kind]
    local kind, where = is_taken and statement.kind, statement.where
    if kind == "assign" then
      self.macros:assign(statement)
    elseif kind == "queue" then
      self:enqueue(statement)
    elseif kind == "include" and not self:include(statement) then
      return false
    elseif kind == "error" then
      problem.raise(where, "%s", self.macros:expand(statement.value, where))
    elseif kind == "warning" then
      self.graph:warn(where, "%s", self.macros:expand(statement.value, where))
    elseif BRANCHES[kind] then
      self:branch(states, statement)
    end
  end
  return true
end

---Any key may be a macro for others, so one is known to be idle only once a job has been made.
function Submission:warn_of_idle_keys()
  local used, assigned = self.macros.used, self.macros.assigned
  for _, source in ipairs(self.descriptions) do
    for _, statement in ipairs(source.statements) do
      local key = statement.key
      local is_idle = assigned[key] == statement and not used[key] and not statement.is_reported
      for i = 1, is_idle and #self.descriptions or 0 do
        is_idle = is_idle and not self.descriptions[i].mentions[key]
      end
      if is_idle then
        statement.is_reported = true
        self.graph:warn(statement.where, "the key '%s' is unknown or has no meaning here",
          statement.name:lower())
      end
    end
  end
end

---@return mw.Description?
function Submission:open()
  local source = self.source
  if type(source) ~= "string" then return source end
  self.given.submit_file = source
  return self:consult(description.parse, source, self.where)
end

---@param order mw.SubmitOrder which becomes the result
---@return mw.Submission
function submit.read(order)
  local self = setmetatable(order, Submission) --[[@as mw.Submission]]
  local is_inline, cluster = type(self.source) ~= "string", tostring(self.cluster)
  self.queued, self.count, self.needs, self.needed, self.descriptions = {}, 0, {}, {}, {}
  self.macros = macros.new(self.folder, self.given)
  self.given.cluster, self.given.clusterid = cluster, cluster
  self:assign_variables(false)
  local source = self:open()
  if not (source and self:follow(source)) then return self end
  local last = source.statements[#source.statements]
  if is_inline and self.count == 0 and not (last and last.kind == "queue") then
    self:enqueue({ kind = "queue", key = "", name = "", value = "", where = source.where })
  end
  if self.count > 0 then
    self:warn_of_idle_keys()
  elseif not (self.is_trial and (self.is_partial or self.matches)) then
    problem.raise(source.where, "no job is queued: 'queue' is missing, or has nothing to queue")
  end
  return self
end

local shelves = setmetatable({}, { __mode = "k" })

---The job of a submit file that queues one, for workflows of other kinds. It succeeds with 0.
---@param file string
---@param folder string absolute; the job is submitted from there
---@param graph mw.Graph
---@param where string the place that names the file
---@return mw.Job
function submit.job_of(file, folder, graph, where)
  shelves[graph] = shelves[graph] or shelf.new(graph)
  local submission = submit.read {
    shelf = shelves[graph], graph = graph, folder = folder, source = file, where = where,
    cluster = #graph.steps + 1, given = {}, variables = {},
  }
  local queued = submission.queued[1]
  if submission.count > 1 then
    problem.raise(where, "'%s' queues %d jobs, but a task is one", file, submission.count)
  elseif queued.noop_code then
    problem.raise(where, "'%s' has noop_job, which is supported only in a DAG", file)
  end
  queued.job.accept = { [0] = true }
  queued.job.options.retries = queued.retries > 0 and queued.retries or nil
  return queued.job
end

return submit

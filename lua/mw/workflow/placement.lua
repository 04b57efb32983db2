-- A session's tasks on the sites of its pool. While there is one site, no task is bound.
local assign = require "mw.exec.assign"
local attend = require "mw.attend"
local core = require "mw.core"
local dispatch = require "mw.workflow.partition.dispatch"
local facts = require "mw.workflow.facts"
local options = require "mw.options"
local plan = require "mw.workflow.partition.plan"
local roster = require "mw.workflow.roster"
local view = require "mw.view"

local placement = {}

-- Reviews may take this part of the master's time, and so may dividing, after its first seconds.
local MOST_EFFORT, FREE_SECONDS = 0.1, 2
local RETRIED = { error = true, exit = true, timeout = true }

---@class (private) mw.LiveTicket: mw.FlowTicket
---@field placement mw.FlowPlacement
---@field future mw.Future
---@field options table of its task
---@field rank? number
---@field retries integer that it has left
---@field attempts integer by the tasks that have failed
---@field has_had_retries? boolean in the pool, which may have used some
---@field last_site? string to which its task has been bound

---@class (private) mw.FlowPlacement
---@field pool mw.Pool
---@field surveyor mw.Surveyor
---@field dispatcher mw.Dispatcher
---@field needs table<string, mw.Needs>
---@field began number
---@field dividing number seconds spent on it
---@field due number when the next review is
---@field retried integer times, which the pool has not counted
local Placement = {}
Placement.__index = Placement

---@param ticket mw.LiveTicket
---@return mw.View
local function view_for(ticket)
  local self, given, site = ticket.placement, ticket.options, ticket.site
  given._site, given.retries = self.surveyor.numbers[site], site and 0 or ticket.retries
  ticket.has_had_retries = ticket.has_had_retries or not site
  ticket.last_site = site or ticket.last_site
  return view.new(self.pool, given)
end

---@type mw.TicketHooks
local HOOKS = {
  ---@param ticket mw.LiveTicket
  is_waiting = function(ticket) return ticket.future:state() == "waiting" end,
  ---@param ticket mw.LiveTicket
  rebind = function(ticket) core.amend(view_for(ticket), ticket.future, ticket.rank) end,
}

---@param pool mw.Pool
---@return mw.FlowPlacement
function placement.new(pool)
  return setmetatable({
    pool = pool, surveyor = roster.surveyor(pool), dispatcher = dispatch.new(HOOKS), needs = {},
    began = core.clock(), dividing = 0, due = 0, retried = 0,
  }, Placement)
end

---@param run mw.GraphRun
---@param job? mw.Job
---@return mw.Needs
function Placement:needs_of(run, job)
  local given, own = run.session.task_options, job and job.options
  if own and (own.groups or own.cores or own.memory) then given = options.for_task(own, given) end
  local key = ("%s %s"):format(given.cores, given.memory)
  local groups = given.groups --[[@as mw.Group[] ]]
  for _, group in ipairs(groups) do key = ("%s %q"):format(key, group) end
  self.needs[key] =
    self.needs[key] or { groups = groups, cores = given.cores, memory = given.memory }
  return self.needs[key]
end

---@param run mw.GraphRun
---@param hint? mw.Coupling
function Placement:add(run, hint)
  local known = facts.of(run, function(job) return self:needs_of(run, job) end)
  run.plan = plan.new(run.graph, known, hint or run.graph.hint)
  self.dispatcher.plans[run.plan] = true
end

---An inner graph stays at its step's site, unless it is larger than the graph that was divided.
---@param inner mw.GraphRun
---@param outer mw.GraphRun
---@param step mw.FlowStep
function Placement:add_inner(inner, outer, step)
  local shared = outer.plan --[[@as mw.SitePlan]]
  if #inner.graph.steps > #shared.graph.steps then
    self:add(inner)
    self:hasten()
  else
    inner.plan, inner.host_step = shared, outer.host_step or step
  end
end

---@param run mw.GraphRun
function Placement:remove(run)
  if not run.host_step then self.dispatcher.plans[run.plan] = nil end
end

---@param run mw.GraphRun
---@param step mw.FlowStep at whose site the job is to run
---@param job mw.Job
---@return mw.LiveTicket? ticket nil for a final step, which is in no plan
function Placement:ticket_for(run, step, job)
  if not run.nodes[step] then return nil end
  local ticket = { ---@type table
    placement = self, plan = run.plan, step = run.host_step or step, attempts = 0,
    needs = self:needs_of(run, job),
  }
  return ticket
end

---@param ticket mw.LiveTicket
---@param given table the task's options, which it takes over
---@param job mw.Job
---@param how mw.AssignOptions
---@return mw.Future
function Placement:submit(ticket, given, job, how)
  local dispatcher = self.dispatcher
  ticket.options, ticket.rank, ticket.priority = given, how.rank, given.priority or 0
  ticket.retries = ticket.retries or given.retries
  ticket.has_had_retries, ticket.last_site = nil, nil
  dispatcher:open(ticket, core.clock())
  ticket.future = assign.to(view_for(ticket), job, how)
  local watch = attend.watch(ticket.future)
  local function close() dispatcher:close(ticket) end
  if watch then table.insert(watch.listeners, close) else close() end
  return ticket.future
end

---Takes in how a ticket's task has ended.
---@param ticket mw.LiveTicket
---@param outcome mw.JobOutcome
---@return boolean again whether it is to be submitted once more, for another site
function Placement:goes_again(ticket, outcome)
  local result, failure = outcome.result, outcome.failure
  if result then self.dispatcher:note_done(ticket, result.site, result.seconds) end
  if not failure then return false end
  local errors = ticket.has_had_retries and math.max(1, failure.attempts) or 1
  ticket.retries, ticket.attempts = ticket.retries - errors, ticket.attempts + failure.attempts
  failure.attempts = ticket.attempts
  local lacks_input = type(failure.value) == "table" and failure.value.lost
  if not (ticket.last_site and ticket.retries >= 0 and RETRIED[failure.kind]) or lacks_input then
    return false
  end
  ticket.shuns, self.retried = ticket.shuns or {}, self.retried + 1
  ticket.shuns[ticket.last_site] = true
  return true
end

---Looks at the workers, if that is due.
function Placement:review()
  local start = core.clock()
  if start < self.due then return end
  local found, divided = self.surveyor:survey(), self.dividing
  if self.dividing <= FREE_SECONDS + MOST_EFFORT * (start - self.began) then
    local before = core.clock()
    self.dispatcher:divide(found)
    self.dividing = self.dividing + core.clock() - before
  end
  self.dispatcher:review(found, start)
  local now = core.clock()
  self.due = now + math.max(dispatch.PERIOD, (now - start - self.dividing + divided) / MOST_EFFORT)
end

function Placement:hasten() self.due = 0 end

---@return number seconds until a review is due
function Placement:time_left() return math.max(0, self.due - core.clock()) end

---@return boolean
function Placement:binds_any() return self.dispatcher.bound > 0 end

return placement

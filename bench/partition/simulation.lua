-- Plays a recorded workflow on modelled sites. The runner's own code places its tasks.
local dispatch = require "mw.workflow.partition.dispatch"
local heap = require "mw.heap"
local plans = require "mw.workflow.partition.plan"

local simulation = {}

local ANY, NEEDS = "", { groups = {} }

---@class mw.Trial
---@field sites { name: string, workers: integer, speed: number }[]
---@field true_speeds? number[] if they are not as the sites say
---@field rate number bytes a second into each site
---@field latency number
---@field is_first? boolean no time is known, and no size of a file until it exists
---@field method? mw.Divider in place of the one that the library would choose
---@field fixed? fun(step: mw.FlowStep): string? places each step for good, with no plan

local World = {}
World.__index = World

function World:facts()
  local recording, is_first = self.recording, self.trial.is_first
  return {
    cost = function(step) return not is_first and recording.seconds[step] or nil end,
    bytes = function(file, writer)
      return not (is_first and writer and not self.ran_at[writer]) and recording.bytes[file] or nil
    end,
    ran_at = function(step) return self.ran_at[step] end,
    needs = function() return NEEDS end,
    on_change = function() end,
  }
end

function World:roster()
  local sites, able, idle, rate = {}, {}, {}, self.trial.rate
  for name, free in pairs(self.free) do able[name], idle[name] = free, free > 0 and free or nil end
  for i, site in ipairs(self.trial.sites) do
    sites[i] = { name = site.name, workers = site.workers, speed = site.speed, bandwidth = rate }
  end
  return { sites = sites, idle = idle, able = function() return able end }
end

local function outranks(a, b)
  return a.step.remaining > b.step.remaining
    or a.step.remaining == b.step.remaining and a.step.index < b.step.index
end

-- A ticket that has moved stays in its old queue too, and is passed over there.
function World:enqueue(ticket) self.queues[ticket.site or ANY]:push(ticket) end

function World:first_in(name)
  local queue = self.queues[name]
  while queue[1] and (queue[1].ends or (queue[1].site or ANY) ~= name) do queue:drop_top() end
  return queue[1]
end

function World:release(step)
  local ticket = { plan = self.plan, step = step, needs = NEEDS, priority = 0 }
  self.dispatcher:open(ticket, self.now)
  if self.trial.fixed then ticket.site = self.trial.fixed(step) end
  self:enqueue(ticket)
end

---@return number when the site has the step's inputs
function World:fetch(step, site)
  local last, arrives, trial = self.now, self.arrives[site], self.trial
  self.recording.graph:each_input(step, function(file, writer)
    if self.ran_at[writer] == site then return end
    if not arrives[file] then
      local bytes, kind = self.recording.bytes[file], writer and "written" or "given"
      self.link[site] = math.max(self.now, self.link[site]) + bytes / trial.rate
      arrives[file], self.bytes[kind] = self.link[site] + trial.latency, self.bytes[kind] + bytes
    end
    last = math.max(last, arrives[file])
  end)
  return last
end

---The sites take turns, a task at a time.
function World:hand_out()
  local sites, passed = self.trial.sites, 0
  while passed < #sites do
    self.turn, passed = self.turn % #sites + 1, passed + 1
    local name, speeds = sites[self.turn].name, self.trial.true_speeds
    local own, open = self:first_in(name), self:first_in(ANY)
    local ticket = open and not (own and outranks(own, open)) and open or own
    if ticket and self.free[name] > 0 then
      ticket.seconds = self.recording.seconds[ticket.step]
        / (speeds and speeds[self.turn] or sites[self.turn].speed)
      ticket.ends, ticket.ran_at = self:fetch(ticket.step, name) + ticket.seconds, name
      self.free[name], passed = self.free[name] - 1, 0
      self.running:push(ticket)
    end
  end
end

function World:finish(ticket)
  self.now, self.ran_at[ticket.step] = ticket.ends, ticket.ran_at
  self.free[ticket.ran_at] = self.free[ticket.ran_at] + 1
  self.dispatcher:close(ticket)
  self.dispatcher:note_done(ticket, ticket.ran_at, ticket.seconds)
  for _, child in ipairs(ticket.step.children) do
    self.missing[child] = (self.missing[child] or #child.parents) - 1
    if self.missing[child] == 0 then self:release(child) end
  end
end

function World:review()
  local roster = self:roster()
  self.dispatcher:divide(roster)
  self.dispatcher:review(roster, self.now)
  self.due = self.now + dispatch.PERIOD
end

---@param recording mw.Recording
---@param trial mw.Trial
local function new_world(recording, trial)
  local self = setmetatable({
    recording = recording, trial = trial, now = 0, due = math.huge, turn = 0, ran_at = {},
    missing = {}, free = {}, arrives = {}, link = {}, bytes = { written = 0, given = 0 },
    queues = { [ANY] = heap.new(outranks, {}) },
    running = heap.new(function(a, b) return a.ends < b.ends end, {}),
  }, World)
  for _, site in ipairs(trial.sites) do
    local name = site.name
    self.free[name], self.arrives[name], self.link[name] = site.workers, {}, 0
    self.queues[name] = heap.new(outranks, {})
  end
  self.dispatcher = dispatch.new {
    is_waiting = function(ticket) return not ticket.ends end,
    rebind = function(ticket) self:enqueue(ticket) end,
  }
  self.plan = plans.new(recording.graph, self:facts())
  self.plan.method, self.dispatcher.plans[self.plan] = trial.method, true
  return self
end

---@param recording mw.Recording
---@param trial mw.Trial
---@return { written: number, given: number, seconds: number } figures the bytes that came into
---sites, of files that tasks wrote and of the master's, and the makespan
---@return table<mw.FlowStep, string> ran_at
function simulation.run(recording, trial)
  local self = new_world(recording, trial)
  recording.graph:rank(self.plan.facts.cost)
  if not trial.fixed then self:review() end
  for _, step in ipairs(recording.graph.steps) do
    if #step.parents == 0 then self:release(step) end
  end
  self:hand_out()
  while self.running[1] do
    local ticket = self.running[1]
    if ticket.ends > self.due then
      self.now = self.due
      self:review()
    else
      self.running:drop_top()
      self:finish(ticket)
    end
    self:hand_out()
  end
  return { written = self.bytes.written, given = self.bytes.given, seconds = self.now }, self.ran_at
end

return simulation

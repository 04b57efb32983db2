-- Binds tasks to the sites of their plans, and moves those that wait when that no longer serves.
-- It has no pool and no clock, so a simulation can drive it as the runner does.
local relief = require "mw.workflow.partition.relief"
local speeds = require "mw.workflow.partition.speeds"

local dispatch = {}

-- Seconds between reviews.
dispatch.PERIOD = 0.1
-- The weight of each task in the mean time, once there have been enough.
local LEAST_WEIGHT = 0.02

---What a task asks of a worker. Tasks that ask the same share one table.
---@class (private) mw.Needs
---@field groups mw.Group[]
---@field cores? integer
---@field memory? integer

---The workers at one moment.
---@class (private) mw.FlowRoster
---@field sites mw.FlowSite[] in the order of their names
---@field idle table<string, integer> workers, of the sites that have any
---@field able fun(needs: mw.Needs): table<string, integer> the sites that could run such a task,
---each to how many of its workers for that are idle

---A task that has been given to the pool.
---@class (private) mw.FlowTicket
---@field plan mw.SitePlan
---@field step mw.FlowStep
---@field needs mw.Needs
---@field priority number
---@field shuns? table<string, true> sites where it has failed
---@field site? string the fields from here on are the dispatcher's; nil for any site
---@field since number
---@field place integer in `tickets`
---@field has_strayed? boolean it has been moved for the sake of balance or order

---@class (private) mw.TicketHooks
---@field is_waiting fun(ticket: mw.FlowTicket): boolean
---@field rebind fun(ticket: mw.FlowTicket) its `site` has changed

---@class (private) mw.Dispatcher
---@field hooks mw.TicketHooks
---@field roster? mw.FlowRoster while there are several sites
---@field plans table<mw.SitePlan, true>
---@field tickets mw.FlowTicket[]
---@field bound integer of those
---@field priority? number|false of all tickets so far, or false if they differ
---@field idle_since table<string, number>
---@field tallies table<string, mw.SiteTally>
---@field timed integer tasks in `seconds`
---@field seconds number that a task has lately taken
local Dispatcher = {}
Dispatcher.__index = Dispatcher

---@param hooks mw.TicketHooks
---@return mw.Dispatcher
function dispatch.new(hooks)
  return setmetatable({
    hooks = hooks, plans = {}, tickets = {}, bound = 0, idle_since = {}, timed = 0, seconds = 0,
    tallies = {},
  }, Dispatcher)
end

---@param ticket mw.FlowTicket
---@return string? site nil if any is to take it
function Dispatcher:choose(ticket)
  if not self.roster then return nil end
  local able, shuns = self.roster.able(ticket.needs), ticket.shuns
  local planned = ticket.plan:site_for(ticket.step)
  if not shuns then return able[planned] and planned or nil end
  local best = nil
  for _, site in ipairs(self.roster.sites) do
    local name = site.name
    if able[name] and not shuns[name] and (not best or able[name] > able[best]) then best = name end
  end
  return best
end

---Sets its site.
---@param ticket mw.FlowTicket
---@param now number
function Dispatcher:open(ticket, now)
  ticket.site, ticket.since, ticket.place = self:choose(ticket), now, #self.tickets + 1
  self.tickets[ticket.place], self.bound = ticket, self.bound + (ticket.site and 1 or 0)
  self.priority = (self.priority == nil or self.priority == ticket.priority) and ticket.priority
end

---@param ticket mw.FlowTicket whose task has ended in any way
function Dispatcher:close(ticket)
  local last = table.remove(self.tickets)
  if last ~= ticket then self.tickets[ticket.place], last.place = last, ticket.place end
  self.bound = self.bound - (ticket.site and 1 or 0)
end

---@param ticket mw.FlowTicket whose task has succeeded
---@param site string
---@param seconds number
function Dispatcher:note_done(ticket, site, seconds)
  self.timed = self.timed + 1
  self.seconds = self.seconds + (seconds - self.seconds) * math.max(1 / self.timed, LEAST_WEIGHT)
  if not self.roster then return end
  speeds.note(self.tallies, site, ticket.plan.facts.cost(ticket.step) or 1, seconds)
  ticket.plan:note_done(ticket.step, site)
end

---@param ticket mw.FlowTicket
---@param site? string
function Dispatcher:move(ticket, site)
  if site == ticket.site then return end
  self.bound = self.bound + (site and 1 or 0) - (ticket.site and 1 or 0)
  ticket.site = site
  self.hooks.rebind(ticket)
end

---Divides anew each plan that no longer suits the sites, and moves its waiting tasks.
---@param roster mw.FlowRoster
function Dispatcher:divide(roster)
  local running, is_waiting = {}, self.hooks.is_waiting
  speeds.settle(roster.sites, self.tallies)
  for plan in pairs(#roster.sites > 1 and self.plans or {}) do
    running[plan] = not plan:suits(roster.sites) and {} or nil
  end
  if not next(running) then return end
  self.roster = roster
  for _, ticket in ipairs(self.tickets) do
    local sites = running[ticket.plan]
    if sites and not is_waiting(ticket) then sites[ticket.step] = ticket.site end
  end
  for plan, sites in pairs(running) do plan:divide(roster, sites) end
  for _, ticket in ipairs(self.tickets) do
    if running[ticket.plan] and is_waiting(ticket) then
      ticket.has_strayed = nil
      self:move(ticket, self:choose(ticket))
    elseif ticket.site and not roster.able(ticket.needs)[ticket.site] then
      self:move(ticket, nil) -- it is on a worker that may be about to be lost
    end
  end
end

---@param self mw.Dispatcher
local function unbind_all(self)
  self.roster, self.idle_since = nil, {}
  for plan in pairs(self.plans) do plan:clear() end
  for _, ticket in ipairs(self.tickets) do self:move(ticket, nil) end
end

---Frees the tasks that their sites cannot run, and finds work for the sites that have none.
---@param roster mw.FlowRoster
---@param now number
function Dispatcher:review(roster, now)
  if #roster.sites < 2 then return self.roster and unbind_all(self) end
  local idle_since, waiting = {}, {}
  for site in pairs(roster.idle) do idle_since[site] = self.idle_since[site] or now end
  self.roster, self.idle_since = roster, idle_since
  if self.priority and not next(idle_since) then return end
  for _, ticket in ipairs(self.tickets) do
    if self.hooks.is_waiting(ticket) then
      waiting[#waiting + 1] = ticket
      if ticket.site and not roster.able(ticket.needs)[ticket.site] then
        self:move(ticket, self:choose(ticket))
      end
    end
  end
  if not self.priority then relief.free_urgent(self, waiting) end
  relief.feed_idle(self, waiting, now)
end

return dispatch

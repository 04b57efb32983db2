-- Where a plan gives way: to a site that is idle while another has a backlog, and to priorities.
local relief = {}

-- An idle site may soon have work of its own, and a busy one a free worker. So a task stays for
-- part of a task's usual time, within these bounds, and as long as its files would take to follow.
local LEAST_PATIENCE, PATIENCE_A_TASK, MOST_PATIENCE = 0.1, 0.5, 10
local USUAL_BANDWIDTH = 100e6
-- A site is given about this many seconds of short tasks at a time, to last between reviews.
local HELPING, SHORTEST_TASK = 1, 0.002
-- Of each backlog at least so many are compared.
local LEAST_COMPARED = 64
local ANY = "" -- no site has this name

---@alias mw.Backlogs table<string, mw.FlowTicket[]> by site

---Opens to all sites each task whose priority is above all that wait at some other site.
---@param self mw.Dispatcher
---@param waiting mw.FlowTicket[]
function relief.free_urgent(self, waiting)
  local highest, bar = {}, math.huge
  for _, ticket in ipairs(waiting) do
    local site = ticket.site
    if site then highest[site] = math.max(highest[site] or -math.huge, ticket.priority) end
  end
  for _, priority in pairs(highest) do bar = math.min(bar, priority) end
  for _, ticket in ipairs(waiting) do
    if ticket.priority > bar and not ticket.shuns then self:move(ticket, nil) end
  end
end

---@class (private) mw.Offer
---@field ticket mw.FlowTicket
---@field bytes number that its move adds

---@param a mw.Offer
---@param b mw.Offer
local function is_cheaper(a, b)
  return a.bytes < b.bytes or a.bytes == b.bytes and a.ticket.place > b.ticket.place
end

---The tasks of a backlog that have waited long enough to go to the site, the cheapest first.
---@param self mw.Dispatcher
---@param backlog mw.FlowTicket[]
---@param from mw.FlowSite
---@param to mw.FlowSite
---@param most integer
---@param now number
---@return mw.Offer[]
local function offers_of(self, backlog, from, to, most, now)
  local offers = {}
  local patience = math.min(LEAST_PATIENCE + PATIENCE_A_TASK * self.seconds, MOST_PATIENCE)
  local bandwidth = math.min(from.bandwidth or math.huge, to.bandwidth or math.huge)
  if bandwidth == math.huge then bandwidth = USUAL_BANDWIDTH end
  local left = math.max(LEAST_COMPARED, 2 * most)
  for _, ticket in ipairs(backlog) do
    local spare = now - math.max(ticket.since, self.idle_since[to.name]) - patience
    if spare >= 0 and ticket.site == from.name and not (ticket.shuns and ticket.shuns[to.name]) then
      local plan, step = ticket.plan, ticket.step
      local bytes = plan:lacks(step, to.name) - plan:lacks(step, from.name)
      offers[#offers + 1] = bytes <= spare * bandwidth and { ticket = ticket, bytes = bytes } or nil
      left = left - 1
      if left == 0 then break end
    end
  end
  table.sort(offers, is_cheaper)
  return table.move(offers, 1, math.min(most, #offers), 1, {})
end

---A task that must move twice is opened to all, since hosts that lack room for it look idle.
---@param self mw.Dispatcher
---@param backlogs mw.Backlogs
---@param to mw.FlowSite
---@param wanted integer
---@param now number
local function feed(self, backlogs, to, wanted, now)
  local offers, capacity = {}, to.workers * to.speed
  for _, from in ipairs(self.roster.sites) do
    local backlog = backlogs[from.name]
    if backlog then
      local fair = math.ceil(#backlog * capacity / (capacity + from.workers * from.speed))
      local some = offers_of(self, backlog, from, to, math.min(wanted, fair), now)
      table.move(some, 1, #some, #offers + 1, offers)
    end
  end
  table.sort(offers, is_cheaper)
  for i = 1, math.min(wanted, #offers) do
    local ticket = offers[i].ticket
    self:move(ticket, (ticket.shuns or not ticket.has_strayed) and to.name or nil)
    ticket.has_strayed, ticket.since = true, now
  end
end

---@param self mw.Dispatcher
---@param waiting mw.FlowTicket[]
---@param now number
function relief.feed_idle(self, waiting, now)
  local roster = self.roster --[[@as mw.FlowRoster]]
  local by_needs = {} ---@type table<mw.Needs, mw.Backlogs>
  for _, ticket in ipairs(waiting) do
    local backlogs, site = by_needs[ticket.needs] or {}, ticket.site or ANY
    by_needs[ticket.needs], backlogs[site] = backlogs, backlogs[site] or {}
    table.insert(backlogs[site], ticket)
  end
  local each = self.timed > 0 and HELPING // math.max(self.seconds, SHORTEST_TASK) or 1
  for needs, backlogs in pairs(by_needs) do
    local able = roster.able(needs)
    for _, site in ipairs(roster.sites) do
      local places = math.ceil((able[site.name] or 0) / (needs.cores or 1))
      if places > 0 and not (backlogs[site.name] or backlogs[ANY]) then
        feed(self, backlogs, site, places * math.max(1, math.floor(each)), now)
      end
    end
  end
end

return relief

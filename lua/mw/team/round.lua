-- One member's part in one collective: the moves that all of them are made of. Values are bytes
-- here, and `items` are several of them under integer keys.
--
--   bundle = (key:i64 bytes:s8)*
local tree = require "mw.team.tree"

local round = {}

-- The steps of a collective, which tell its messages apart.
round.UP, round.ACROSS, round.DOWN, round.ASIDE = 0, 1, 2, 3
local STEPS = 4
-- A site reviews its shape after this many collectives, or after as many as it has members.
local LEAST_TERM = 16

---@alias mw.Items table<integer, string>

---@param items mw.Items
---@return string
function round.bundle(items)
  local pieces = {}
  for key, bytes in pairs(items) do
    pieces[#pieces + 1] = ("<i8i8"):pack(key, #bytes)
    pieces[#pieces + 1] = bytes
  end
  return table.concat(pieces)
end

---@param bundle string
---@param items? mw.Items to add to
---@return mw.Items
function round.unbundle(bundle, items)
  local at = 1
  items = items or {}
  while at <= #bundle do
    local key, bytes
    key, bytes, at = ("<i8s8"):unpack(bundle, at)
    items[key] = bytes
  end
  return items
end

---@class (private) mw.Round
---@field mail mw.Mail
---@field layout mw.Layout
---@field rank integer
---@field home mw.Site
---@field root? integer
---@field coordinator integer of its site
---@field label string
---@field first_tag integer
local Round = {}
Round.__index = Round

---The leaves begin a reduction, so its shape cannot travel with it. The site's first member names
---the shape a whole term ahead, and so the others hardly ever wait for it.
---@param mail mw.Mail
---@param home mw.Site
---@param label string
local function review_shape(mail, home, label)
  local term, count = math.max(#home, LEAST_TERM), mail.calls.count
  if #home <= 3 or count % term ~= 0 then return end
  if mail.rank ~= home[1] then
    if count > term then mail.shape = mail:open("own", home[1], "shape", label).note end
    return
  end
  local others = {}
  for place = 2, #home do others[home[place]] = "" end
  mail.planner:review()
  mail.shape, mail.next_shape = mail.next_shape, mail.planner.small_shape
  mail:send("own", others, "shape", mail.next_shape)
end

---@param mail mw.Mail
---@param verb string
---@param root? integer
---@return mw.Round
function round.begin(mail, verb, root)
  local label = root and ("%s (root %d)"):format(verb, root) or verb
  local problem, home = mail.calls:begin(label), mail.layout.site_of[mail.rank]
  if problem then mail:fail(problem) end
  review_shape(mail, home, label)
  local self = setmetatable({
    mail = mail, layout = mail.layout, rank = mail.rank, home = home, root = root, label = label,
    first_tag = mail.calls.count * STEPS,
  }, Round)
  self.coordinator = self:coordinator_of(home)
  return self
end

---@param site mw.Site
---@return integer rank
function Round:coordinator_of(site)
  return self.layout.site_of[self.root] == site and self.root or site[1]
end

---Iterates over the other sites, with their coordinators.
---@return fun(): mw.Site?, integer
function Round:others()
  local sites, at = self.layout.sites, 0
  return function()
    at = at + (sites[at + 1] == self.home and 2 or 1)
    return sites[at], sites[at] and self:coordinator_of(sites[at])
  end
end

---@param step integer
---@param messages table<integer, string> by rank
function Round:send(step, messages)
  for to in pairs(messages) do self.mail:await_room(to) end
  if next(messages) then self.mail:send("round", messages, self.first_tag + step) end
end

---@param step integer
---@param from integer
---@return string
function Round:receive(step, from)
  return (self.mail:receive("round", from, self.first_tag + step, self.label))
end

---@param self mw.Round
---@param shape? integer by default the one that the site has agreed on
---@return integer? parent's rank
---@return mw.Child[]
local function family(self, shape)
  local place_of = self.layout.place_of
  local parent, children = tree.family(shape or self.mail.shape or tree.BINOMIAL, #self.home,
    place_of[self.coordinator], place_of[self.rank])
  return self.home[parent], children
end

---Brings the site's items to its coordinator.
---@param items mw.Items
---@param absorb? fun(items: mw.Items, more: mw.Items) by default it keeps them all
---@return mw.Items? items at the coordinator
function Round:gather(items, absorb)
  local parent, children = family(self)
  for i = #children, 1, -1 do
    local bundle = self:receive(round.UP, self.home[children[i].place])
    if absorb then absorb(items, round.unbundle(bundle)) else round.unbundle(bundle, items) end
  end
  if not parent then return items end
  self:send(round.UP, { [parent] = round.bundle(items) })
  return nil
end

---Gives each member of the site the item under its rank.
---@param items? mw.Items at the coordinator
---@return string
function Round:scatter(items)
  local parent, children = family(self)
  local messages = {}
  items = parent and round.unbundle(self:receive(round.DOWN, parent)) or items or {}
  for _, child in ipairs(children) do
    local share = {}
    for place = child.place, child.last do share[self.home[place]] = items[self.home[place]] end
    messages[self.home[child.place]] = round.bundle(share)
  end
  self:send(round.DOWN, messages)
  return items[self.rank]
end

---Every coordinator sends to every other.
---@param message_for fun(site: mw.Site): string
---@param items mw.Items gains those that come
---@return mw.Items
function Round:exchange(message_for, items)
  local messages = {}
  for site, coordinator in self:others() do messages[coordinator] = message_for(site) end
  self:send(round.ACROSS, messages)
  for _, coordinator in self:others() do
    round.unbundle(self:receive(round.ACROSS, coordinator), items)
  end
  return items
end

---Passes each segment on as soon as it is here. The other sites come first, having furthest to go.
---@param self mw.Round
---@param plan integer[] the shape, the segment's size and the message's
---@param addressees integer[] besides its children
---@param segment_at fun(index: integer): string
local function relay(self, plan, addressees, segment_at)
  local mail, shape, segment, bytes = self.mail, table.unpack(plan)
  for _, child in ipairs((select(2, family(self, shape)))) do
    addressees[#addressees + 1] = self.home[child.place]
  end
  for _, to in ipairs(addressees) do mail:await_room(to) end
  local head = addressees[1] and mail:envelope("round", self.first_tag + round.DOWN, plan) or ""
  local count = math.max((bytes + segment - 1) // segment, 1)
  for index = 1, count do
    local part = segment_at(index)
    for _, to in ipairs(addressees) do
      mail:send_segment(to, index == 1 and head or "", part, index == count)
    end
  end
  if self.rank == self.coordinator then mail.planner:review() end
end

---Begins a broadcast, as a coordinator.
---@param bytes string
---@param crosses? boolean whether it is for the other sites too
function Round:spread(bytes, crosses)
  local shape, segment = self.mail.planner:broadcast(#bytes, nil, crosses)
  local addressees = {}
  if crosses then
    for _, coordinator in self:others() do addressees[#addressees + 1] = coordinator end
  end
  relay(self, { shape, segment, #bytes }, addressees, function(index)
    return bytes:sub((index - 1) * segment + 1, index * segment)
  end)
end

---Receives a broadcast and passes it on. Its plan travels with it, and each coordinator puts in the
---shape that suits its own site.
---@return string bytes
function Round:follow()
  local mail, leads = self.mail, self.rank == self.coordinator
  local message = mail:open("round", leads and self.root or nil, self.first_tag + round.DOWN,
    self.label)
  local plan, parts = message.note, message.parts
  if leads then plan[1] = mail.planner:broadcast(plan[3], plan[2]) end
  relay(self, plan, {}, function(index)
    return parts[index] or mail:await(function() return parts[index] end, self.label, message.from)
  end)
  return table.concat(parts)
end

return round

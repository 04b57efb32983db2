-- A member's messages: cutting them into segments, joining those again, and waiting for one.
--
--   first segment = envelope:s4 bytes;  envelope = the codec's channel, tag and note
local calls = require "mw.team.calls"
local core = require "mw.core"
local inbox = require "mw.team.inbox"
local layout = require "mw.team.layout"
local planner = require "mw.team.planner"
local post = require "mw.team.post"
local stall = require "mw.team.stall"

local mail = { LEADER = 1 }

local QUIET = 0.5 -- seconds without a letter, after which a wait is reported
local LOOK_EVERY = 0.02 -- seconds, for a member that only sends

---Those of `send` and `recv`, of collectives, and of the team itself.
---@alias mw.Channel "user"|"round"|"own"

---@class (private) mw.Mail
---@field wire mw.Wire
---@field rank integer
---@field size integer
---@field layout mw.Layout
---@field post mw.Post
---@field planner mw.Planner
---@field calls mw.Calls
---@field inboxes table<mw.Channel, mw.Inbox>
---@field arriving table<integer, mw.Message> by sender
---@field reports mw.Stall[] at the leader
---@field looked_at number
---@field shape? integer that its site has agreed on
---@field next_shape? integer that it has named for the next term
---@field has_returned? boolean
---@field problem? string why it can no longer be used
local Mail = {}
Mail.__index = Mail

---@param wire mw.Wire
---@return mw.Mail
function mail.new(wire)
  local places, letters = layout.new(wire.sites), post.new(wire)
  return setmetatable({
    wire = wire, rank = wire.rank, size = #wire.sites, layout = places, post = letters,
    planner = planner.new(letters.gauge, places, wire), calls = calls.new(wire.rank),
    inboxes = { user = inbox.new(), round = inbox.new(), own = inbox.new() },
    arriving = {}, reports = {}, looked_at = wire.clock(),
  }, Mail)
end

function Mail:__close() self.problem = "this team has ended" end

function Mail:check()
  if self.problem then core.blame(self.problem) end
end

---It is raised again by each later call and at the member's end, so that no `pcall` hides it.
---@param problem string
function Mail:fail(problem)
  self.problem = problem
  self:check()
end

---@param self mw.Mail
---@param from integer
---@param envelope string
---@return mw.Message
local function admit(self, from, envelope)
  local channel, tag, note, number, label = core.unpack(envelope)
  local message = { from = from, tag = tag, note = note, parts = {} }
  local problem = number and self.calls:note(from, number, label)
  if problem then self:fail(problem) end
  self.inboxes[channel]:add(message)
  return message
end

---@param self mw.Mail
---@param timeout? number
---@return boolean has_come
local function take_letter(self, timeout)
  local from, kind, letter, at = self.post:next(timeout)
  self.looked_at = self.wire.clock()
  if not from then return false end
  if kind == post.REPORT then self.reports[from] = core.unpack(letter:sub(at)) end
  if kind > post.LAST_SEGMENT then return true end
  local message = self.arriving[from]
  if not message then
    local envelope
    envelope, at = ("<s4"):unpack(letter, at)
    message = admit(self, from, envelope)
  end
  table.insert(message.parts, letter:sub(at))
  message.is_whole = kind == post.LAST_SEGMENT
  self.arriving[from] = not message.is_whole and message or nil
  return true
end

---Takes in what has come, for the readings in it. It stops at a message, or a member that is behind
---would invite ever more of them.
---@param self mw.Mail
local function look(self)
  local inboxes = self.inboxes
  while inboxes.user:is_empty() and inboxes.round:is_empty() and take_letter(self, 0) do end
end

---@param self mw.Mail
---@param call? string
---@param from? integer
local function report_stall(self, call, from)
  local report = stall.report(self.post.peers, not self.has_returned and call or nil, from)
  if self.rank ~= mail.LEADER then
    return self.post:send(mail.LEADER, post.REPORT, "", core.pack("", math.maxinteger, report))
  end
  self.reports[self.rank] = report
  local problem = stall.judge(self.reports, self.size)
  if problem then self:fail(problem) end
end

---Waits for a condition that only a segment can bring about.
---@generic T
---@param condition fun(): T?
---@param call? string for a message, should it never end
---@param from? integer the only member that can end it
---@return T
function Mail:await(condition, call, from)
  local timeout = QUIET ---@type number?
  while true do
    local found = condition()
    if found then return found end
    if take_letter(self, timeout) then
      timeout = QUIET
    else
      report_stall(self, call, from)
      timeout = nil
    end
  end
end

---Any wait takes letters in, so this ends once the other member waits for anything at all.
---@param to integer
function Mail:await_room(to)
  while not self.post:has_room(to) do take_letter(self) end
end

---@param channel mw.Channel
---@param tag? string|integer
---@param note? any
---@return string head of a first segment
function Mail:envelope(channel, tag, note)
  if self.wire.clock() - self.looked_at > LOOK_EVERY then look(self) end
  local number = channel == "round" and self.calls.count or nil
  return ("<s4"):pack(core.pack("a tag", math.maxinteger, channel, tag, note, number,
    number and self.calls.label))
end

---@param to integer
---@param head string the envelope, or after the first segment nothing
---@param bytes string
---@param is_last boolean
function Mail:send_segment(to, head, bytes, is_last)
  self.post:send(to, is_last and post.LAST_SEGMENT or post.SEGMENT, head, bytes)
end

---Sends each rank its bytes. Their segments take turns, so that all the links work at once.
---@param channel mw.Channel
---@param messages table<integer, string>
---@param tag? string|integer
---@param note? any
function Mail:send(channel, messages, tag, note)
  local longest, head = 0, self:envelope(channel, tag, note)
  for _, bytes in pairs(messages) do longest = math.max(longest, #bytes) end
  local segment = self.planner:direct(longest, messages)
  for done = 0, math.max(longest - 1, 0), segment do
    for to, bytes in pairs(messages) do
      local is_last = done + segment >= #bytes
      if done == 0 or done < #bytes then
        local part = done == 0 and is_last and bytes or bytes:sub(done + 1, done + segment)
        self:send_segment(to, done == 0 and head or "", part, is_last)
      end
    end
  end
end

---Waits for a message's first segment.
---@param channel mw.Channel
---@param from? integer
---@param tag? string|integer
---@param call? string
---@return mw.Message
function Mail:open(channel, from, tag, call)
  local waiting = self.inboxes[channel]
  return waiting:take(from, tag)
    or self:await(function() return waiting:take(from, tag) end, call, from)
end

---@param channel mw.Channel
---@param from? integer
---@param tag? string|integer
---@param call? string
---@return string bytes
---@return mw.Message
function Mail:receive(channel, from, tag, call)
  local message = self:open(channel, from, tag, call)
  if not message.is_whole then
    self:await(function() return message.is_whole end, call, message.from)
  end
  local parts = message.parts
  return parts[2] and table.concat(parts) or parts[1], message
end

return mail

-- Letters between two members, in order and once each. Their heads also carry what the sender has
-- measured of the addressee's letters, and how much of them it has taken.
--
--   letter = team:i64 from:u32 number:i64 kind:u8 sent_at:f64 taken:i64 delay:f64 pace:f32, body
local gauge = require "mw.team.gauge"

local post = {}

local HEAD = "<i8I4i8Bdi8df"
local HEAD_BYTES = HEAD:packsize()

-- A message is one or more segments. The other kinds are the team's own, and wake no member.
post.SEGMENT, post.LAST_SEGMENT, post.REPORT = 1, 2, 3
local RECEIPT = 4

-- A sender waits while so many of its bytes have not been taken, which bounds what piles up.
local WINDOW = 16 << 20
-- Readings get a letter of their own only if none has gone that way for so many seconds.
local PACE_EVERY, DELAY_EVERY = 0.25, 1
local NONE = 0 / 0

---@class (private) mw.Peer: mw.Readings
---@field rank integer
---@field posted integer letters
---@field next integer the number of the letter that is due from it
---@field early table<integer, string>
---@field sent integer segments
---@field received integer segments
---@field bytes_sent integer
---@field bytes_confirmed integer
---@field bytes_taken integer
---@field bytes_told integer
---@field told_at number

---@class (private) mw.Post
---@field wire mw.Wire
---@field gauge mw.Gauge
---@field peers table<integer, mw.Peer>
---@field owed table<mw.Peer, true> readings that are worth a receipt
---@field due? mw.Peer whose next letter has come early
---@field began number
local Post = {}
Post.__index = Post

---@param wire mw.Wire
---@return mw.Post
function post.new(wire)
  return setmetatable({
    wire = wire, gauge = gauge.new(wire), peers = {}, owed = {}, began = wire.clock(),
  }, Post)
end

---@param rank integer
---@return mw.Peer
function Post:peer(rank)
  self.peers[rank] = self.peers[rank] or {
    rank = rank, posted = 0, next = 1, early = {}, sent = 0, received = 0, told_at = self.began,
    bytes_sent = 0, bytes_confirmed = 0, bytes_taken = 0, bytes_told = 0,
  }
  return self.peers[rank]
end

---@param to integer another member
---@param kind integer
---@param head string
---@param rest string
function Post:send(to, kind, head, rest)
  local wire, peer, bytes = self.wire, self:peer(to), HEAD_BYTES + #head + #rest
  local now = wire.clock()
  peer.posted = peer.posted + 1
  wire.post(to, HEAD:pack(wire.id, wire.rank, peer.posted, kind, now, peer.bytes_taken,
    peer.new_delay or NONE, peer.new_pace or NONE) .. head, rest)
  peer.new_delay, peer.new_pace, self.owed[peer] = nil, nil, nil
  peer.bytes_told, peer.told_at = peer.bytes_taken, now
  if kind > post.LAST_SEGMENT then return end
  peer.sent, peer.bytes_sent = peer.sent + 1, peer.bytes_sent + bytes
  self.gauge:note_overhead("send", bytes, wire.clock() - now)
end

---@param to integer
---@return boolean
function Post:has_room(to)
  local peer = self.peers[to]
  return not peer or peer.bytes_sent - peer.bytes_confirmed <= WINDOW
end

---Only a member with nothing else to do sends these, so they delay no collective.
---@param self mw.Post
local function send_receipts(self)
  local now = self.wire.clock()
  for peer in pairs(self.owed) do
    local is_due = now - peer.told_at >= (peer.new_pace and PACE_EVERY or DELAY_EVERY)
    if is_due then self:send(peer.rank, RECEIPT, "", "") end
  end
end

---@param self mw.Post
---@param timeout? number
---@return string? letter
---@return number? awaited_since if it has only just come
local function fetch(self, timeout)
  local wire, due = self.wire, self.due
  local letter = due and due.early[due.next]
  self.due = nil
  if due and letter then
    due.early[due.next] = nil
    return letter
  end
  local before = wire.clock()
  letter = wire.collect(0)
  if letter then self.gauge:note_overhead("receive", #letter, wire.clock() - before) end
  if letter or timeout == 0 then return letter end
  send_receipts(self)
  before = wire.clock()
  return wire.collect(timeout), before
end

---@param self mw.Post
---@param peer mw.Peer
---@param letter string
---@param awaited_since? number
---@return integer kind
local function open(self, peer, letter, awaited_since)
  local _, _, _, kind, sent_at, taken, delay, pace = HEAD:unpack(letter)
  peer.next, peer.bytes_confirmed, self.due = peer.next + 1, taken, peer
  self.gauge:note_readings(peer, delay, pace)
  if kind > post.LAST_SEGMENT then return kind end
  peer.received, peer.bytes_taken = peer.received + 1, peer.bytes_taken + #letter
  if self.gauge:note_segment(peer, #letter, kind == post.LAST_SEGMENT, sent_at, awaited_since) then
    self.owed[peer] = true
  end
  if peer.bytes_taken - peer.bytes_told > WINDOW // 4 then self:send(peer.rank, RECEIPT, "", "") end
  return kind
end

---The next letter, unless none comes for as long as the timeout. A worker joins a team only after
---it has left the last, so a letter with another id is an old one.
---@param timeout? number
---@return integer? from
---@return integer kind
---@return string letter
---@return integer body where that begins
function Post:next(timeout)
  while true do
    local letter, awaited_since = fetch(self, timeout)
    if not letter then return nil, 0, "", 0 end
    if #letter >= HEAD_BYTES and ("<i8"):unpack(letter) == self.wire.id then
      local _, from, number = HEAD:unpack(letter)
      local peer = self:peer(from)
      if number == peer.next then
        return from, open(self, peer, letter, awaited_since), letter, HEAD_BYTES + 1
      end
      if number > peer.next then peer.early[number] = letter end
    end
  end
end

return post

-- Messages that wait to be received, found in constant time by sender, tag, both or neither.
local inbox = {}

local ANY = {}

---@class (private) mw.Message
---@field from integer
---@field tag? string|integer
---@field note? any
---@field parts string[] the segments that have come
---@field is_whole? boolean
---@field links? table[] its places in an inbox

---@class (private) mw.Inbox
---@field rings table<any, table<any, table>> by sender and tag; only those that hold a message
local Inbox = {}
Inbox.__index = Inbox

---@return mw.Inbox
function inbox.new() return setmetatable({ rings = {} }, Inbox) end

---@param self mw.Inbox
---@param message mw.Message
---@return table link
local function enter(self, message, from, tag)
  local by_tag = self.rings[from] or {}
  local ring = by_tag[tag] or { by_tag = by_tag, tag = tag }
  local last = ring.before or ring
  local link = { message = message, before = last, after = ring }
  self.rings[from], by_tag[tag], last.after, ring.before = by_tag, ring, link, link
  return link
end

---@param message mw.Message
function Inbox:add(message)
  local from, tag = message.from, message.tag
  message.links = {
    enter(self, message, from, ANY), enter(self, message, ANY, ANY),
    tag and enter(self, message, from, tag), tag and enter(self, message, ANY, tag),
  }
end

---@return boolean
function Inbox:is_empty() return not (self.rings[ANY] and self.rings[ANY][ANY]) end

---Removes the oldest that matches.
---@param from? integer
---@param tag? string|integer
---@return mw.Message?
function Inbox:take(from, tag)
  local by_tag = self.rings[from or ANY]
  local ring = by_tag and by_tag[tag or ANY]
  if not ring then return nil end
  local message = ring.after.message
  for _, link in ipairs(message.links) do
    local before, after = link.before, link.after
    before.after, after.before = after, before
    if before == after then before.by_tag[before.tag] = nil end
  end
  message.links = nil
  return message
end

return inbox

-- Checks that all members call the same collectives, in the same order and with the same roots.
local calls = {}

---@class (private) mw.Calls
---@field rank integer
---@field count integer that it has begun
---@field label? string of the latest
---@field hash integer of all their labels
---@field ahead table<integer, { from: integer, label: string }> what others have begun, by number
local Calls = {}
Calls.__index = Calls

---@param rank integer
---@return mw.Calls
function calls.new(rank)
  return setmetatable({ rank = rank, count = 0, hash = 0, ahead = {} }, Calls)
end

local DIFFER = "the members' collectives differ: "

---@return string
local function mismatch(number, rank, label, other, others_label)
  return (DIFFER .. "number %d is %s at rank %d, but %s at rank %d")
    :format(number, label or "something else", rank, others_label, other)
end

---@param label string
---@return string? problem
function Calls:begin(label)
  self.count, self.label = self.count + 1, label
  for at = 1, #label do self.hash = (self.hash ~ label:byte(at)) * 0x100000001b3 end
  local other = self.ahead[self.count]
  self.ahead[self.count] = nil
  if not other or other.label == label then return nil end
  return mismatch(self.count, self.rank, label, other.from, other.label)
end

---For a message of a collective. One that has ended here has had all the messages that it expects.
---@param from integer
---@param number integer
---@param label string
---@return string? problem
function Calls:note(from, number, label)
  local other = self.ahead[number]
  if number <= self.count then
    local own = number == self.count and self.label or nil
    return own ~= label and mismatch(number, self.rank, own, from, label) or nil
  elseif other and other.label ~= label then
    return mismatch(number, other.from, other.label, from, label)
  end
  self.ahead[number] = other or { from = from, label = label }
  return nil
end

---@return table summary for `compare`
function Calls:summary() return { count = self.count, hash = self.hash, label = self.label } end

---At the end, for a difference that has made nobody wait.
---@param rank integer
---@param theirs table
---@return string? problem
function Calls:compare(rank, theirs)
  if theirs.count ~= self.count then
    return (DIFFER .. "rank %d has called %d of them, and rank %d has called %d")
      :format(self.rank, self.count, rank, theirs.count)
  elseif theirs.label ~= self.label then
    return mismatch(self.count, self.rank, self.label, rank, theirs.label)
  elseif theirs.hash ~= self.hash then
    return (DIFFER .. "ranks %d and %d have called other ones, or with other roots")
      :format(self.rank, rank)
  end
  return nil
end

return calls

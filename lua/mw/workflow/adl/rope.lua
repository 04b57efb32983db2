-- Strings that grow at either end in constant time, so that a loop can gather a list of files.
local rope = {}

---@alias mw.Rope string|mw.Knot

---@class (private) mw.Knot
---@field length integer
---@field before? string
---@field middle mw.Rope all of it, once it has been asked for
---@field after? string

local SHORT = 200

---@param value mw.Rope
---@return integer
function rope.length(value) return type(value) == "string" and #value or value.length end

---@param value mw.Rope
---@return string
function rope.text(value)
  if type(value) == "string" then return value end
  if not value.before then return value.middle --[[@as string]] end
  local parts, knots, inner = {}, {}, value --[[@as mw.Rope]]
  while type(inner) ~= "string" and inner.before do
    parts[#parts + 1], knots[#knots + 1], inner = inner.before, inner, inner.middle
  end
  parts[#parts + 1] = rope.text(inner)
  for i = #knots, 1, -1 do parts[#parts + 1] = knots[i].after end
  value.before, value.middle, value.after = nil, table.concat(parts), nil
  return value.middle --[[@as string]]
end

---@param parts mw.Rope[] which it spoils
---@param first integer
---@param last integer
---@return string
local function text_of(parts, first, last)
  if first >= last then return first == last and rope.text(parts[first]) or "" end
  for i = first, last do parts[i] = rope.text(parts[i]) end
  return table.concat(parts, "", first, last)
end

---Copies all but the longest part, and spoils the list.
---@param parts mw.Rope[]
---@param count integer
---@param length integer of them all
---@param longest integer its index
---@return mw.Rope
function rope.join(parts, count, length, longest)
  if length <= SHORT then return table.concat(parts, "", 1, count) end
  local middle = parts[longest]
  local before, after = text_of(parts, 1, longest - 1), text_of(parts, longest + 1, count)
  -- Short ends are merged, or a chain of knots would take many times the room of its text.
  if type(middle) ~= "string" and middle.before and #middle.before + #middle.after < SHORT then
    before, middle, after = before .. middle.before, middle.middle, middle.after .. after
  end
  return { length = length, middle = middle, before = before, after = after }
end

return rope

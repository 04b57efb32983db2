-- The shapes of trees inside a site, over places from 1.
local tree = {}

---With a radix, each subtree is an aligned block of places, as a reduction needs. With a degree, no
---member has more children than that, which suits a long message.
---@alias mw.Shape { name: string, radix: integer?, degree: integer? }

---A shape travels as its number.
---@type mw.Shape[]
tree.SHAPES = {
  { name = "binomial", radix = 2 },
  { name = "4-nomial", radix = 4 },
  { name = "8-nomial", radix = 8 },
  { name = "16-nomial", radix = 16 },
  { name = "binary", degree = 2 },
  { name = "chain", degree = 1 },
}
tree.BINOMIAL = 1

---@class (private) mw.Child
---@field place integer
---@field last? integer of its block, which begins at its place

---Splits the places into aligned blocks, again and again. A block belongs to the owner of the one
---that it came from if that lies in it, and otherwise to its first.
---@return integer? parent
---@return mw.Child[] children
local function in_blocks(radix, count, owner, place)
  local span, first, parent, children = 1, 1, nil, {}
  while span < count do span = span * radix end
  while span > 1 do
    local last = math.min(first + span - 1, count)
    span = span // radix
    for start = first, owner == place and last or 0, span do
      if owner < start or owner >= start + span then
        children[#children + 1] = { place = start, last = math.min(start + span - 1, count) }
      end
    end
    first = place - (place - first) % span
    if owner < first or owner >= first + span then parent, owner = owner, first end
  end
  return parent, children
end

---@return integer? parent
---@return mw.Child[] children
local function as_heap(degree, count, root, place)
  local at, children = (place - root) % count, {}
  for child = at * degree + 1, math.min(at * degree + degree, count - 1) do
    children[#children + 1] = { place = (child + root - 1) % count + 1 }
  end
  return at > 0 and ((at - 1) // degree + root - 1) % count + 1 or nil, children
end

---@param shape integer
---@param count integer of places
---@param root integer
---@param place integer
---@return integer? parent
---@return mw.Child[] children those with the largest subtrees first
function tree.family(shape, count, root, place)
  local form = tree.SHAPES[shape]
  return (form.radix and in_blocks or as_heap)(form.radix or form.degree, count, root, place)
end

return tree

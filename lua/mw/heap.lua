-- A binary heap. Its first item is the one that goes before all others.
local heap = {}

---@class (private) mw.Heap
---@field before fun(a: any, b: any): boolean
---@field [integer] any
local Heap = {}
Heap.__index = Heap

---@param before fun(a: any, b: any): boolean
---@param items any[] which it takes over
---@return mw.Heap
function heap.new(before, items)
  table.sort(items, before)
  local self = setmetatable(items, Heap) --[[@as mw.Heap]]
  self.before = before
  return self
end

---@param item any
function Heap:push(item)
  local at = #self + 1
  while at > 1 and self.before(item, self[at // 2]) do self[at], at = self[at // 2], at // 2 end
  self[at] = item
end

function Heap:drop_top()
  local last, size, at = table.remove(self), #self, 1
  if size == 0 then return end
  while 2 * at <= size do
    local child = 2 * at
    if child < size and self.before(self[child + 1], self[child]) then child = child + 1 end
    if not self.before(self[child], last) then break end
    self[at], at = self[child], child
  end
  self[at] = last
end

return heap

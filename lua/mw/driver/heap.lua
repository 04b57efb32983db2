-- A binary heap of a driver's open tasks. Closed ones are dropped when they are met.
local heap = {}

---@class (private) mw.Heap
---@field before fun(a: mw.DriverTask, b: mw.DriverTask): boolean
---@field [integer] mw.DriverTask
local Heap = {}
Heap.__index = Heap

---@param before fun(a: mw.DriverTask, b: mw.DriverTask): boolean
---@param tasks mw.DriverTask[] which it takes over
---@return mw.Heap
function heap.new(before, tasks)
  table.sort(tasks, before)
  local self = setmetatable(tasks, Heap) --[[@as mw.Heap]]
  self.before = before
  return self
end

---@param task mw.DriverTask
function Heap:push(task)
  local at = #self + 1
  while at > 1 and self.before(task, self[at // 2]) do self[at], at = self[at // 2], at // 2 end
  self[at] = task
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

---@return mw.DriverTask?
function Heap:top()
  while self[1] and not self[1]._future do self:drop_top() end
  return self[1]
end

return heap

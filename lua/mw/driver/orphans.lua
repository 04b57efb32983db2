-- Groups whose value has lost its last holder. Unless the user handles losses, the driver hands
-- each to another worker. A group with no value may stand for hardware, and is left alone.
local orphans = {}

---@class (private) mw.Orphans
---@field pool mw.Pool
---@field values table<mw.Group, any>
---@field enrolled table<integer, mw.Worker> those that have met `on_worker` since they last came
local Orphans = {}
Orphans.__index = Orphans

---@param pool mw.Pool
---@return mw.Orphans
function orphans.new(pool)
  return setmetatable({ pool = pool, values = {}, enrolled = {} }, Orphans)
end

---The handle is kept, since only it remembers the benchmark of a worker that has gone.
---@param worker mw.Worker
function Orphans:note_enrolled(worker) self.enrolled[worker.id] = worker end

---@param worker mw.Worker
---@param adopts boolean
function Orphans:note_lost(worker, adopts)
  self.enrolled[worker.id] = nil
  for group, value in pairs(adopts and worker.groups or {}) do
    if value ~= true then self.values[group] = value end
  end
end

---Waits for newcomers to meet `on_worker`, which may give them the groups itself.
---@return boolean decided false while there is such a newcomer
function Orphans:place()
  if next(self.values) == nil then return true end
  local loads, held = {}, {}
  for _, worker in ipairs(self.pool:workers()) do
    if worker.state ~= "lost" and worker.state ~= "leaving" then
      if not self.enrolled[worker.id] then return false end
      loads[worker] = 0
      for group in pairs(worker.groups) do loads[worker], held[group] = loads[worker] + 1, true end
    end
  end
  for group, value in pairs(self.values) do
    local freest = next(loads)
    for worker, load in pairs(loads) do
      if load < loads[freest] then freest = worker end
    end
    if held[group] or (freest and freest:join(group, value)) then self.values[group] = nil end
    if freest and not held[group] then loads[freest] = loads[freest] + 1 end
  end
  return true
end

return orphans

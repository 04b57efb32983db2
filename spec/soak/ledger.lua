-- The conductor's account of one job: each task must be accepted once, with the right value.
local answers = require "spec.soak.answers"

local Ledger = {}
Ledger.__index = Ledger

local function fail(self, id, problem, ...)
  error(("task %s of job %d (%s) " .. problem):format(id, self.job.number, self.job.kind, ...), 0)
end

-- `began` is the life of the master in which the task began, if that is known.
function Ledger:accept(id, value, began)
  local right, first = self.right[id], self.first_seen[id]
  if not right then fail(self, id, "was never given") end
  if value ~= tostring(right) then fail(self, id, "gave %s, and not %s", value, right) end
  if self.accepted[id] then fail(self, id, "was accepted twice") end
  if first and began and began > first then
    fail(self, id, "was accepted in life %d of the master, and run again in life %d", first, began)
  end
  self.accepted[id], self.first_seen[id] = true, first or self.life
end

-- A restarted script sees every result again, but none that it has seen may be computed anew.
function Ledger:begin_life(life) self.life, self.accepted = life, {} end

-- Returns the number of results.
function Ledger:close()
  for id in ipairs(self.right) do
    if not self.accepted[id] then fail(self, id, "was never accepted") end
  end
  return #self.right
end

return {
  new = function(job, life)
    local self = { job = job, life = life, right = answers.of(job), accepted = {}, first_seen = {} }
    return setmetatable(self, Ledger)
  end,
}

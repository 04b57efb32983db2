-- Which faults a pool suffers, and when, from the seed.
local core = require "mw.core"

local plan = {}

-- Below a task's default `max_crashes`, even if all strike the same one.
local KILLS = 3
local DELAYS, BURSTS, DELAY = 4, 30, 0.08
-- A freeze takes long, so only the first pools have one.
local POOLS_WITH_FREEZE = 4

plan.LOST_AFTER = 1
-- The master is killed so often in each of so many pools that have a checkpoint.
local MASTER_KILLS, POOLS_WITH_MASTER_KILLS = 2, 4

---@class (private) mw.ChaosCase
---@field seed integer
---@field life integer of the master, from 1
---@field pool integer from 1
---@field tasks integer that the undisturbed run has settled in this pool
---@field lost_after number
---@field masters_killed? integer in this pool so far; nil if none is to be

---@param seed integer
---@param pools integer[] those with a checkpoint
---@return table<integer, integer> chosen each with 0
function plan.choose_fatal(seed, pools)
  local order, chosen = table.move(pools, 1, #pools, 1, {}), {}
  table.sort(order, function(a, b) return core.mix(seed, a) < core.mix(seed, b) end)
  for i = 1, math.min(#order, POOLS_WITH_MASTER_KILLS) do chosen[order[i]] = 0 end
  return chosen
end

---@param case mw.ChaosCase
---@return mw.ChaosPlan
function plan.for_pool(case)
  local state = core.mix(core.mix(case.seed, case.pool), case.life)
  local function below(count)
    state = core.mix(state, 1)
    return (state >> 1) % math.max(count, 1)
  end
  local faults = { bursts = BURSTS, delay = DELAY }
  local function add(kind, after, seconds)
    faults[#faults + 1] = { kind = kind, after = after, seconds = seconds, pick = below(1 << 30) }
  end
  local tasks, lives = case.tasks, MASTER_KILLS + 1
  for i = 1, DELAYS do add("delay", below(tasks * i // DELAYS), DELAY * (1 + below(3))) end
  for i = 1, KILLS do add("kill", below(tasks * i // KILLS), DELAY) end
  if case.pool <= POOLS_WITH_FREEZE then
    add("freeze", below(tasks // lives), case.lost_after * 1.25)
  end
  local killed = case.masters_killed
  if killed and killed < MASTER_KILLS and tasks > 0 then
    add("master", (tasks * (killed + 1) + below(tasks // 2)) // lives, 0)
  end
  return faults
end

return plan

-- The script's own process under `mw run --chaos`: keeps its pools away from the user's files, and
-- has them suffer.
local core = require "mw.core"
local manifest = require "mw.exec.manifest"
local options = require "mw.options"
local plan = require "mw.chaos.plan"
local pool = require "mw.pool"
local session = require "mw.workflow.session"

local victim = {}

---@class (private) mw.ChaosOrders
---@field folder string for all lives of one run
---@field seed? integer nil for an undisturbed run
---@field life integer
---@field tasks table<integer, integer> by pool, in the undisturbed run
---@field masters_killed table<integer, integer> so far, in each pool where any is to be

-- So many snapshots are taken of a driver, so that it resumes from the middle.
local SNAPSHOTS = 10

---@param orders mw.ChaosOrders
---@param name string
---@return string
local function stand_in(orders, name)
  return ("%s/%s"):format(orders.folder, manifest.hex(core.digest(false, name) --[[@as string]]))
end

---@param orders mw.ChaosOrders
---@param ... string|integer
local function note(orders, ...)
  local diary <close> = assert(io.open(orders.folder .. "/diary", "ab"))
  diary:write(table.concat({ ... }, " "), "\n")
end

---@param orders mw.ChaosOrders
---@param outcome mw.FlowOutcome
local function note_outputs(orders, outcome)
  note(orders, "workflow", outcome.ok and "succeeded" or "failed")
  for _, task in pairs(outcome.tasks) do
    for _, path in ipairs(task.state == "done" and task.outputs or {}) do
      local mark = manifest.mark_of(path)
      note(orders, "output", mark and manifest.hex(mark.digest) or "0", (path:gsub("%c", "?")))
    end
  end
end

---@param orders mw.ChaosOrders
function victim.begin(orders)
  local pools, is_begun = 0, {}
  function options.on_check(settings, verb)
    local name = settings.checkpoint or verb == "run" and "workflow " .. pools + 1
    if name then
      settings.checkpoint = stand_in(orders, name)
      if orders.life > 1 and not is_begun[name] and settings.resume == "fresh" then
        settings.resume = nil
      end
      is_begun[name] = true
    end
    settings.history = settings.history and stand_in(orders, "history " .. settings.history)
    if not settings.log then settings.save_failures = 0 end -- they would go with the folder
    if not orders.seed then return end
    settings.lost_after = math.min(settings.lost_after, plan.LOST_AFTER)
    if verb == "drive" and name and not settings.checkpoint_every then
      settings.checkpoint_every =
        { tasks = math.max(1, (orders.tasks[pools + 1] or 0) // SNAPSHOTS) }
    end
  end
  function pool.on_open(opened)
    pools = pools + 1
    local settings = opened._settings
    if settings.checkpoint then note(orders, "stored", pools) end
    core.open_chaos(opened._engine, orders.seed and plan.for_pool {
      seed = orders.seed, life = orders.life, pool = pools, tasks = orders.tasks[pools] or 0,
      lost_after = settings.lost_after,
      masters_killed = settings.checkpoint and orders.masters_killed[pools],
    } or {}, orders.folder .. "/diary", pools)
  end
  function session.on_outcome(outcome) note_outputs(orders, outcome) end
end

return victim

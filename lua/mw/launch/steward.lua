-- The process that looks after a pool's jobs. The master never waits for a batch system, and if it
-- is killed, somebody is left to empty the queue.
require "mw"
local core = require "mw.core"
local loop = require "mw.system.loop"
local master = require "mw.launch.master"
local origin = require "mw.launch.origin"
local policy = require "mw.launch.policy"
local record = require "mw.launch.record"

local steward = {}

-- In seconds. The master waits 60 for the end.
local TICK, TICK_PER_JOB, LONGEST_TICK, TIME_TO_CLOSE = 0.1, 0.0005, 1, 45
local EXPLAIN_AFTER = 2

---Every tick looks at every job, so a large run has fewer.
---@param fleets mw.Fleet[]
---@return number seconds
local function tick_for(fleets)
  local jobs = 0
  for _, each in ipairs(fleets) do jobs = jobs + #each.jobs end
  return math.min(TICK + jobs * TICK_PER_JOB, LONGEST_TICK)
end

---@param fleets mw.Fleet[]
local function explain_close(fleets)
  local jobs, is_submitting = 0, false
  for _, each in ipairs(fleets) do
    jobs, is_submitting = jobs + #each.jobs, is_submitting or each.submitting ~= nil
  end
  local awaited = { is_submitting and "a submission to return" or nil }
  awaited[#awaited + 1] = jobs > 0 and ("%d job%s to end"):format(jobs, jobs == 1 and "" or "s")
    or nil
  core.say(("the pool is closing, and waits up to %d s for %s")
    :format(TIME_TO_CLOSE, awaited[1] and table.concat(awaited, " and ") or "the batch system"))
end

---Runs until the pool has closed or the master has died, and the fleets have finished.
---@param plan mw.LaunchPlan
---@param all mw.Policy
local function serve(plan, all)
  local unfinished, deadline, explain_at, tick = #all.fleets, math.huge, math.huge, TICK
  for _, each in ipairs(all.fleets) do
    loop.spawn(function()
      while true do
        local ok, result = xpcall(each.step, debug.traceback, each)
        if not ok and not each.failure then each.failure = each.at.label .. ": " .. result end
        if ok and result then break end
        loop.wait(tick / 2)
      end
      unfinished = unfinished - 1
    end)
  end
  repeat
    local status = master.status()
    if status then all:heed(status) end
    if deadline == math.huge and (not status or status.closing) then
      deadline, explain_at = core.clock() + TIME_TO_CLOSE, core.clock() + EXPLAIN_AFTER
      local how = status and "dismissed" or plan.checkpoint and "lingering" or "abandoned"
      for _, each in ipairs(all.fleets) do each:close(how) end
    end
    if status and core.clock() >= explain_at then
      explain_at = math.huge
      explain_close(all.fleets)
    end
    tick = tick_for(all.fleets)
    loop.run(tick)
  until deadline < math.huge and unfinished == 0 or core.clock() > deadline
end

---@param each mw.Fleet
---@return boolean has_left_some
local function report_leftovers(each)
  each.strays[#each.strays + 1] = each.submitting and { name = each.submitting }
  for _, stray in ipairs(each.strays) do
    each:say("a submission did not return, so jobs named %s may be left%s", stray.name,
      stray.cancelled and "; any that had reached the queue are cancelled" or "")
  end
  local ids = {}
  for _, job in ipairs(each.jobs) do
    if job.state ~= "ending" then ids[#ids + 1] = job.id end
  end
  if #ids > 0 then each:say_of_jobs("these jobs may be left", ids) end
  return #ids > 0
end

---Never returns.
function steward.run()
  -- A signal to all of a user's processes ends the master, and this one then follows.
  core.system.survive_signals()
  local settings = master.settings()
  if not settings then os.exit(true) end
  local decoded, plan = pcall(core.decode, settings)
  if not decoded then
    master.give_up("cannot load the launcher: " .. tostring(plan))
    os.exit(false)
  end
  local scene = { master = master, clock = core.clock, say = core.say, stations = {}, backlog = 0 }
  scene.here = plan.checkpoint and origin.here() or {}
  local all = policy.new(plan, scene)
  local ledger = record.open(plan, all.fleets, scene)
  function scene.note_jobs() ledger:save() end
  serve(plan, all)
  local is_needed = false
  for _, each in ipairs(all.fleets) do
    is_needed = report_leftovers(each) or each.lingering or is_needed
  end
  if not (is_needed and plan.checkpoint) then ledger:remove() end
  os.exit(true, true)
end

return steward

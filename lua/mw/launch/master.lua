-- The master as its steward sees it. The steward is the process that looks after a pool's jobs, and
-- csrc/engine/steward.c is the other end. Once the master is dead, nothing here has any effect.
local core = require "mw.core"

local master = {}

---One `mw worker` that was given `--job`. The states:
---serving; quiet, when a few heartbeats are missing; lost, after `lost_after`; leaving, when it
---takes no more work; left, which is reported once.
---@class (private) mw.Station
---@field job string
---@field state "serving"|"quiet"|"lost"|"leaving"|"left"
---@field busy integer
---@field done integer tasks that it has reported on
---@field idle number seconds since it last held a task, or else since it joined
---@field cause ""|"dismissed"|"evicted"|"expired"|"failed"|"vanished" of its leaving
---@field why string with "failed": why it was refused, or its slots could not start

---@class (private) mw.Status
---@field closing boolean the pool has dismissed its workers, and waits for the steward to exit
---@field backlog integer how many workers could be of use, beyond the local ones
---@field stations mw.Station[]

local STATES = { [0] = "serving", "quiet", "lost", "leaving", "left" }
local CAUSES = { [0] = "", "dismissed", "evicted", "expired", "failed", "vanished" }
local ASK, DISMISS, GONE, SUSPENDED, EXPECT, GIVE_UP = 1, 2, 3, 4, 5, 6

---What `engine:start_steward` was given. To be called first, and once.
---@return string?
function master.settings() return core.hear_master() end

---@return mw.Status? status nil if the master is dead
function master.status()
  core.tell_master(ASK, "")
  local bytes = core.hear_master()
  if not bytes then return nil end
  local closing, backlog, at = string.unpack("<BI8", bytes)
  local stations = {}
  while at <= #bytes do
    local each = {}
    local state, cause
    each.job, state, cause, each.busy, each.done, each.idle, each.why, at =
      string.unpack("<zBBI4I8dz", bytes, at)
    each.state, each.cause = STATES[state], CAUSES[cause]
    stations[#stations + 1] = each
  end
  return { closing = closing == 1, backlog = backlog, stations = stations }
end

---Has the job's workers finish their running tasks and leave.
---@param job string
function master.dismiss(job) core.tell_master(DISMISS, job) end

---The job has ended, so its tasks need not wait for `lost_after`.
---@param job string
function master.gone(job) core.tell_master(GONE, job) end

---The job has been suspended, so its workers count as silent until they speak again.
---@param job string
function master.suspended(job) core.tell_master(SUSPENDED, job) end

---Tells how many workers the jobs are meant to give for the backlog of the last status, and how
---many for any backlog. A task that none of them can run fails once they are all there.
---@param workers integer
---@param most integer
function master.expect(workers, most)
  core.tell_master(EXPECT, string.pack("<I4I4", workers, most))
end

---No more jobs will be submitted. When no worker is left, tasks fail with this reason.
---@param why string
function master.give_up(why) core.tell_master(GIVE_UP, why) end

return master

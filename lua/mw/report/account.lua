-- Divides a run's length among causes.
--
-- Each moment has one equal share for each worker of the pool at its largest. A share goes to what
-- its worker did, or else to the reason that it did nothing, so the parts add up to the whole.
local occupancy_of = require "mw.report.occupancy"
local sampling = require "mw.report.sampling"

local min, max = math.min, math.max

local NOTHING = {
  submitted = 0, done = 0, failed = 0, cancelled = 0, queued = 0, blocked = 0, busy = 0,
}

---@alias mw.Cause "working"|"unreported"|"lost"|"workers"|"overhead"|"dispatch"|"blocked"|"tail"
---| "nothing"
---| "absent"

---@class (private) mw.Account
---@field seconds number the run's
---@field peak integer workers
---@field size integer workers, less any that came back beside their replacements
---@field mean number of ready workers
---@field parts table<mw.Cause, number> seconds
---@field worst table<mw.Cause, { from: number, to: number, seconds: number }> unbroken stretches

---Gives the sample that best describes each of a rising series of times. A change is sampled at
---once unless the last sample is recent, so a sample holds until the next if that is far off.
---@param samples table[]
---@return fun(time: number): table
local function sampler(samples)
  local passed = 0
  return function(time)
    while samples[passed + 1] and samples[passed + 1].time <= time do passed = passed + 1 end
    local before, after = samples[passed], samples[passed + 1]
    if not after then return before or NOTHING end
    local since = before and before.time or 0
    local is_close = after.time - since <= sampling.lag(time)
    local is_nearer = not before or after.time - time < time - since
    return is_close and is_nearer and after or before or NOTHING
  end
end

---The workers' shares of one slice, by cause.
---@param is_held_back boolean whether steps of a workflow wait for their parents
---@return table<mw.Cause, number>
local function divide(occupancy, slice, sample, is_held_back)
  local left, shares = max(occupancy.peak, 1), {}
  local function give(cause, most)
    local share = max(min(most, left), 0)
    shares[cause], left = (shares[cause] or 0) + share, left - share
    return share
  end
  local ready = occupancy.ready[slice]
  local busy = give("working", occupancy.working[slice]) + give("lost", occupancy.lost[slice])
  local open = sample.submitted - sample.done - sample.failed - sample.cancelled
  local able, gaps = open - sample.blocked, occupancy.gaps[slice]
  local is_unsampled = sample == NOTHING
  busy = busy + give("overhead", is_unsampled and gaps or min(gaps, able - busy))
  busy = busy + give("unreported", min(occupancy.unheard[slice], sample.busy - busy))
  local wanted = min(sample.queued + sample.busy, able) - busy
  wanted = wanted - give("dispatch", min(ready - busy, wanted))
  local is_deserted = ready == 0 and busy == 0 and able > 0
  local there = max(ready, busy)
  local awaited = give("workers", is_deserted and left or min(wanted, occupancy.size - there))
  if there > 0 then give("absent", occupancy.peak - there - awaited) end
  if sample.blocked > 0 or is_held_back then
    give("blocked", left)
  else
    give((able > 0 or busy >= 0.5 and gaps == 0) and "tail" or "nothing", left)
  end
  return shares
end

---@param run mw.LoggedRun
---@param flow? mw.LoggedFlow
---@return mw.Account
return function(run, flow)
  local occupancy, sample_at = occupancy_of(run), sampler(run.samples)
  local seconds, step, peak = run.last - run.first, occupancy.step, occupancy.peak
  local worth, parts, worst, stretches, ready = seconds / occupancy.slices / max(peak, 1), {}, {},
    {}, 0
  for slice = 1, occupancy.slices do
    local from = run.first + (slice - 1) * step
    local time = from + step / 2
    local is_held_back = flow ~= nil and time >= flow.first_start and time < flow.last_start
    for cause, share in pairs(divide(occupancy, slice, sample_at(time), is_held_back)) do
      parts[cause] = (parts[cause] or 0) + share * worth
      if share >= 0.5 then
        local stretch = stretches[cause]
        if not stretch or stretch.to < from - step / 2 then
          stretch = { from = from, seconds = 0 }
        end
        stretch.to, stretch.seconds = from + step, stretch.seconds + share * worth
        stretches[cause] = stretch
        if stretch.seconds > (worst[cause] or { seconds = 0 }).seconds then
          worst[cause] = stretch
        end
      end
    end
    ready = ready + occupancy.ready[slice]
  end
  return {
    seconds = seconds, peak = peak, size = occupancy.size, mean = ready / occupancy.slices,
    parts = parts, worst = worst,
  }
end

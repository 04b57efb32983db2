-- Puts a run in order once all its lines are read.
local judge = require "mw.report.judge"
local spread = require "mw.report.spread"
local steps_of = require "mw.report.steps"

local STAYS = { ready = "ready", suspended = "silent", lost = "silent" }
local LEAVES = { restarted = true, died = true, left = true }

---Sorts by time, and keeps the order of equals.
local function sort_events(events)
  local place, is_sorted = {}, true
  for i, event in ipairs(events) do
    place[event], is_sorted = i, is_sorted and event.time >= (events[i - 1] or event).time
  end
  if is_sorted then return end
  table.sort(events, function(a, b)
    if a.time ~= b.time then return a.time < b.time end
    return place[a] < place[b]
  end)
end

---By their starts, with a task before those that ran inside it.
---@param rows integer[]
---@param spans mw.Spans
local function sort_spans(rows, spans)
  local from, to = spans.from, spans.to
  local function precedes(a, b)
    if from[a] ~= from[b] then return from[a] < from[b] end
    if to[a] ~= to[b] then return to[a] > to[b] end
    return a < b
  end
  for i = 2, #rows do
    if from[rows[i]] <= from[rows[i - 1]] then return table.sort(rows, precedes) end
  end
end

---A worker whose first line is missing was ready by its first task.
---@param lane mw.Lane
---@param run mw.LoggedRun
local function find_stays(lane, run)
  local began, change = run.spans.from[lane.spans[1]], lane.changes[1]
  local is_unannounced = began and not (change and change.state == "ready")
  local stay = is_unannounced and { from = began, to = run.last, state = "ready" } or nil
  local was_lost = false
  lane.stays[1] = stay
  for _, each in ipairs(lane.changes) do
    local state = STAYS[each.state]
    if state or LEAVES[each.state] then
      if stay then stay.to = math.max(each.time, stay.from) end
      stay = state and { from = each.time, to = run.last, state = state, is_return = was_lost }
      was_lost = was_lost or each.state == "lost"
      lane.stays[#lane.stays + 1] = stay
    end
  end
end

---@param spans mw.Spans
local function add_to_kinds(spans)
  for row = 1, spans.n do
    local kind, count, seconds = spans.kind[row], spans.count[row], spans.seconds[row]
    if spans.outcome[row] then
      kind.lost, kind.lost_seconds = kind.lost + count, kind.lost_seconds + seconds
    else
      spread.add(kind.times, count, seconds, spans.spread[row])
    end
  end
end

---Lines may be later than the last sample.
---@param run mw.LoggedRun
local function complete_totals(run)
  local totals, done, failed = run.totals, 0, 0
  for _, kind in ipairs(run.kinds) do done = done + kind.times.count end
  for _, failure in ipairs(run.failures) do failed = failed + (failure.count or 1) end
  for _, name in ipairs { "submitted", "done", "failed", "cancelled", "reused", "missed" } do
    totals[name] = totals[name] or 0
  end
  if not run.has_ended or totals.done == 0 then
    totals.done = math.max(totals.done, done + totals.reused)
  end
  totals.failed = math.max(totals.failed, failed)
  totals.missed = math.max(totals.missed, #run.misses)
  totals.unfinished = math.max(totals.submitted - totals.done - totals.failed - totals.cancelled, 0)
end

---How a run's work ended: its steps if it has a workflow, or else its tasks.
---@class (private) mw.RunTally
---@field noun "step"|"task"
---@field done number with the reused
---@field reused number
---@field failed number
---@field skipped number
---@field cancelled number

---@param run mw.LoggedRun
---@return mw.RunTally
local function tally_of(run)
  local counts = run.steps[1] and {} or run.totals
  for _, step in ipairs(run.steps) do counts[step.state] = (counts[step.state] or 0) + 1 end
  local reused = counts.reused or 0
  return {
    noun = run.steps[1] and "step" or "task", reused = reused,
    done = (counts.done or 0) + (run.steps[1] and reused or 0), failed = counts.failed or 0,
    skipped = counts.skipped or 0, cancelled = counts.cancelled or 0,
  }
end

---@param run mw.LoggedRun
return function(run)
  run.first = math.min(run.first, run.last)
  table.sort(run.lanes, function(a, b) return a.id < b.id end)
  for _, lane in ipairs(run.lanes) do
    sort_events(lane.changes)
    sort_spans(lane.spans, run.spans)
    find_stays(lane, run)
  end
  sort_events(run.samples)
  sort_events(run.switches)
  sort_events(run.step_lines)
  run.steps = steps_of(run)
  judge(run)
  add_to_kinds(run.spans)
  table.sort(run.kinds, function(a, b)
    local more = a.times.seconds + a.lost_seconds - (b.times.seconds + b.lost_seconds)
    if more ~= 0 then return more > 0 end
    return a.title < b.title
  end)
  for rank, kind in ipairs(run.kinds) do kind.rank = rank end
  complete_totals(run)
  run.tally = tally_of(run)
end

-- Gathers the events of one run. There is a function for each event, whose fields have been vetted.
local basename = require("mw.path").base
local spread = require "mw.report.spread"

local record = {}

local MOST_KINDS, OTHERS = 500, "other tasks"

---Tasks whose names differ only in their numbers, or that have none and come from one line.
---@class (private) mw.TaskKind
---@field title string
---@field at? string the line that submitted them all
---@field times mw.TaskTimes of its successes
---@field lost number attempts
---@field lost_seconds number
---@field rank? integer from 1, for the kind that took most time

---A row for each `tasks` or `attempt` line. They are columns, since there may be millions.
---@class (private) mw.Spans
---@field n integer
---@field from number[]
---@field to number[]
---@field seconds number[]
---@field count integer[]
---@field kind mw.TaskKind[]
---@field name table<integer, string>
---@field index table<integer, integer>
---@field attempt table<integer, integer>
---@field outcome table<integer, string> of those that came to nothing
---@field spread table<integer, table> of summaries

---@class (private) mw.Lane
---@field id integer the worker's
---@field host? string
---@field site? string
---@field spans integer[]
---@field changes { time: number, state: string, reason: string? }[]
---@field stays { from: number, to: number, state: string, is_return: boolean? }[] while it is
---ready or silent

---@class (private) mw.LoggedRun
---@field number integer
---@field start? table its event
---@field has_ended boolean
---@field is_cancelled? boolean
---@field first number time
---@field last number time
---@field totals table<string, integer>
---@field spans mw.Spans
---@field lanes mw.Lane[]
---@field lane_of table<integer, mw.Lane>
---@field kinds mw.TaskKind[]
---@field kind_of table<string, mw.TaskKind>
---@field samples table[]
---@field failures table[]
---@field step_lines table[]
---@field steps mw.LoggedStep[] once it is settled
---@field tally mw.RunTally likewise
---@field switches table[]
---@field misses table[]

---@param number integer
---@return mw.LoggedRun
function record.new(number)
  return {
    number = number, has_ended = false, first = math.huge, last = 0, totals = {},
    spans = {
      n = 0, from = {}, to = {}, seconds = {}, count = {}, kind = {}, name = {}, index = {},
      attempt = {}, outcome = {}, spread = {},
    },
    lanes = {}, lane_of = {}, kinds = {}, kind_of = {},
    samples = {}, failures = {}, step_lines = {}, switches = {}, misses = {},
  }
end

local function reach(run, from, to)
  if from < run.first then run.first = from end
  if to > run.last then run.last = to end
end

---@return mw.Lane
local function lane_of(run, id)
  local lane = run.lane_of[id]
  if lane then return lane end
  lane = { id = id, spans = {}, changes = {}, stays = {} }
  run.lane_of[id], run.lanes[#run.lanes + 1] = lane, lane
  return lane
end

---@param key string
---@param title string
---@return mw.TaskKind
local function new_kind(run, key, title, at)
  if #run.kinds >= MOST_KINDS then key, title, at = "others", OTHERS, nil end
  if run.kind_of[key] then return run.kind_of[key] end
  local kind = { title = title, at = at, times = spread.new(), lost = 0.0, lost_seconds = 0 }
  run.kind_of[key], run.kinds[#run.kinds + 1] = kind, kind
  return kind
end

---@return mw.TaskKind
local function kind_of(run, name, at)
  if not name then
    local key = at and "at " .. at or "others"
    return run.kind_of[key] or new_kind(run, key, at and basename(at) or OTHERS, at)
  end
  local pattern = name:gsub("%d+", "*")
  local key = "named " .. pattern
  local kind = run.kind_of[key] or new_kind(run, key, name, at)
  if kind.title ~= name and kind == run.kind_of[key] then kind.title = pattern end
  if kind.at ~= at then kind.at = nil end
  return kind
end

local function add_span(run, event, outcome)
  local spans, to, seconds, count = run.spans, event.time, event.seconds, event.count or 1
  local from = event.from or math.max(to - seconds, 0)
  if count == 0 then return end
  if from > to then from = to end
  local n, kind = spans.n + 1, kind_of(run, event.name, event.at)
  spans.n, spans.from[n], spans.to[n], spans.seconds[n] = n, from, to, seconds
  spans.count[n], spans.kind[n], spans.name[n] = count, kind, event.name
  spans.index[n], spans.attempt[n], spans.outcome[n] = event.index, event.attempt, outcome
  spans.spread[n] = event.spread
  local own = lane_of(run, event.worker).spans
  own[#own + 1] = n
  reach(run, from, to)
end

function record.tasks(run, event) add_span(run, event, nil) end

function record.attempt(run, event) add_span(run, event, event.outcome or "lost") end

function record.cancel(run, event) run.is_cancelled = run.is_cancelled or not event.name end

function record.start(run, event)
  run.start = event
  reach(run, 0, 0)
end

function record.worker(run, event)
  local lane = lane_of(run, event.worker)
  lane.host, lane.site = event.host or lane.host, event.site or lane.site
  table.insert(lane.changes, { time = event.time, state = event.state, reason = event.reason })
  reach(run, event.time, event.time)
end

local function add_totals(run, event)
  for _, name in ipairs { "submitted", "done", "failed", "cancelled", "reused", "missed" } do
    event[name] = event[name] or run.totals[name] or 0
    run.totals[name] = event[name]
  end
  reach(run, event.time, event.time)
end

function record.sample(run, event)
  add_totals(run, event)
  for _, name in ipairs { "queued", "blocked", "workers", "busy" } do
    event[name] = event[name] or 0
  end
  run.samples[#run.samples + 1] = event
end

record["end"] = function(run, event)
  add_totals(run, event)
  run.has_ended = true
end

local function keeper(list)
  return function(run, event)
    event.time = event.time or run.last
    table.insert(run[list], event)
    reach(run, event.time, event.time)
  end
end

record.failure, record.step = keeper("failures"), keeper("step_lines")
record.switch, record.missed = keeper("switches"), keeper("misses")

return record

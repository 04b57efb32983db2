-- How many workers were doing what, on average, in each of many equal slices of a run.
--
-- A worker counts once while its lines overlap, as those of nested tasks and of summaries do.

---@class (private) mw.Occupancy
---@field slices integer
---@field step number the seconds of a slice
---@field peak integer the most workers that were ready at once
---@field size integer the same, without lost workers that came back beside their replacements
---@field ready number[]
---@field working number[] on tasks that succeeded
---@field lost number[] on attempts that came to nothing
---@field gaps number[] between tasks that were summarized
---@field unheard number[] past their last line, in a run with no end

local SLICES, min, max = 4000, math.min, math.max

---A curve is first kept as its differences, so that a long stretch costs no more than a short one.
---@return fun(from: number, to: number, height: number) add
---@return fun(): number[] finish
local function new_curve(origin, step)
  local changes = {}
  for i = 1, SLICES + 2 do changes[i] = 0.0 end
  local function rise(time, height)
    local place = (time - origin) / step
    local whole = place // 1
    local later = height * (place - whole)
    changes[whole + 1] = changes[whole + 1] + height - later
    changes[whole + 2] = changes[whole + 2] + later
  end
  local function add(from, to, height)
    if height <= 0 or to <= from then return end
    rise(from, height)
    rise(to, -height)
  end
  return add, function()
    local heights, height = {}, 0
    for i = 1, SLICES do
      height = height + changes[i]
      heights[i] = height > 1e-9 and height or 0
    end
    return heights
  end
end

---@param lanes mw.Lane[]
---@param counts_returns boolean
---@return integer
local function find_peak(lanes, counts_returns)
  local comings, goings = {}, {}
  for _, lane in ipairs(lanes) do
    for _, stay in ipairs(lane.stays) do
      if stay.state == "ready" and stay.to > stay.from and (counts_returns or not stay.is_return)
      then
        comings[#comings + 1], goings[#goings + 1] = stay.from, stay.to
      end
    end
  end
  table.sort(comings)
  table.sort(goings)
  local peak, gone = min(#lanes, 1), 0
  for come, time in ipairs(comings) do
    while goings[gone + 1] <= time do gone = gone + 1 end
    peak = max(peak, come - gone)
  end
  return peak
end

---Joins a worker's overlapping lines into blocks.
---@param lane mw.Lane
---@param spans mw.Spans
---@param add table<string, fun(from: number, to: number, height: number)>
---@return number time at which the last ends
local function add_blocks(lane, spans, add)
  local from, to, good, bad, is_summary = 0, 0, 0, 0, false
  local function close()
    if to <= from then return end
    local working = good < to - from and good / (to - from) or 1
    local lost = bad > 0 and min(bad / (to - from), 1 - working) or 0
    add.working(from, to, working)
    if lost > 0 then add.lost(from, to, lost) end
    if is_summary then add.gaps(from, to, 1 - working - lost) end
  end
  for _, row in ipairs(lane.spans) do
    local begins, ends, seconds = spans.from[row], spans.to[row], spans.seconds[row]
    local is_many = spans.count[row] > 1
    if begins >= to or ends > to and not (is_many or is_summary) then
      close()
      from, good, bad, is_summary = begins > to and begins or to, 0, 0, false
    end
    if ends > to then to = ends end
    if spans.outcome[row] then bad = bad + seconds else good = good + seconds end
    is_summary = is_summary or is_many
  end
  close()
  return to
end

---@param run mw.LoggedRun
---@return mw.Occupancy
return function(run)
  local step = max(run.last - run.first, 1e-9) / SLICES
  local add, finish = {}, {}
  for _, name in ipairs { "ready", "working", "lost", "gaps", "unheard" } do
    add[name], finish[name] = new_curve(run.first, step)
  end
  for _, lane in ipairs(run.lanes) do
    local heard_until, last = add_blocks(lane, run.spans, add), lane.stays[#lane.stays]
    for _, stay in ipairs(lane.stays) do
      if stay.state == "ready" then add.ready(stay.from, stay.to, 1) end
    end
    if not run.has_ended and last and last.to == run.last then
      add.unheard(max(heard_until, last.from), run.last, 1)
    end
  end
  -- The workers of an inline pool take turns in one process.
  local most = run.start and run.start.transport == "inline" and 1 or math.maxinteger
  local occupancy = {
    slices = SLICES, step = step, peak = min(find_peak(run.lanes, true), most),
    size = min(find_peak(run.lanes, false), most),
  }
  for name, heights in pairs(finish) do occupancy[name] = heights() end
  for slice, ready in ipairs(occupancy.ready) do occupancy.ready[slice] = min(ready, most) end
  return occupancy
end

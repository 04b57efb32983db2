-- The bars of a timeline, as lists of integers. Past a limit, neighbours are joined.
--
--   lane = bar*
--   bar  = start length slack count kind name index outcome attempt
--
-- Times are ticks, and `start` counts from the last bar's. `slack` is the length less the time in
-- tasks. `kind` is a rank, negated if the bar holds other kinds too. `name` and `outcome` are
-- places among the texts, and 0 is none.
local words = require "mw.report.words"

local floor = math.floor

---@class (private) mw.Bar
---@field row integer its first
---@field longest integer the row that gives it a kind
---@field rows integer
---@field to number
---@field limit number time before which a row must end to join it
---@field seconds number
---@field count number
---@field is_mixed? boolean

---Successes join successes and lost attempts their like, for as long as a bar stays within the
---grain. So a long task always has a bar of its own.
---@param lane mw.Lane
---@param spans mw.Spans
---@param grain number seconds
---@return mw.Bar[] bars in order of their starts
local function join(lane, spans, grain)
  local bars, open, from, seconds = {}, {}, spans.from, spans.seconds
  for _, row in ipairs(lane.spans) do
    local is_lost, to = spans.outcome[row] ~= nil, spans.to[row]
    local bar = open[is_lost]
    if bar and to < bar.limit then
      bar.rows, bar.count = bar.rows + 1, bar.count + spans.count[row]
      bar.to, bar.seconds = to > bar.to and to or bar.to, bar.seconds + seconds[row]
      bar.is_mixed = bar.is_mixed or spans.kind[row] ~= spans.kind[bar.row]
        or spans.outcome[row] ~= spans.outcome[bar.row]
      if seconds[row] > seconds[bar.longest] then bar.longest = row end
    else
      bar = {
        row = row, longest = row, rows = 1, to = to, seconds = seconds[row],
        count = spans.count[row] + 0.0, limit = to - from[row] < grain and from[row] + grain or -1,
      }
      open[is_lost], bars[#bars + 1] = bar, bar
    end
  end
  return bars
end

---How many bars `join` would make, without making them.
---@param run mw.LoggedRun
local function count_bars(run, grain)
  local count, from, to, outcome = 0, run.spans.from, run.spans.to, run.spans.outcome
  for _, lane in ipairs(run.lanes) do
    local limits = { [true] = -1, [false] = -1 }
    for _, row in ipairs(lane.spans) do
      local is_lost = outcome[row] ~= nil
      if to[row] >= limits[is_lost] then
        count = count + 1
        limits[is_lost] = to[row] - from[row] < grain and from[row] + grain or -1
      end
    end
  end
  return count
end

---@param run mw.LoggedRun
---@param most number bars
---@return number seconds
local function choose_grain(run, most)
  if run.spans.n <= most then return 0 end
  local length, covered = run.last - run.first + 1e-9, 0
  for row = 1, run.spans.n do covered = covered + run.spans.to[row] - run.spans.from[row] end
  local grain = math.max(1.25 * covered / most, length * 1e-9)
  while grain <= length do
    local excess = count_bars(run, grain) / most
    if excess <= 1 then break end
    grain = grain * math.max(excess, 1.2)
  end
  return grain
end

---@param run mw.LoggedRun
---@param most number bars, though each worker may have two in any case
---@param place fun(text: string): integer
---@return string[] lanes each one's numbers, with commas between
---@return number tick in seconds
---@return number grain
return function(run, most, place)
  local spans, grain, lanes = run.spans, choose_grain(run, most), {}
  local tick = run.last < 100 and 1e-8 or run.last < 1e4 and 1e-6 or 1e-5
  for i, lane in ipairs(run.lanes) do
    local texts, last = {}, 0
    for j, bar in ipairs(join(lane, spans, grain)) do
      local row, is_alone = bar.longest, bar.rows == 1
      local from, to = floor(spans.from[bar.row] / tick + 0.5), floor(bar.to / tick + 0.5)
      local name, outcome = is_alone and spans.name[row], spans.outcome[row]
      texts[j] = ("%d,%d,%.0f,%.0f,%d,%d,%d,%d,%d"):format(from - last, to - from,
        to - from - (bar.seconds / tick + 0.5) // 1, bar.count,
        bar.is_mixed and -spans.kind[row].rank or spans.kind[row].rank,
        name and place(words.short(name, 80)) or 0, is_alone and spans.index[row] or 0,
        outcome and place(words.short(outcome)) or 0, is_alone and spans.attempt[row] or 0)
      last = from
    end
    lanes[i] = table.concat(texts, ",")
  end
  return lanes, tick, grain
end

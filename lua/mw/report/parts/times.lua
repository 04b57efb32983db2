-- The spread of task times: a histogram, a row for each kind of task, and the slowest tasks.
local html = require "mw.report.html"
local spread = require "mw.report.spread"
local words = require "mw.report.words"

local tag, time, CELLS = html.tag, words.time, spread.CELLS_IN_OCTAVE

local MOST_BINS, FEWEST_BINS, MOST_TICKS, MOST_KINDS, MOST_SLOWEST = 48, 16, 7, 20, 10

---Summaries know times only to a power of two, so with many of them a bin is no narrower.
---@param all mw.TaskTimes
---@return integer width in cells
---@return integer first
---@return integer last
local function choose_bins(all)
  local cells = spread.cells(all)
  local least, most = cells[1], cells[#cells]
  local width = all.summarized > all.count / 10 and CELLS or 2
  while most // width - least // width >= MOST_BINS do width = width * 2 end
  local margin = math.max(FEWEST_BINS - (most // width - least // width), 0) // 2
  if width >= CELLS then margin = math.min(margin, 2) end
  return width, least // width - margin, most // width + margin
end

---Round times along a logarithmic axis, as finely as there is room for.
---@param least number seconds
---@param most number
---@return mw.Markup[]
local function ticks(least, most)
  local chosen, marks = {}, {}
  for _, factors in ipairs { { 1 }, { 1, 3 }, { 1, 2, 5 }, { 1, 1.5, 2, 3, 5, 7 },
    { 1, 1.2, 1.4, 1.7, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 9 } } do
    local times = {}
    for _, scale in ipairs { { 1e-9, 10, 60 }, { 60, 1, 3600 }, { 3600, 6, math.huge } } do
      local unit, powers, limit = table.unpack(scale)
      for step = 0, (powers + 1) * #factors - 1 do
        local each = unit * 10 ^ (step // #factors) * factors[step % #factors + 1]
        local is_crowded = each > 0.8 * limit
        if each >= least and each <= most and not is_crowded then times[#times + 1] = each end
      end
    end
    if #times <= MOST_TICKS or #chosen == 0 then chosen = times end
  end
  for i = 1, #chosen, math.max(math.ceil(#chosen / MOST_TICKS), 1) do
    local share = math.log(chosen[i] / least) / math.log(most / least)
    marks[#marks + 1] = tag("span", {
      style = ("left:%.2f%%"):format(100 * share), (time(chosen[i]):gsub(" 00 %a+$", "")),
    })
  end
  return marks
end

---@param kinds mw.TaskKind[]
---@param all mw.TaskTimes
local function histogram(kinds, all)
  local width, first, last = choose_bins(all)
  local counts, totals, tallest, columns = {}, {}, 0, {}
  for bin = first, last do counts[bin], totals[bin] = {}, 0 end
  for _, kind in ipairs(kinds) do
    for cell, count in pairs(kind.times.counts) do
      local bin, colour = cell // width, html.colour(kind)
      counts[bin][colour], totals[bin] = (counts[bin][colour] or 0) + count, totals[bin] + count
      tallest = math.max(tallest, totals[bin])
    end
  end
  local function edge(bin) return 2 ^ (bin * width / CELLS) end
  for bin = first, last do
    local blocks = { title = ("%s from %s to %s"):format(words.some(totals[bin], "task"),
      time(edge(bin)), time(edge(bin + 1))) }
    for colour = 1, html.COLOURS do
      local count = counts[bin][colour]
      blocks[colour] = count ~= nil and tag("i", {
        class = "k" .. colour, style = ("height:%.2f%%"):format(100 * count / tallest),
      })
    end
    columns[#columns + 1] = tag("div", blocks)
  end
  return tag("div", {
    class = "histogram", role = "img", ["aria-label"] = "Tasks by their times",
    ["data-top"] = words.some(tallest, "task"), columns, ticks(edge(first), edge(last + 1)),
  })
end

---@param kinds mw.TaskKind[]
---@param all mw.TaskTimes
local function kinds_table(kinds, all)
  local rows = {}
  for i = 1, math.min(#kinds, MOST_KINDS) do
    local kind, times = kinds[i], kinds[i].times
    local function figure(seconds) return times.count > 0 and time(seconds) or "" end
    rows[i] = {
      { html.swatch("k" .. html.colour(kind)), words.short(kind.title),
        kind.at ~= kind.title and tag("small", { " ", words.short(kind.at or "") }) },
      words.count(times.count), figure(spread.quantile(times, 0.5)),
      figure(spread.quantile(times, 0.95)), figure(times.longest), figure(times.seconds),
      words.percent(times.seconds, all.seconds), kind.lost > 0 and words.count(kind.lost) or "",
      kind.lost > 0 and time(kind.lost_seconds) or "",
    }
  end
  return {
    html.table({
      "Tasks", ">Done", ">Median", ">95%", ">Longest", ">Together", ">Share", ">Lost attempts",
      ">Lost time",
    }, rows),
    #kinds > #rows and html.aside("The kinds that took less time are left out."),
  }
end

---@param run mw.LoggedRun
---@param at_least number seconds
local function slowest_table(run, at_least)
  local spans, found, rows = run.spans, {}, {}
  for _, lane in ipairs(run.lanes) do
    for _, row in ipairs(lane.spans) do
      local seconds = spans.seconds[row]
      if seconds > at_least and spans.count[row] == 1 and not spans.outcome[row] then
        local i = #found + 1
        while i > 1 and found[i - 1].seconds < seconds do i = i - 1 end
        table.insert(found, i, { row = row, lane = lane, seconds = seconds })
        found[MOST_SLOWEST + 1] = nil
        if found[MOST_SLOWEST] then at_least = found[MOST_SLOWEST].seconds end
      end
    end
  end
  for i, each in ipairs(found) do
    local from, to = spans.from[each.row], spans.to[each.row]
    rows[i] = {
      html.jump(words.span(spans, each.row), from, to, each.lane.id), time(each.seconds),
      time(from), each.lane.id, words.short(each.lane.host or ""),
    }
  end
  return #rows > 1 and {
    tag("h3", { "The slowest tasks" }),
    html.table({ "Task", ">Took", ">Began at", ">Worker", "Host" }, rows),
  }
end

---@param subject mw.Subject
---@return mw.Markup|false
return function(subject)
  local run, all = subject.run, spread.of_all(subject.run.kinds)
  if all.count == 0 then return false end
  local text = all.count == 1 and ("The one task took %s."):format(time(all.seconds))
    or ("Half of the %s took %s or less, and 95%% took %s or less. The longest took %s."):format(
      words.some(all.count, "task"), time(spread.quantile(all, 0.5)),
      time(spread.quantile(all, 0.95)), time(all.longest))
  return html.section("Task times", {
    tag("p", { text }), all.count > 1 and histogram(run.kinds, all),
    all.summarized > 0 and html.aside(("The log summarizes %s of the tasks, so their times are"
      .. " known only within a factor of two."):format(words.percent(all.summarized, all.count))),
    all.count > run.tally.done and html.aside(run.steps[1] and "Each job of a step counts as a task"
      .. " here." or "Each member of a team counts as a task here."),
    kinds_table(run.kinds, all), slowest_table(run, all.longest / 20),
  })
end

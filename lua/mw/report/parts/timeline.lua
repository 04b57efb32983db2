-- The timeline and the charts that share its axis: their frames, and the data that scripts draw.
local bars_of = require "mw.report.bars"
local html = require "mw.report.html"
local json = require "mw.json"
local words = require "mw.report.words"

local tag = html.tag

local MOST_BARS, MOST_SAMPLES, MOST_SWITCHES = 150000, 20000, 5000

local BUTTONS = {
  { "in", "+", "Zoom in (+)" }, { "out", "−", "Zoom out (-)" },
  { "earlier", "←", "Earlier (left arrow)" }, { "later", "→", "Later (right arrow)" },
  { "fewer", "Fewer workers", "Show fewer workers, larger (])" },
  { "more", "More workers", "Show more workers ([)" },
  { "reset", "Show all", "The whole run (0)" },
}

---@param list table[]
---@param most number
---@param convert fun(item: table): table
local function thinned(list, most, convert)
  local kept, stride = {}, math.ceil(#list / most)
  for i, item in ipairs(list) do
    if (#list - i) % stride == 0 then kept[#kept + 1] = convert(item) end
  end
  return json.list(kept)
end

---@param lane mw.Lane
---@param place fun(text: string?): integer
local function describe_lane(lane, place)
  local stays, marks = {}, {}
  for i, stay in ipairs(lane.stays) do
    stays[i] = { stay.from, stay.to, stay.state == "ready" and 1 or 0 }
  end
  for _, change in ipairs(lane.changes) do
    if change.state ~= "ready" and change.state ~= "left" then
      marks[#marks + 1] = {
        change.time, place(words.short(change.state)),
        place(change.reason and words.short(change.reason, 300)),
      }
    end
  end
  return {
    lane.id, place(lane.host and words.short(lane.host)),
    place(lane.site and words.short(lane.site)), json.list(stays), json.list(marks),
  }
end

---No "<" is left in it, so nothing can end its element or begin a comment.
---@param subject mw.Subject
---@return mw.Markup
---@return number grain
local function data_of(subject)
  local run, texts, places, lanes, kinds = subject.run, { "" }, {}, {}, {}
  local function place(text)
    if not text then return 0 end
    if not places[text] then places[text], texts[#texts + 1] = #texts, text end
    return places[text]
  end
  local bars, tick, grain = bars_of(run, MOST_BARS * subject.share, place)
  for i, lane in ipairs(run.lanes) do lanes[i] = describe_lane(lane, place) end
  for i, kind in ipairs(run.kinds) do
    kinds[i] = { words.short(kind.title), html.colour(kind), words.short(kind.at or "") }
  end
  local last = run.samples[#run.samples]
  local rest = json.encode {
    first = run.first, last = run.last, tick = tick, texts = texts, lanes = json.list(lanes),
    kinds = json.list(kinds), isCut = not run.has_ended and last ~= nil and last.busy > 0,
    samples = thinned(run.samples, MOST_SAMPLES * subject.share, function(sample)
      return { sample.time, sample.queued, sample.blocked }
    end),
    switches = thinned(run.switches, MOST_SWITCHES * subject.share, function(switch)
      return { switch.time, words.short(switch.to), words.short(switch.from or "") }
    end),
  }
  local text = ('{"bars": [%s], %s'):format(bars[1] and "[" .. table.concat(bars, "],[") .. "]"
    or "", rest:sub(2))
  return html.raw((text:gsub("<", "\\u003c"))), grain
end

local function key(class, text) return tag("span", { html.swatch(class), text }) end

---@param run mw.LoggedRun
local function legend(run)
  local keys, states = { class = "legend" }, {}
  for rank = 1, math.min(#run.kinds, html.COLOURS) do
    local is_rest = rank == html.COLOURS and #run.kinds > rank
    if is_rest or run.kinds[rank].times.count > 0 then
      keys[#keys + 1] = key("k" .. rank,
        is_rest and "others" or words.short(run.kinds[rank].title, 40))
    end
  end
  for _, lane in ipairs(run.lanes) do
    for _, change in ipairs(lane.changes) do states[change.state] = true end
  end
  keys[#keys + 1] = {
    next(run.spans.outcome) ~= nil and key("lost", "lost attempt"), key("idle", "idle"),
    (states.lost or states.suspended or false) and key("silent", "silent"),
    not run.has_ended and key("unreported", "not yet reported"),
    (states.died or states.lost or false) and key("cross", "worker lost"),
    (states.restarted or false) and key("ring", "restarted"),
    run.switches[1] ~= nil and key("switch", "pattern switch"),
  }
  return tag("div", keys)
end

local function plot(name, label)
  return tag("canvas", { ["data-plot"] = name, role = "img", ["aria-label"] = label })
end

local function chart(name, title, ...)
  return {
    tag("div", { class = "legend", tag("h3", { title }), ... }), plot(name, title),
  }
end

---@param subject mw.Subject
---@return mw.Markup|false
return function(subject)
  local run = subject.run
  if run.last <= run.first or #run.lanes == 0 and run.totals.submitted == 0 then return false end
  local data, grain = data_of(subject)
  local buttons = { class = "tools" }
  for i, each in ipairs(BUTTONS) do
    buttons[i] = tag("button", {
      ["data-act"] = each[1], title = each[3], ["aria-label"] = each[3], each[2],
    })
  end
  buttons[#buttons + 1] = tag("output", {})
  local has_blocked = false
  for _, sample in ipairs(run.samples) do has_blocked = has_blocked or sample.blocked > 0 end
  return html.section("Timeline", {
    tag("div", {
      class = "plots", tabindex = 0, tag("div", buttons), legend(run),
      plot("lanes", "What each worker did, over time"),
      chart("pool", "Pool size", key("idle", "ready workers"), key("working", "busy")),
      chart("throughput", "Throughput", key("rate", "tasks done a second")),
      chart("queue", "Waiting tasks", key("workers", "for a worker"),
        has_blocked and key("blocked", "for other tasks")),
      tag("script", { type = "application/json", data }),
    }),
    tag("noscript", { html.aside("The charts need JavaScript.") }),
    html.aside("Scroll or drag over a chart to zoom, and Shift-drag to move. A pale bar holds many"
      .. " tasks with gaps between them." .. (grain == 0 and "" or (" To keep this page small,"
      .. " tasks within %s share a bar; mw report --trace keeps each."):format(words.time(grain)))),
  })
end

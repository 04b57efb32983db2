-- The workflow's graph, and the steps of its critical path.
local html = require "mw.report.html"
local layout = require "mw.report.layout"
local words = require "mw.report.words"

local tag, time = html.tag, words.time

local WIDTH, HEIGHT, COLUMN, ROW, MARGIN = 128, 36, 172, 46, 14
local LONGEST_TITLE, MOST_EDGES, MOST_LISTED = 17, 4000, 15
local STATES = { "done", "reused", "failed", "skipped", "cancelled" }

local is_known = {}
for _, state in ipairs(STATES) do is_known[state] = true end

---Both ends are kept, since names often differ only in their last characters.
local function abridged(title)
  local length = utf8.len(title)
  if not length then return words.short(title, LONGEST_TITLE) end
  if length <= LONGEST_TITLE then return title end
  return title:sub(1, utf8.offset(title, 10) - 1) .. "…" .. title:sub(utf8.offset(title, -7))
end

---@param box mw.Box
---@return string line below its title
---@return string tooltip
local function captions(box)
  local steps, seconds, names = box.steps, 0, {}
  for i, step in ipairs(steps) do
    seconds, names[i] = seconds + step.seconds, i <= 5 and words.short(step.name, 200) or nil
  end
  local state, first = words.short(box.state, 12), steps[1]
  if #steps > 1 then
    local each = box.state == "done" and " × " .. time(seconds / #steps) or " " .. state
    return words.count(#steps) .. each, ("%s, %s, %s together:\n%s%s"):format(
      words.some(#steps, "step"), state, time(seconds), table.concat(names, "\n"),
      #steps > #names and "\n…" or "")
  end
  local line = box.state == "done" and time(seconds)
    or seconds > 0 and ("%s, %s"):format(state, time(seconds)) or state
  return line, ("%s\n%s%s%s"):format(names[1], line,
    #first.turns > 1 and ("\nIt ran %d times, which are added up."):format(#first.turns) or "",
    first.message and "\n" .. words.short(first.message, 300) or "")
end

---@param box mw.Box
local function draw_box(box, x, y)
  local line, tooltip = captions(box)
  local function rectangle(offset)
    return tag("rect", { x = offset, y = offset - HEIGHT / 2, width = WIDTH, height = HEIGHT,
      rx = 5 })
  end
  return tag("g", {
    class = ("step %s%s"):format(is_known[box.state] and box.state or "cancelled",
      box.is_critical and " critical" or ""),
    transform = ("translate(%g %g)"):format(x, y),
    tag("title", { tooltip }), #box.steps > 1 and rectangle(3), rectangle(0),
    tag("text", { x = 8, y = -3, abridged(box.title) }),
    tag("text", { x = 8, y = 12, class = "below", line }),
  })
end

---An edge that passes other columns runs between their rows, and not through the boxes' middles.
local function curve(x1, y1, x2, y2)
  local gap = COLUMN - WIDTH
  local function bend(from_x, from_y, to_y)
    return ("C%g %g %g %g %g %g"):format(from_x + gap / 2, from_y, from_x + gap / 2, to_y,
      from_x + gap, to_y)
  end
  local start = ("M%g %g"):format(x1, y1)
  if x2 - x1 <= gap then return start .. bend(x1, y1, y2) end
  local level = y1 + (y2 < y1 and -ROW or ROW) / 2
  return ("%s%sH%g%s"):format(start, bend(x1, y1, level), x2 - gap, bend(x2 - gap, level, y2))
end

---@param columns mw.Box[][]
local function draw(columns)
  local tallest, boxes, plain, critical = 0, {}, {}, {}
  for _, column in ipairs(columns) do tallest = math.max(tallest, #column) end
  local width = (#columns - 1) * COLUMN + WIDTH + 2 * MARGIN
  local height = (tallest - 1) * ROW + HEIGHT + 2 * MARGIN
  -- All columns keep to one grid of rows.
  local function place(box)
    return MARGIN + (box.column - 1) * COLUMN,
      MARGIN + HEIGHT / 2 + math.floor(box.row + (tallest - 1) / 2) * ROW
  end
  for _, column in ipairs(columns) do
    for _, box in ipairs(column) do
      local x, y = place(box)
      boxes[#boxes + 1] = draw_box(box, x, y)
      for parent, is_critical in pairs(box.parents) do
        local parent_x, parent_y = place(parent)
        table.insert(is_critical and critical or plain, curve(parent_x + WIDTH, parent_y, x, y))
      end
    end
  end
  table.sort(plain)
  table.sort(critical)
  return tag("svg", {
    viewBox = ("0 0 %d %d"):format(width, height), role = "img", ["aria-label"] = "The workflow",
    style = ("max-width:%dpx;min-width:%dpx"):format(width, width * 4 // 5),
    tag("path", { class = "edges", d = table.concat(plain, "", 1, math.min(#plain, MOST_EDGES)) }),
    tag("path", { class = "edges critical", d = table.concat(critical) }), boxes,
  }), #plain - MOST_EDGES
end

---@param flow mw.LoggedFlow
local function path_table(flow)
  local place, listed, rows = {}, {}, {}
  for i, step in ipairs(flow.path) do place[step], listed[i] = i, step end
  table.sort(listed, function(a, b)
    if a.seconds ~= b.seconds then return a.seconds > b.seconds end
    return place[a] < place[b]
  end)
  listed = table.move(listed, 1, math.min(#listed, MOST_LISTED), 1, {})
  table.sort(listed, function(a, b) return place[a] < place[b] end)
  for i, step in ipairs(listed) do
    local name = words.short(step.name)
    rows[i] = {
      words.count(place[step]), step.from and html.jump(name, step.from, step.to) or name,
      words.short(step.state), time(step.before), time(step.seconds), time(step.after),
      words.percent(step.seconds, flow.seconds),
    }
  end
  return {
    tag("h3", {
      #listed < #flow.path and ("The %d longest steps of the critical path"):format(#listed)
        or "The critical path",
    }),
    html.table({ ">", "Step", "State", ">Before", ">Ran", ">After", ">Of the path" }, rows),
  }
end

---@param subject mw.Subject
local function sentence(subject)
  local flow, before, after = subject.flow --[[@as mw.LoggedFlow]], 0, 0
  local text = (subject.run.has_ended and "The workflow has %s." or "Only the %s that ended can be"
    .. " shown."):format(words.some(#flow.steps, "step"))
  if not flow.path[1] then return text .. " None had to run, so there is no critical path." end
  for _, step in ipairs(flow.path) do before, after = before + step.before, after + step.after end
  return ("%s The critical path, the chain that ran longest, has %s and takes %s: %s of the run."
    .. " No number of workers can beat that. Along it, steps also spent %s before they reached a"
    .. " worker, and %s between or after their jobs, as in scripts on the master."):format(text,
    words.some(#flow.path, "step"), time(flow.seconds),
    words.percent(flow.seconds, subject.account.seconds), time(before), time(after))
end

---@param subject mw.Subject
---@return mw.Markup|false
return function(subject)
  local flow = subject.flow
  if not flow then return false end
  local columns, levels = layout(flow)
  local picture, edges_left_out = draw(columns)
  local counts, keys = {}, { class = "legend" }
  for _, step in ipairs(flow.steps) do counts[step.state] = (counts[step.state] or 0) + 1 end
  for i, state in ipairs(STATES) do
    keys[i] = counts[state] ~= nil
      and tag("span", { html.swatch("step " .. state), words.count(counts[state]), " ", state })
  end
  keys[#keys + 1] = tag("span", { html.swatch("step critical"), "critical path" })
  return html.section("Workflow", {
    tag("p", { sentence(subject) }), tag("div", keys),
    tag("div", { class = "scroll graph", tabindex = 0, picture }),
    levels > 1 and html.aside(("Each column holds %s levels of the graph.")
      :format(words.count(levels))),
    edges_left_out > 0 and html.aside(words.some(edges_left_out, "edge") .. " are not drawn."),
    flow.path[1] ~= nil and path_table(flow),
  })
end

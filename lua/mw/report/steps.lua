-- A workflow's steps, each with the spans that bear its name.

---One of a step's lines.
---@class (private) mw.Turn
---@field state string
---@field from? number when it was submitted
---@field to number
---@field rows integer[] its spans, by their starts

---@class (private) mw.LoggedStep
---@field name string
---@field state string that of its last line
---@field message? string
---@field turns mw.Turn[]
---@field rows integer[] all its spans, by their starts
---@field revived_until? number the end of its last span that belongs to no line
---@field parents mw.LoggedStep[]

---@param events table[]
---@return mw.LoggedStep[]
---@return table<string, mw.LoggedStep>
local function gather(events)
  local steps, by_name, last_event = {}, {}, {}
  for _, event in ipairs(events) do
    local step = by_name[event.name]
    if not step then
      step = { name = event.name, turns = {}, rows = {}, parents = {} }
      by_name[event.name], steps[#steps + 1] = step, step
    end
    step.state, step.message, last_event[step] = event.state, event.message, event
    step.turns[#step.turns + 1] = {
      state = event.state, from = event.from and math.min(event.from, event.time), to = event.time,
      rows = {},
    }
  end
  for _, step in ipairs(steps) do
    for _, name in ipairs(last_event[step].parents or {}) do
      step.parents[#step.parents + 1] = by_name[name]
    end
  end
  return steps, by_name
end

---A step that runs again for a transient file gets no new line.
---@param step mw.LoggedStep
---@param spans mw.Spans
local function share_rows(step, spans)
  local from, i = spans.from, 1
  table.sort(step.rows, function(a, b) return from[a] < from[b] or from[a] == from[b] and a < b end)
  for _, row in ipairs(step.rows) do
    local middle = (from[row] + spans.to[row]) / 2
    while step.turns[i] and step.turns[i].to < middle do i = i + 1 end
    local turn = step.turns[i]
    if turn and (turn.from or turn.state == "failed" and 0 or math.huge) <= middle then
      turn.rows[#turn.rows + 1] = row
    else
      step.revived_until = spans.to[row]
    end
  end
end

---@param run mw.LoggedRun
---@return mw.LoggedStep[]
return function(run)
  local steps, by_name = gather(run.step_lines)
  for row = 1, steps[1] and run.spans.n or 0 do
    local step = by_name[run.spans.name[row]]
    if step then step.rows[#step.rows + 1] = row end
  end
  for _, step in ipairs(steps) do share_rows(step, run.spans) end
  return steps
end

-- The graph of a run's workflow, and its critical path: the chain of steps that ran longest.

---@class (private) mw.LoggedStep
---@field name string
---@field state string
---@field message? string
---@field from? number when it was submitted
---@field to number
---@field runs integer how many lines it has; the last one counts
---@field seconds number on workers, in all attempts
---@field row? integer its last span
---@field parents mw.LoggedStep[]
---@field depth integer from 1
---@field chain number seconds of the longest chain that ends with it
---@field via? mw.LoggedStep its parent in that chain
---@field is_critical? boolean

---@class (private) mw.LoggedFlow
---@field steps mw.LoggedStep[] each after its parents
---@field path mw.LoggedStep[]
---@field seconds number of the path
---@field first_start number
---@field last_start number until when some step waited for a parent

---@return mw.LoggedStep[]
---@return table<string, mw.LoggedStep>
local function gather(events)
  local steps, by_name, last_event = {}, {}, {}
  for _, event in ipairs(events) do
    local step = by_name[event.name]
    if not step then
      step = { name = event.name, runs = 0, seconds = 0, parents = {}, depth = 1, chain = 0 }
      by_name[event.name], steps[#steps + 1] = step, step
    end
    step.state, step.message, step.to = event.state, event.message, event.time
    step.from = event.from and math.min(event.from, event.time)
    step.runs, last_event[step] = step.runs + 1, event
  end
  for _, step in ipairs(steps) do
    for _, name in ipairs(last_event[step].parents or {}) do
      step.parents[#step.parents + 1] = by_name[name]
    end
  end
  return steps, by_name
end

---A step that was no task, such as a graph of its own, counts from its start to its end.
---@param spans mw.Spans
local function measure(steps, by_name, spans)
  for row = 1, spans.n do
    local step = by_name[spans.name[row]]
    if step and step.from and spans.to[row] >= step.from and spans.from[row] <= step.to then
      step.seconds, step.row = step.seconds + spans.seconds[row], row
    end
  end
  for _, step in ipairs(steps) do
    if step.from and not step.row and step.state ~= "cancelled" then
      step.seconds = step.to - step.from
    end
  end
end

---Depth first and without recursion. An edge that closes a cycle, as damage may leave, is dropped.
---@return mw.LoggedStep[]
local function parents_first(steps)
  local ordered, looked_at, is_placed = {}, {}, {}
  for _, root in ipairs(steps) do
    local stack = is_placed[root] and {} or { root } ---@type mw.LoggedStep[]
    while stack[1] do
      local step = stack[#stack]
      local i = (looked_at[step] or 0) + 1
      local parent = step.parents[i]
      looked_at[step] = i
      if not parent then
        ordered[#ordered + 1], is_placed[step] = table.remove(stack), true
      elseif not looked_at[parent] then
        stack[#stack + 1] = parent
      elseif not is_placed[parent] then
        table.remove(step.parents, i)
        looked_at[step] = i - 1
      end
    end
  end
  return ordered
end

---@param last mw.LoggedStep
---@return mw.LoggedStep[]
local function path_to(last)
  local backward, path = { last }, {}
  while backward[#backward].via do backward[#backward + 1] = backward[#backward].via end
  for i = #backward, 1, -1 do
    backward[i].is_critical, path[#path + 1] = true, backward[i]
  end
  return path
end

---@param run mw.LoggedRun
---@return mw.LoggedFlow?
return function(run)
  if #run.steps == 0 then return nil end
  local steps, by_name = gather(run.steps)
  measure(steps, by_name, run.spans)
  steps = parents_first(steps)
  local last, first_start, last_start = steps[1], math.huge, 0
  for _, step in ipairs(steps) do
    for _, parent in ipairs(step.parents) do
      step.depth = math.max(step.depth, parent.depth + 1)
      if not step.via or parent.chain > step.via.chain then step.via = parent end
    end
    step.chain = step.seconds + (step.via and step.via.chain or 0)
    if step.chain > last.chain then last = step end
    first_start = math.min(first_start, step.from or step.to)
    local waited_until = step.from or step.state == "cancelled" and step.to
    if step.via and waited_until then last_start = math.max(last_start, waited_until) end
  end
  return {
    steps = steps, path = last.chain > 0 and path_to(last) or {}, seconds = last.chain,
    first_start = first_start, last_start = run.has_ended and last_start or run.last,
  }
end

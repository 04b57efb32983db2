-- The graph of a run's workflow, and its critical path: the chain of steps that ran longest.
local join_subgraphs = require "mw.report.subgraphs"

---@class (private) mw.LoggedStep
---@field from? number when it was first submitted, or first ran
---@field to number
---@field released? number when it last ceased to wait for its parents
---@field seconds number in which any of its spans ran
---@field before number seconds from its submissions to their first spans
---@field after number the other seconds of its turns, between and after their spans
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

local known = setmetatable({}, { __mode = "k" }) ---@type table<mw.LoggedRun, mw.LoggedFlow>

---@param rows integer[] by their starts
---@param spans mw.Spans
---@return number seconds in which any of them ran
local function covered(rows, spans)
  local seconds, reached = 0, 0
  for _, row in ipairs(rows) do
    local to = spans.to[row]
    local is_overlap = spans.from[row] < reached
    seconds = seconds + math.min(spans.seconds[row], is_overlap and math.max(to - reached, 0)
      or math.huge)
    reached = math.max(reached, to)
  end
  return seconds
end

---A step that has been submitted may yet wait for a parent to make a transient file again.
---@param step mw.LoggedStep
---@param from number
---@param began number
---@return number time
local function release_of(step, from, began)
  for _, parent in ipairs(step.parents) do
    local revived = parent.revived_until
    if revived and revived > from and revived <= began then from = revived end
  end
  return from
end

---A turn with no span, as of a job on the master, counts from its start to its end. One that ran a
---graph counts for nothing, since that graph's steps do.
---@param step mw.LoggedStep
---@param spans mw.Spans
---@param is_graph boolean
local function measure(step, spans, is_graph)
  step.seconds, step.before, step.after = covered(step.rows, spans), 0, 0
  step.from, step.released = step.turns[1].from or spans.from[step.rows[1]], nil
  step.to = math.max(step.turns[#step.turns].to, step.revived_until or 0)
  for _, turn in ipairs(step.turns) do
    if turn.from then
      local began = spans.from[turn.rows[1]]
      local from = release_of(step, turn.from, began or turn.to)
      step.from, step.released = step.from or turn.from, from
      if began then
        step.before = step.before + math.max(began - from, 0)
        step.after = step.after + math.max(turn.to - began - covered(turn.rows, spans), 0)
      elseif not is_graph and turn.state ~= "cancelled" then
        step.seconds = step.seconds + turn.to - from
      end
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
  -- The page and the trace both ask, and the steps can be joined only once.
  if known[run] then return known[run] end
  local inner = join_subgraphs(run.steps)
  for _, step in ipairs(run.steps) do
    measure(step, run.spans, inner[step] ~= nil)
    step.depth, step.chain = 1, 0
  end
  local steps = parents_first(run.steps)
  local last, first_start, last_start = steps[1], math.huge, 0
  for _, step in ipairs(steps) do
    for _, parent in ipairs(step.parents) do
      step.depth = math.max(step.depth, parent.depth + 1)
      if not step.via or parent.chain > step.via.chain then step.via = parent end
    end
    step.chain = step.seconds + (step.via and step.via.chain or 0)
    if step.chain > last.chain then last = step end
    first_start = math.min(first_start, step.from or step.to)
    local waited_until = step.released or step.state == "cancelled" and step.to
    if step.via and waited_until then last_start = math.max(last_start, waited_until) end
  end
  known[run] = {
    steps = steps, path = last.chain > 0 and path_to(last) or {}, seconds = last.chain,
    first_start = first_start, last_start = run.has_ended and last_start or run.last,
  }
  return known[run]
end

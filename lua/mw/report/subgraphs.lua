-- Joins the steps of inner graphs to their workflow. The step S that ran a graph has no span, and
-- that graph's steps are named S+A and so on.

---A "+" may also be part of any name, so the step must have ended while the other ran.
---@param step mw.LoggedStep
---@param hosts table<string, mw.LoggedStep> the steps that could have run a graph
---@param lengths table<integer, true> of their names
---@return mw.LoggedStep? outer the innermost
local function outer_of(step, hosts, lengths)
  local found, ended = nil, step.turns[#step.turns].to
  for plus in step.name:gmatch("()%+") do
    local host = lengths[plus - 1] and hosts[step.name:sub(1, plus - 1)]
    if host and ended >= (host.turns[1].from or 0) and ended <= host.turns[#host.turns].to then
      found = host
    end
  end
  return found
end

---The inner roots take the outer step's parents, and the inner leaves become its parents.
---@param outer mw.LoggedStep
---@param inner mw.LoggedStep[]
local function connect(outer, inner)
  local has_child, leaves = {}, {}
  for _, step in ipairs(inner) do
    for _, parent in ipairs(step.parents) do has_child[parent] = true end
    if not step.parents[1] then table.move(outer.parents, 1, #outer.parents, 1, step.parents) end
  end
  for _, step in ipairs(inner) do
    if not has_child[step] then leaves[#leaves + 1] = step end
  end
  outer.parents = leaves
end

---@param steps mw.LoggedStep[]
---@return table<mw.LoggedStep, mw.LoggedStep[]> inner steps, for each that ran a graph
return function(steps)
  local hosts, lengths, outers, inner = {}, {}, {}, {}
  for _, step in ipairs(steps) do
    if not step.rows[1] then hosts[step.name], lengths[#step.name] = step, true end
  end
  for _, step in ipairs(steps) do
    local outer = outer_of(step, hosts, lengths)
    if outer then
      if not inner[outer] then inner[outer], outers[#outers + 1] = {}, outer end
      table.insert(inner[outer], step)
    end
  end
  table.sort(outers, function(a, b) return #a.name < #b.name end)
  for _, outer in ipairs(outers) do connect(outer, inner[outer]) end
  return inner
end

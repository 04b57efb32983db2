-- How far a workflow has come, and why the steps wait that its pool has not been given yet.
local progress = require "mw.progress"

local outlook = {}

-- Further steps are counted without their names.
local MOST_NAMED, MOST_PARENTS = 1000, 3

---@param top mw.GraphRun
---@param name string
---@return mw.Reading
local function read(top, name)
  local seen = { kind = "workflow", name = name, total = #top.graph.steps }
  local done, failed, reused = 0, 0, 0
  for _, node in pairs(top.nodes) do
    if node.state == "done" then
      done, reused = done + 1, node.reused and reused + 1 or reused
    elseif node.state == "failed" then
      failed = failed + 1
    end
  end
  seen.done, seen.failed, seen.reused = done, failed, reused
  return seen
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@return string
local function name_parents(run, node)
  local names = {}
  for _, parent in ipairs(node.step.parents) do
    local state = run.nodes[parent].state
    if state == "failed" then
      return ("it cannot run, since task '%s' has failed"):format(parent.name)
    end
    names[#names + 1] =
      state ~= "done" and #names < MOST_PARENTS and "'" .. parent.name .. "'" or nil
  end
  return ("it waits for task%s %s%s"):format(#names == 1 and "" or "s", table.concat(names, ", "),
    node.missing > #names and (" and %d more"):format(node.missing - #names) or "")
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@param is_named boolean
---@return string reason
---@return string detail
local function explain(run, node, is_named)
  if node.missing > 0 then
    return "dependency", is_named and name_parents(run, node) or "it waits for other tasks"
  end
  local limit = run.graph.limits[node.queue]
  if limit then return "throttle", ("its category may run only %d at once"):format(limit) end
  if run.to_monitor[1] then return "paused", "it waits for a monitor's verdict" end
  return "busy", "all workers are busy"
end

---@param session mw.Session
---@return mw.Waiting[]
local function list_waiting(session)
  local list, unnamed = {}, {}
  for run in pairs(session.runs) do
    for _, step in ipairs(run.is_halted and {} or run.graph.order) do
      local node, is_named = run.nodes[step], #list < MOST_NAMED
      if node.state == "waiting" or node.state == "ready" then
        local reason, detail = explain(run, node, is_named)
        local entry = unnamed[detail] or { count = 0, reason = reason, detail = detail }
        if entry.count == 0 then list[#list + 1] = entry end
        entry.count = entry.count + 1
        if is_named then
          entry.name, entry.at = run.scope .. step.name, step.where
        else
          unnamed[detail] = entry
        end
      end
    end
  end
  return list
end

---@param session mw.Session
---@param top mw.GraphRun
---@param name string
---@return mw.Meter
function outlook.begin(session, top, name)
  local meter = progress.begin(session.executor.pool, session.task_options.progress, function()
    return read(top, name)
  end)
  function meter.waiting() return list_waiting(session) end
  return meter
end

return outlook

-- A workflow's steps in its pool's log.
local json = require "mw.json"

local story = {}

---@param run mw.GraphRun
---@param node mw.FlowNode
function story.begin(run, node)
  local log = run.session.executor.pool._log
  node.began = log and log:time()
end

---@param run mw.GraphRun
---@param node mw.FlowNode
---@param state "done"|"reused"|"failed"|"skipped"|"cancelled"
function story.tell(run, node, state)
  local log, parents = run.session.executor.pool._log, {}
  if not log then return end
  for i, parent in ipairs(node.step.parents) do parents[i] = run.scope .. parent.name end
  log:write("step", {
    name = run.scope .. node.step.name, parents = json.list(parents), state = state,
    from = node.began, message = node.failure and node.failure.message,
  })
  node.began = nil
end

return story

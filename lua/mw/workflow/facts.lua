-- What a run knows of its steps' times, files and places, for dividing them among sites.
local core = require "mw.core"
local graph = require "mw.workflow.graph"

local facts = {}

local IS_OVER = { done = true, failed = true, cancelled = true }

---How the step last succeeded, in this run or an earlier one.
---@param run mw.GraphRun
---@param step mw.FlowStep
---@return mw.StepRecord?
local function record_of(run, step)
  return run.nodes[step].record or run.session.records:get(run.scope .. step.name)
end

---@param run mw.GraphRun
---@param step mw.FlowStep
---@return number?
local function cost_of(run, step)
  local stated = step.cost or run.session.task_options.cost
  local forecast = run.forecasts and run.forecasts[step]
  if stated then return stated end
  if forecast then return forecast.seconds end
  local record = record_of(run, step)
  return record and record.result and record.result.seconds
end

---A folder of the master's would have to be walked, and counts as unknown.
---@param run mw.GraphRun
---@param file string
---@param writer? mw.FlowStep
---@return number?
local function bytes_of(run, file, writer)
  if not writer then
    local kind, size = core.files.look(file)
    return kind and kind ~= "d" and size or nil
  end
  local record, forecast = record_of(run, writer), run.forecasts and run.forecasts[writer]
  local mark = record and record.outputs[file]
  if type(mark) == "table" then return mark.size end
  return forecast and forecast.output and forecast.output / #graph.writes(writer)
end

---@param run mw.GraphRun
---@param needs_of fun(job: mw.Job?): mw.Needs
---@return mw.RunFacts
function facts.of(run, needs_of)
  return {
    cost = function(step) return cost_of(run, step) end,
    bytes = function(file, writer) return bytes_of(run, file, writer) end,
    needs = function(step) return needs_of(step.job) end,
    on_change = function() run:requeue() end,
    ran_at = function(step)
      local node = run.nodes[step]
      if not IS_OVER[node.state] then return step.is_done or nil end
      return node.state == "done" and not node.reused and node.result and node.result.site or true
    end,
  }
end

return facts

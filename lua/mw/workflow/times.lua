-- What a history expects of a workflow's steps.
local jobs = require "mw.history.jobs"
local path = require "mw.path"

local times = {}

---@class (private) mw.StepForecast
---@field seconds number
---@field input number bytes
---@field output number

---A step's name holds within its workflow, which is known by its file or else by the script that
---builds it. A mere number says less than the command, since an added step moves the numbers.
---@param graph mw.Graph
---@param step mw.FlowStep
---@param job? mw.Job
---@return string identity
function times.identify(graph, step, job)
  if step.job and step.name == tostring(step.index) then return jobs.identify(job) end
  local script = type(arg) == "table" and type(arg[0]) == "string" and arg[0] or ""
  return jobs.identify(job, { graph.folder, path.base(graph.file or script), step.name })
end

---Ranks the graph by recorded times. A step with neither a cost nor a record counts as their mean.
---@param graph mw.Graph sealed
---@param history mw.History
---@return table<mw.FlowStep, mw.StepForecast> forecasts of the steps that have a record
---@return number? mean seconds, unless there are none
function times.apply(graph, history)
  local forecasts, sum, count = {}, 0, 0
  for _, step in ipairs(graph.steps) do
    local seconds, input, output = history:forecast(times.identify(graph, step, step.job))
    if seconds then
      forecasts[step] = { seconds = seconds, input = input, output = output }
      sum, count = sum + seconds, count + 1
    end
  end
  if count == 0 then return forecasts, nil end
  graph:rank(function(step) return forecasts[step] and forecasts[step].seconds or sum / count end)
  return forecasts, sum / count
end

return times

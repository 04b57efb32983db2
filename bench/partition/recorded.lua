-- Recorded workflows as graphs of jobs, which is what the runner places.
local graph = require "mw.workflow.graph"
local job = require "mw.exec.job"

local recorded = {}

---@class mw.Recording
---@field graph mw.Graph sealed; it states no costs
---@field seconds table<mw.FlowStep, number>
---@field bytes table<string, number> by path

---@param flow mw.Graph sealed, as WfFormat's reader gives it
---@return mw.Recording
function recorded.of(flow)
  local built, seconds, bytes, names, count = graph.new("/recorded"), {}, {}, {}, 0
  local function add(made, how, files)
    for _, file in ipairs(files) do
      if not names[file] then count, names[file] = count + 1, tostring(count) end
      bytes[how(made, names[file]).path] = file.bytes or 0
    end
  end
  for _, step in ipairs(flow.steps) do
    local made = job.new({ "true" }, built.folder)
    add(made, job.add_input, step.input_files)
    add(made, job.add_output, step.output_files)
    seconds[built:add { name = step.name, job = made }] = step.cost or 1
    for _, parent in ipairs(step.parents) do built:connect(parent.name, step.name) end
  end
  return { graph = built:seal(), seconds = seconds, bytes = bytes }
end

return recorded

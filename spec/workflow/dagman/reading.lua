-- Loads a DAG from given files, in this process.
require "mw" -- first, so that its parts are not loaded a second time
local dagman = require "mw.workflow.dagman"
local problem = require "mw.reading.problem"
local stage = require "spec.workflow.dagman.stage"

local reading = { SUBMIT = "executable = tell\narguments = $(a)\nqueue\n" }

-- `files` may be only the DAG's text. Gives what `use` makes of the sealed graph, or nil and the
-- message. Neither has the folder's path.
function reading.load(files, use)
  local given = { ["a.sub"] = reading.SUBMIT }
  for name, text in pairs(type(files) == "table" and files or { ["main.dag"] = files }) do
    given[name] = text
  end
  local place <close> = stage.new(given)
  local prefix = place.path:gsub("%p", "%%%0") .. "/"
  local function strip(value)
    if type(value) == "string" then return (value:gsub(prefix, "")) end
    if type(value) ~= "table" then return value end
    local copy = {}
    for key, each in pairs(value) do copy[key] = strip(each) end
    return copy
  end
  local result, message = problem.catch(function()
    return use(dagman.read(place:file("main.dag")):seal())
  end)
  return strip(result), strip(message)
end

-- A line for each step: its name, its parents, and what it runs.
function reading.outline(files)
  return assert(reading.load(files, function(graph)
    local outline = {}
    for i, step in ipairs(graph.steps) do
      local parents = {}
      for j, parent in ipairs(step.parents) do parents[j] = parent.name end
      outline[i] = ("%s (%s) %s"):format(step.name, table.concat(parents, " "), step.summary)
    end
    return outline
  end))
end

function reading.refusal(files)
  local loaded, message = reading.load(files, function() return true end)
  assert(not loaded, "it has loaded")
  return message
end

return reading

-- `mw check`: validates a workflow file and measures its graph. It runs nothing.
local json = require "mw.json"

local check = {}

local INVALID = 2
local MOST_SHOWN = 20

---@param command table
function check.describe(command)
  command:summary("Validate a workflow file.")
  command:description("Validate a workflow in GRID-ADL, PSS, DAGMan or WfFormat, and measure it."
    .. " Nothing runs, and missing programs and inputs only draw warnings.")
  command:argument("file", "The workflow.")
  command:flag("--json", "Write one JSON object.")
end

---@param graph mw.Graph
---@return table figures
local function measure(graph)
  local length, steps = graph:critical_path()
  local figures = { critical_path = length, work = 0, names = {}, unit = "" }
  for i, step in ipairs(steps) do figures.names[i] = step.name end
  for _, step in ipairs(graph.steps) do
    figures.work = figures.work + (step.cost or 1)
    if step.cost then figures.unit = " s" end
  end
  return figures
end

---@param graph mw.Graph
---@param warnings string[]
local function write_json(graph, warnings)
  local figures = measure(graph)
  io.write(('{"tasks": %d, "edges": %d, "critical_path": %.12g, "work": %.12g, ')
    :format(#graph.steps, graph.edge_count, figures.critical_path, figures.work))
  io.write('"critical_tasks": ', json.encode(json.list(figures.names)))
  io.write(', "warnings": ', json.encode(json.list(warnings)), "}\n")
end

---@param graph mw.Graph
local function write_text(graph)
  local figures = measure(graph)
  local names, unit = figures.names, figures.unit
  if #names > 8 then names = { table.concat(names, " -> ", 1, 6), "...", names[#names] } end
  io.write(("tasks          %d\nedges          %d\n"):format(#graph.steps, graph.edge_count))
  if unit ~= "" then io.write(("work           %.12g s\n"):format(figures.work)) end
  io.write(require("mw.reading.problem").word(nil, "critical path  %.12g%s (%s)\n",
    figures.critical_path, unit, table.concat(names, " -> ")))
end

---@param arguments { file: string, json?: boolean }
---@return integer status
function check.run(arguments)
  local load = require "mw.workflow.load"
  collectgarbage("incremental") -- quicker than lua5.4's own mode, with a heap that only grows
  local graph, message = require("mw.reading.problem").catch(load.file, arguments.file)
  if not graph then
    io.stderr:write("mw: ", message, "\n")
    return INVALID
  end
  local warnings = {}
  for _, list in ipairs { graph.warnings, load.missing(graph) } do
    table.move(list, 1, #list, #warnings + 1, warnings)
  end
  for i = 1, math.min(#warnings, MOST_SHOWN) do
    io.stderr:write("mw: warning: ", warnings[i], "\n")
  end
  if #warnings > MOST_SHOWN then
    io.stderr:write(("mw: and %d more, which --json lists\n"):format(#warnings - MOST_SHOWN))
  end
  if arguments.json then write_json(graph, warnings) else write_text(graph) end
  return 0
end

return check

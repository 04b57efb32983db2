-- From a workflow file in any format to a graph.
local core = require "mw.core"
local format = require "mw.workflow.format"
local graph = require "mw.workflow.graph"
local missing = require "mw.workflow.missing"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local text = require "mw.reading.text"

local load = {}

---@param file string
---@return boolean
function load.is_workflow(file) return (format.of(file) or "lua") ~= "lua" end

---@param file string
---@return mw.Graph unsealed
local function read(file)
  local name = format.of(file)
  if name == "dagman" then return require("mw.workflow.dagman").read(file) end
  local source = text.read(file)
  if not source:find("%S") then
    problem.raise(file, "the file is empty")
  elseif name == "lua" then
    problem.raise(file, "this is a Lua script, not a workflow in GRID-ADL, PSS, DAGMan or WfFormat")
  elseif not name then
    problem.raise(file, "cannot tell its format; give it the extension .adl, .dag, .xml or .json")
  end
  local folder = path.parent(path.resolve(assert(core.current_folder()), file))
  local flow = graph.new(folder, file)
  require("mw.workflow." .. name).fill(flow, source)
  return flow
end

---Raises a problem for a file that is not a valid workflow.
---@param file string
---@return mw.Graph sealed
function load.file(file)
  local flow = read(file)
  if #flow.steps + #flow.finals == 0 then problem.raise(file, "the workflow has no tasks") end
  return flow:seal()
end

load.missing = missing.find

return load

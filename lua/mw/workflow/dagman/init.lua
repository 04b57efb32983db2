-- Reads the workflows of HTCondor's DAGMan.
local core = require "mw.core"
local dags = require "mw.workflow.dagman.dag"
local path = require "mw.path"

local dagman = {}

---Names in the file count from its folder, as if condor_submit_dag were run there.
---@param file string
---@return mw.Graph unsealed
function dagman.read(file)
  return dags.read(path.resolve(core.current_folder() or "/", file), file).graph
end

return dagman

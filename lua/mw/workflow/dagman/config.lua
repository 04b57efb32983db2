-- The settings of HTCondor that change what a DAG does. They come from its CONFIG file, and before
-- that from variables named _CONDOR_SETTING.
local description = require "mw.workflow.dagman.description"
local macros = require "mw.workflow.dagman.macros"
local problem = require "mw.reading.problem"

local config = {}

---@class (private) mw.DagConfig
---@field always_runs_post? boolean even after a PRE script has failed
---@field appends_variables? boolean
---@field default_transfer? string

---@param dag mw.Dag
---@param file? string absolute
---@param where? string
---@return mw.DagConfig
function config.read(dag, file, where)
  local settings = macros.new(dag.folder, {})
  local statements = file and dag.shelf:read(description.parse, file, where).statements or {}
  for _, statement in ipairs(statements) do
    if statement.kind ~= "assign" then
      problem.raise(statement.where, "'%s' is not supported in a CONFIG file", statement.kind)
    end
    settings:assign(statement)
  end
  local function setting(name)
    local key, variable = name:lower(), "_CONDOR_" .. name
    local value = os.getenv(variable) or os.getenv("_condor_" .. name)
    if value then settings:assign { key = key, name = name, value = value, where = variable } end
    return key
  end
  local self = {
    always_runs_post = settings:flag(setting("DAGMAN_ALWAYS_RUN_POST")),
    appends_variables = settings:flag(setting("DAGMAN_DEFAULT_APPEND_VARS")),
    default_transfer = settings:get(setting("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES")),
  }
  for _, statement in ipairs(statements) do
    if not settings.used[statement.key] then
      dag.reporter:warn(statement.where, "the setting %s is unknown or has no meaning here",
        statement.name:upper())
    end
  end
  return self
end

return config

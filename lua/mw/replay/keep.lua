-- Has a pool save its failed tasks, beside its log or its checkpoint.
local core = require "mw.core"
local path = require "mw.path"
local survey = require "mw.survey"
local version = require "mw.version"

local keep = {}

---@param settings mw.PoolOptions
---@return string
local function folder_for(settings)
  local log = settings.log or "/dev/null"
  local is_descriptor = log:find("^/dev/std") or log:find("/fd/%d+$")
  local kind = not is_descriptor and core.files.look(log)
  local beside = (kind == "f" or kind == "x") and log or settings.checkpoint or "mw"
  return path.resolve(core.current_folder() or "/", beside .. ".failed")
end

---@param pool mw.Pool
function keep.start(pool)
  local identity = string.pack("<s4s4s4s4i8", version, string.dump(function() end, true),
    package.path, package.cpath, pool._settings.max_value_size)
  core.keep_failures(pool._engine, folder_for(pool._settings), package.path, identity,
    math.min(pool._settings.save_failures --[[@as integer]], math.maxinteger))
  pool._keeps = true
  survey.lend(pool._engine)
end

return keep

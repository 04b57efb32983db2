-- What a master and its workers must have in common: a key, and a dialect.
local core = require "mw.core"
local environment = require "mw.system.environment"
local files = require "mw.system.files"
local version = require "mw.version"

local credentials = {}

---@return string?
function credentials.default_key_file()
  local home = environment.get("HOME")
  local folder = environment.get("XDG_CONFIG_HOME") or (home and home .. "/.config")
  return folder and folder .. "/mw/key"
end

---Finds the key file and checks it. The default one is made if it is missing.
---@param given? string
---@param makes? boolean whether one that is given is made too
---@return string? path
---@return string? problem
function credentials.key_file(given, makes)
  local path = given or credentials.default_key_file()
  if not path then return nil, "there is no key file; set MW_KEY_FILE or HOME" end
  local problem = core.check_key(path)
  if problem and (makes or not given) then
    local unmade = core.make_key(path)
    if unmade then return nil, ("cannot make key file '%s': %s"):format(path, unmade) end
    problem = core.check_key(path)
  end
  if problem then return nil, ("cannot use key file '%s': %s"):format(path, problem) end
  return files.absolute(path)
end

---The same for a command, whose flag comes before MW_KEY_FILE.
---@param flag? string
---@return string? path
---@return string? problem
function credentials.command_key_file(flag)
  local given = flag or os.getenv("MW_KEY_FILE")
  return credentials.key_file(given ~= "" and given or nil)
end

---Adds what tells whether another process can run this one's code.
---@param settings table
---@return table settings
function credentials.with_dialect(settings)
  settings.release, settings.bytecode = version, string.dump(function() end)
  return settings
end

return credentials

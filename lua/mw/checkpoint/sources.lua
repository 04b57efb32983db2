-- Digests of Lua modules, read from their files as workers will read them.
local core = require "mw.core"
local survey = require "mw.survey"

local sources = {}

---What one pool's workers have loaded, or will. A reload starts a new one.
---@class (private) mw.Sources
---@field files table<string, { digest: string, required: string[] }>
---@field closures table<string, string>
---@field of_values table<any, string> digests that may cover modules
local Sources = {}
Sources.__index = Sources

---@return mw.Sources
function sources.new()
  local of_values = setmetatable({}, { __mode = "k" })
  return setmetatable({ files = {}, closures = {}, of_values = of_values }, Sources)
end

---C modules, standard ones and this library count by their names alone.
---@param name string
function Sources:file_of(name)
  local files = self.files
  if files[name] then return files[name] end
  local is_ours = name == "mw" or name:find("^mw%.") or core.standard[name]
  local path = not is_ours and package.searchpath(name, package.path)
  if path then survey.pin(name) end
  local chunk = path and loadfile(path)
  local digest, required = "", {}
  if chunk then digest, required = core.essence(chunk) end
  files[name] = { digest = digest, required = required }
  return files[name]
end

---Covers the module's code and that of all the modules which it requires by name, and so on.
---@param name string
---@return string
function Sources:digest(name)
  local closures = self.closures
  if closures[name] then return closures[name] end
  local reached, queue = {}, { name }
  for _, each in ipairs(queue) do
    if not reached[each] then
      local file = self:file_of(each)
      reached[each] = file.digest
      table.move(file.required, 1, #file.required, #queue + 1, queue)
    end
  end
  closures[name] = assert(core.digest(false, reached))
  return closures[name]
end

return sources

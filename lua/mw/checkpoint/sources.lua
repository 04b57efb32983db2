-- Digests of Lua modules, read from their files as workers will read them.
local core = require "mw.core"

local sources = {}

---@type table<string, { digest: string, required: string[] }>
local files = {}
---@type table<string, string>
local closures = {}

---Digests of values, which may cover modules and so are forgotten with them.
---@type table<any, string>
sources.of_values = setmetatable({}, { __mode = "k" })

---C modules, standard ones and this library count by their names alone.
---@param name string
local function file_of(name)
  if files[name] then return files[name] end
  local is_ours = name == "mw" or name:find("^mw%.") or core.standard[name]
  local path = not is_ours and package.searchpath(name, package.path)
  local chunk = path and loadfile(path)
  local digest, required = "", {}
  if chunk then digest, required = core.essence(chunk) end
  files[name] = { digest = digest, required = required }
  return files[name]
end

---Covers the module's code and that of all the modules which it requires by name, and so on.
---@param name string
---@return string
function sources.digest(name)
  if closures[name] then return closures[name] end
  local reached, queue = {}, { name }
  for _, each in ipairs(queue) do
    if not reached[each] then
      local file = file_of(each)
      reached[each] = file.digest
      table.move(file.required, 1, #file.required, #queue + 1, queue)
    end
  end
  closures[name] = assert(core.digest(false, reached))
  return closures[name]
end

---For when files may have changed.
function sources.forget()
  files, closures, sources.of_values = {}, {}, setmetatable({}, { __mode = "k" })
end

return sources

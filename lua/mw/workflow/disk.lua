-- What is at a path.
local core = require "mw.core"

local disk = {}

---@param file string
---@return "file"|"folder"|nil
function disk.kind(file)
  local kind = core.files.look(file)
  return kind and (kind == "d" and "folder" or "file")
end

---A `disk.kind` that looks at each path once.
---@return fun(file: string): "file"|"folder"|false
function disk.remembering()
  local kinds = {}
  return function(file)
    if kinds[file] == nil then kinds[file] = disk.kind(file) or false end
    return kinds[file]
  end
end

return disk

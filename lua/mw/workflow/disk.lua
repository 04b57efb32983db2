-- What is at a path. No file is opened, since opening a named pipe would wait for its writer.
local path = require "mw.path"

local disk = {}

local NOT_A_FOLDER, FORBIDDEN = 20, 13

---What cannot be looked into counts as a folder; whoever uses it will give the true cause.
---@param file string tidy
---@return "file"|"folder"|nil
function disk.kind(file)
  local folder <close>, _, code = io.open(file .. "/")
  if folder or code == FORBIDDEN then return "folder" end
  return code == NOT_A_FOLDER and disk.kind(path.parent(file)) == "folder" and "file" or nil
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

-- A temporary folder that removes itself: `local dir <close> = folder.new()`.
local uv = require "spec.support.uv"

local Folder = {}
Folder.__index = Folder

function Folder:file(name) return self.path .. "/" .. name end

function Folder:write(name, text)
  local file <close> = assert(io.open(self:file(name), "wb"))
  assert(file:write(text))
  return self:file(name)
end

-- Nil if there is no such file.
function Folder:read(name)
  local file <close> = io.open(self:file(name), "rb")
  return file and file:read("a")
end

local function remove(path)
  if uv.fs_lstat(path).type == "directory" then
    for name in uv.fs_scandir_next, (uv.fs_scandir(path)) do remove(path .. "/" .. name) end
  end
  assert(os.remove(path))
end

function Folder:__close() remove(self.path) end

return {
  new = function()
    return setmetatable({ path = assert(uv.fs_mkdtemp(uv.os_tmpdir() .. "/spec-XXXXXX")) }, Folder)
  end,
}

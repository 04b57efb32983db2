-- A cluster whose master has modules that its station cannot find: each works in its own folder.
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local uv = require "spec.support.uv"

local library = {}

local function make_folder(path) uv.fs_mkdir(path, tonumber("700", 8)) end

-- `files` maps paths to their contents. The master moves to their folder.
function library.open(files, options)
  make_folder(kit.path("home"))
  make_folder(kit.path("elsewhere"))
  assert(uv.chdir(kit.path("home")))
  for path, text in pairs(files) do
    if path:find("/") then make_folder(path:match("^(.*)/")) end
    kit.write(path, text)
  end
  local site = cluster.open(options)
  site:add({}, { cwd = kit.path("elsewhere") })
  return site
end

return library

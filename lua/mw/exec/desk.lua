-- A worker's place for files.
--
--   HOST/work/XXXXXX                     its own
--   HOST/cache, HOST/builds, HOST/kept   shared by its host's workers
local core = require "mw.core"
local failure = require "mw.failure"

local desk = {}

---@class (private) mw.Desk
---@field servant mw.Servant
---@field host_folder string
---@field folder string
---@field claim userdata
---@field cache? mw.Cache

---Fails the task unless the system did as it was asked.
---@generic T
---@param what string
---@param done T?
---@param why? string
---@param ... any
---@return T
---@return any ...
function desk.must(what, done, why, ...)
  if not done then failure.raise("error", ("cannot %s: %s"):format(what, why)) end
  return done, why, ...
end

---@param servant mw.Servant
---@return mw.Desk
function desk.of(servant)
  if servant.desk and core.files.look(servant.desk.folder) then return servant.desk end
  local host = servant.engine and servant.engine:folder() or servant.runner:folder()
  host = desk.must("use the temporary folder " .. host, core.files.real_path(host))
  local claim, folder = desk.must("make a folder in " .. host, core.files.claim(host .. "/work"))
  servant.desk = { servant = servant, host_folder = host, folder = folder, claim = claim }
  return servant.desk
end

---@param self mw.Desk
---@param token string
---@return string path
function desk.kept(self, token) return self.host_folder .. "/kept/" .. token end

return desk

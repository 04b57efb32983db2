-- Getting a job's inputs to its worker: from the master's disk, the host's cache, or over the link.
local cache = require "mw.exec.cache"
local core = require "mw.core"
local desk = require "mw.exec.desk"
local failure = require "mw.failure"
local job = require "mw.exec.job"
local manifest = require "mw.exec.manifest"
local request = require "mw.request"

local inputs = {}

local PAUSE = 0.05

---@param file mw.AssignedFile
---@param why string
---@param is_missing? boolean
---@return any never
local function refuse(file, why, is_missing)
  if is_missing and file.path:find("[*?]") then why = why .. " (patterns are not expanded)" end
  local lost = file.kept and is_missing and { lost = file.path } or nil
  return failure.raise("error", ("cannot get its input '%s': %s"):format(file.path, why), lost,
    is_missing)
end

---@param servant mw.Servant
---@param file mw.AssignedFile
---@param hashes boolean
local function look_at(servant, file, hashes)
  if not servant.remote then return core.files.manifest(file.path, hashes) end
  return request.ask(servant.runner, request.MANIFEST, { index = file.index })
end

---Nil for an optional one that is missing.
---@param servant mw.Servant
---@param file mw.AssignedFile
---@param hashes boolean whether they are wanted even if the file need not travel
---@return string? manifest
function inputs.describe(servant, file, hashes)
  if file.kept then return file.kept.manifest end
  local deadline = core.clock() + job.GRACE
  while true do
    local bytes, why, is_missing = look_at(servant, file, hashes)
    if bytes or (is_missing and file.optional) then return bytes end
    if not is_missing or core.clock() >= deadline then
      refuse(file, why --[[@as string]], is_missing)
    end
    core.sleep(PAUSE)
  end
end

---@param at mw.Desk
---@param file mw.AssignedFile
---@param entry mw.Entry
---@param to string
local function download(at, file, entry, to)
  local offset = 0
  repeat
    local size = math.min(request.PIECE, entry.size - offset)
    local bytes, why, is_missing = "", nil, nil ---@type string?, string?, boolean?
    if size > 0 then
      bytes, why, is_missing = request.ask(at.servant.runner, request.READ, {
        index = file.index,
        goes_on = offset + size < entry.size,
        fields = string.pack("<zI8I4", entry.name, offset, size),
      })
    end
    if not bytes then return refuse(file, why --[[@as string]], is_missing) end
    desk.must("write " .. to, core.files.write(to, offset, bytes, entry.kind == "x"))
    offset = offset + size
  until offset >= entry.size or #bytes < size
  local arrived = manifest.entries(desk.must("read " .. to, core.files.manifest(to, true)))[1]
  if not arrived or arrived.hash ~= entry.hash then
    refuse(file, "it changed while it was being sent")
  end
end

---@param at mw.Desk
---@param file mw.AssignedFile
---@param entry mw.Entry
---@param to string
local function fetch(at, file, entry, to)
  local store = cache.of(at)
  local _ <close> = store:lock(entry)
  os.remove(to)
  if store:copy(entry, to) then return end
  download(at, file, entry, to)
  store:add(entry, to, at.folder .. "/spare")
end

---Where this worker can read the file itself, or nil.
---@param at mw.Desk
---@param file mw.AssignedFile
---@return string?
local function nearby(at, file)
  if file.kept then
    return file.kept.host == at.servant.host and desk.kept(at, file.kept.token) or nil
  end
  return not at.servant.remote and file.path or nil
end

---Makes a copy of a file or a folder.
---@param at mw.Desk
---@param file mw.AssignedFile
---@param described string its manifest
---@param to string whose parent exists
function inputs.bring(at, file, described, to)
  local source = nearby(at, file)
  for _, entry in ipairs(manifest.entries(described)) do
    local target = manifest.below(to, entry)
    if file.runs and entry.kind == "f" then entry.kind = "x" end
    if entry.kind == "d" then
      desk.must("make " .. target, core.files.make_folders(target))
    elseif source then
      local from = manifest.below(source, entry)
      local copied, why = core.files.copy(from, target, entry.kind == "x")
      if not copied then refuse(file, why --[[@as string]], not core.files.look(from)) end
    else
      fetch(at, file, entry, target)
    end
  end
end

return inputs

-- Getting a job's outputs to the master's disk, all at once, or leaving them on the worker's host.
local cache = require "mw.exec.cache"
local core = require "mw.core"
local desk = require "mw.exec.desk"
local manifest = require "mw.exec.manifest"
local path = require "mw.path"
local request = require "mw.request"

local outputs = {}

---A file or a folder that is ready to go.
---@class (private) mw.Parcel
---@field file mw.AssignedFile
---@field source string on the worker
---@field manifest string
---@field name? string below the file's path, which is then a folder that takes any names
---@field stays? boolean another parcel needs the source too

---@param parcel mw.Parcel
---@return string path on the master
local function destination_of(parcel)
  local name = parcel.name or ""
  return name == "" and parcel.file.path or parcel.file.path .. "/" .. name
end

outputs.destination_of = destination_of

---@param parcel mw.Parcel
---@param to string
local function move_to(parcel, to)
  local what = ("deliver its output '%s'"):format(destination_of(parcel))
  for _, entry in ipairs(manifest.entries(parcel.manifest)) do
    local from, target = manifest.below(parcel.source, entry), manifest.below(to, entry)
    if entry.kind == "d" then
      desk.must(what, core.files.make_folders(target))
    else
      desk.must(what,
        (parcel.stays and core.files.copy or core.files.move)(from, target, entry.kind == "x"))
    end
  end
end

---@param parcel mw.Parcel
---@return boolean
local function is_bare_folder(parcel)
  return parcel.name ~= nil and parcel.manifest:find("^d") ~= nil
end

outputs.is_bare_folder = is_bare_folder

---@param refuges? string
---@param why? string
local function conclude(refuges, why)
  for refuge in desk.must("deliver its output", refuges, why):gmatch("[^\0]+") do
    core.say(("an output has replaced a folder with other files, which is now '%s'"):format(refuge))
  end
end

---A worker that was taken for lost must not overwrite what its successor has delivered.
---@param at mw.Desk
---@param parcels mw.Parcel[]
local function deliver_here(at, parcels)
  local shipment <close> = core.files.shipment()
  for _, parcel in ipairs(parcels) do
    local destination = destination_of(parcel)
    local what = ("deliver its output '%s'"):format(destination)
    move_to(parcel,
      is_bare_folder(parcel) and destination or desk.must(what, shipment:draft(destination)))
  end
  if not at.servant.engine then
    desk.must("deliver its outputs", request.ask(at.servant.runner, request.LEAVE))
  end
  conclude(shipment:commit())
end

---@param runner mw.Runner
---@param parcel mw.Parcel
---@param entry mw.Entry
local function upload(runner, parcel, entry)
  local what = ("deliver its output '%s'"):format(destination_of(parcel))
  local file <close> =
    entry.size > 0 and desk.must(what, io.open(manifest.below(parcel.source, entry), "rb")) or nil
  local offset = 0
  repeat
    local size = math.min(request.PIECE, entry.size - offset)
    local bytes, why = "", nil
    if file then bytes, why = file:read(size) end
    desk.must(what, bytes and #bytes == size, why or "it changed while it was being sent")
    desk.must(what, request.ask(runner, request.WRITE, {
      index = parcel.name and parcel.file.loose_index or parcel.file.index,
      goes_on = offset + size < entry.size,
      fields = string.pack("<zzc1I8", parcel.name or "", entry.name, entry.kind, offset),
      bytes = bytes,
    }))
    offset = offset + size
  until offset >= entry.size
end

---A later task on this host may well read them, so they go into its cache too.
---@param at mw.Desk
---@param parcels mw.Parcel[]
local function deliver_far(at, parcels)
  for _, parcel in ipairs(parcels) do
    for _, entry in ipairs(manifest.entries(parcel.manifest)) do
      upload(at.servant.runner, parcel, entry)
    end
  end
  conclude(request.ask(at.servant.runner, request.COMMIT))
  for _, parcel in ipairs(parcels) do
    for _, entry in ipairs(manifest.entries(parcel.manifest)) do
      if entry.size > 0 then cache.of(at):add(entry, manifest.below(parcel.source, entry)) end
    end
  end
end

---An output that is part of another arrives with that one, which would otherwise replace the very
---folder that holds the drafts.
---@param parcels mw.Parcel[]
---@return mw.Parcel[]
local function outermost(parcels)
  local sources, chosen = {}, {}
  for _, parcel in ipairs(parcels) do
    if not parcel.name then sources[parcel.file.path] = parcel.source end
  end
  local function is_part(parcel)
    local destination, source = destination_of(parcel), parcel.source
    while destination ~= "/" and path.base(destination) == path.base(source) do
      destination, source = path.parent(destination), path.parent(source)
      if sources[destination] == source then return true end
    end
    return false
  end
  for _, parcel in ipairs(parcels) do
    if not is_part(parcel) then chosen[#chosen + 1] = parcel end
  end
  return chosen
end

---A remote worker's parcels need their hashes.
---@param at mw.Desk
---@param parcels mw.Parcel[]
function outputs.deliver(at, parcels)
  if #parcels > 1 then parcels = outermost(parcels) end
  if #parcels > 0 then (at.servant.remote and deliver_far or deliver_here)(at, parcels) end
end

---@param at mw.Desk
---@param parcel mw.Parcel
---@return mw.Kept
function outputs.keep(at, parcel)
  local token = manifest.hex(core.random_bytes(8))
  desk.must("keep its output", core.files.make_folders(desk.kept(at, "")))
  move_to(parcel, desk.kept(at, token))
  return { host = at.servant.host, token = token, manifest = parcel.manifest }
end

return outputs

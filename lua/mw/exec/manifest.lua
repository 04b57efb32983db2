-- What a file or a folder holds, in the format of csrc/store/manifest.h.
local core = require "mw.core"

local manifest = {}

local ENTRY = "<c1I8i8c32z"
local WORTH_REMEMBERING = 1 << 20

---@class (private) mw.Entry
---@field kind "d"|"f"|"x"
---@field size integer
---@field changed integer
---@field hash string
---@field name string empty for the first

---@param bytes string
---@return mw.Entry[]
function manifest.entries(bytes)
  local entries, at = {}, 1
  while at <= #bytes do
    local entry = {}
    entry.kind, entry.size, entry.changed, entry.hash, entry.name, at = ENTRY:unpack(bytes, at)
    entries[#entries + 1] = entry
  end
  return entries
end

---The manifest of that entry alone.
---@param entry mw.Entry
---@return string
function manifest.of_one(entry)
  return ENTRY:pack(entry.kind, entry.size, entry.changed, entry.hash, "")
end

---@param root string
---@param entry mw.Entry
---@return string path
function manifest.below(root, entry)
  return entry.name == "" and root or root .. "/" .. entry.name
end

---What is stored of a file or a folder, to tell later whether it is the same.
---@class (private) mw.Mark
---@field digest string of all but the times
---@field size integer
---@field large? string the entries whose hashes are worth remembering

---@param bytes string
---@param omitted table<string, true> names, with all that is below them
---@return mw.Entry[]
local function entries_without(bytes, omitted)
  local entries, gone = {}, {}
  for _, entry in ipairs(manifest.entries(bytes)) do
    gone[entry.name] = omitted[entry.name] or gone[entry.name:match("^(.*)/")]
    entries[#entries + 1] = not gone[entry.name] and entry or nil
  end
  return entries
end

---@param bytes string with hashes
---@param omitted? table<string, true> names in a folder that do not count
---@return mw.Mark
function manifest.mark(bytes, omitted)
  local parts, large, size = {}, {}, 0
  for i, entry in ipairs(omitted and entries_without(bytes, omitted) or manifest.entries(bytes)) do
    parts[i] = ENTRY:pack(entry.kind, entry.size, 0, entry.hash, entry.name)
    size = size + entry.size
    if entry.size >= WORTH_REMEMBERING then
      large[#large + 1] = ENTRY:pack(entry.kind, entry.size, entry.changed, entry.hash, entry.name)
    end
  end
  local digest = core.digest(false, table.concat(parts))
  return { digest = digest, size = size, large = large[1] and table.concat(large) }
end

---The mark of what is at the path now, or false if that cannot be read.
---@param path string
---@param earlier? mw.Mark|false which spares reading the large files that seem unchanged
---@param omitted? table<string, true>
---@return mw.Mark|false
function manifest.mark_of(path, earlier, omitted)
  if earlier and earlier.large then core.files.remember(path, earlier.large) end
  local bytes = core.files.manifest(path, true)
  return bytes and manifest.mark(bytes, omitted) or false
end

---@param a? mw.Mark|false
---@param b? mw.Mark|false
---@return boolean
function manifest.are_alike(a, b) return (a and a.digest or false) == (b and b.digest or false) end

---@param bytes string
---@return string
function manifest.hex(bytes) return (("%02x"):rep(#bytes):format(bytes:byte(1, -1))) end

return manifest

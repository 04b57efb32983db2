-- Reads a saved task. csrc/engine/keeper.h has the format.
local core = require "mw.core"
local json = require "mw.json"

local file = {}

local MAGIC, FORMAT, SUM_BYTES = "\27MWTASK", 1, 16
local ANCHOR = math.maxinteger

---@class (private) mw.SavedTask
---@field about table as a failure in the log
---@field version string of mwlua
---@field bytecode string of an empty function
---@field path string
---@field cpath string
---@field limit integer
---@field attempt integer
---@field stream integer
---@field worker integer
---@field timeout number 0 for none
---@field generator? string
---@field classes? string
---@field site string
---@field callee mw.Share
---@field arguments mw.Share
---@field init? mw.Share
---@field data? mw.Share
---@field context? mw.Share
---@field inputs table<integer, string> messages, by position
---@field groups { name: mw.Share, value: mw.Share? }[]
---@field bounds { id: integer, name: string, state: string }[]
---@field modules table<string, string> as a master lends them

---@param bytes string
---@return table<string, string[]>
local function entries_of(bytes)
  local entries = setmetatable({}, { __index = function() return {} end })
  local at = #MAGIC + 2
  while at <= #bytes - SUM_BYTES do
    local name, value
    name, value, at = string.unpack("<s1s8", bytes, at)
    entries[name] = entries[name]
    table.insert(entries[name], value)
  end
  return entries
end

---@param value string
---@param at integer where its count of needs is
---@param handles table<integer, mw.Share>
---@return mw.Share
local function handle_at(value, at, handles)
  local needs = {}
  for i = 1, string.unpack("<i8", value, at) do
    needs[i] = assert(handles[string.unpack("<i8", value, at + 8 * i)], "a value is missing")
  end
  return core.handle_of(value:sub(at + 8 * (#needs + 1)), needs)
end

---@param blobs string[]
---@return table<integer, mw.Share>
local function handles_of(blobs)
  local handles = { [ANCHOR] = core.anchor() }
  table.sort(blobs, function(a, b) return string.unpack("<i8", a) < string.unpack("<i8", b) end)
  for _, blob in ipairs(blobs) do
    handles[string.unpack("<i8", blob)] = handle_at(blob, 9, handles)
  end
  return handles
end

---@param bytes string
---@return mw.SavedTask
local function parse(bytes)
  local entries = entries_of(bytes)
  local handles = handles_of(entries.blob)
  local saved = {
    about = json.decode(entries.about[1]), generator = entries.generator[1], site = entries.site[1],
    arguments = handle_at(entries.arguments[1], 1, handles), classes = entries.classes[1],
    inputs = {}, groups = {}, bounds = {}, modules = {},
  }
  saved.version, saved.bytecode, saved.path, saved.cpath, saved.limit =
    string.unpack("<s4s4s4s4i8", entries.identity[1])
  saved.attempt, saved.stream, saved.worker, saved.timeout =
    string.unpack("<i8i8i8d", entries.task[1])
  for _, name in ipairs { "callee", "init", "data", "context" } do
    saved[name] = entries[name][1] and handles[string.unpack("<i8", entries[name][1])]
  end
  for _, value in ipairs(entries.input) do
    saved.inputs[string.unpack("<i8", value)] = value:sub(9)
  end
  for i, value in ipairs(entries.group) do
    local name, its_value = string.unpack("<i8i8", value)
    saved.groups[i] = { name = handles[name], value = handles[its_value] }
  end
  for i, value in ipairs(entries.bound) do
    local id, name, at = string.unpack("<i8s1", value)
    saved.bounds[i] = { id = id, name = name, state = value:sub(at) }
  end
  for _, value in ipairs(entries.module) do
    local name, at = string.unpack("z", value)
    saved.modules[name] = value:sub(at)
  end
  return saved --[[@as mw.SavedTask]]
end

---Runs none of the code in it.
---@param path string
---@return mw.SavedTask?
---@return string? problem
function file.read(path)
  local handle <close>, unopened = io.open(path, "rb")
  if not handle then return nil, tostring(unopened):sub(#path + 3) end
  local head, unread = handle:read(#MAGIC + 1)
  if unread then return nil, unread end
  if not head or head:sub(1, #MAGIC) ~= MAGIC then
    return nil, "it is not a saved task; those lie in LOG.failed/ or CHECKPOINT.failed/"
  end
  if #head > #MAGIC and head:byte(-1) ~= FORMAT then
    return nil, ("it has format %d, and this mwlua reads format %d"):format(head:byte(-1), FORMAT)
  end
  local bytes = head .. (handle:read("a") or "")
  if not core.is_summed(bytes) then return nil, "it is damaged or cut short" end
  local is_sound, saved = pcall(parse, bytes)
  if not is_sound then return nil, tostring(saved) end
  local HEADER_BYTES = 31
  if saved.bytecode:sub(1, HEADER_BYTES) ~= string.dump(function() end):sub(1, HEADER_BYTES) then
    return nil, "its code is for another Lua (version, byte order or size of numbers)"
  end
  return saved
end

return file

-- Where a report's path leads, and whether it may go there.
local basename = require("mw.path").base
local core = require "mw.core"

local destination = {}

local HEAD_BYTES = 65536
local STANDARD = { stdin = 0, stdout = 1, stderr = 2 }
local REPORTS = { "^<!DOCTYPE html>", '^{"displayTimeUnit"' }
local OWN = { "^\137MWJ", "^mwlua history", "^\27MWTASK" }
local COMPRESSED = { "^\31\139", "^\40\181\47\253", "^\2537zXZ", "^BZh%d", "^\4\34M\24", "^PK\3\4" }

---@class (private) mw.Destination
---@field path string as it was given
---@field place string the same for all paths that lead to one file
---@field descriptor? integer if it is a file that the caller has opened, which is never replaced

---@param path string
---@return string path with the links of its folder resolved
local function in_real_folder(path)
  local folder = core.files.real_path(path:match("^.*/") or ".")
  return folder and folder:gsub("/$", "") .. "/" .. basename(path) or path
end

---@param path string
---@return integer?
local function descriptor_of(path)
  if path == "-" then return STANDARD.stdout end
  local full, real = in_real_folder(path), core.files.real_path(path)
  local number = full:match("^/dev/fd/(%d+)$") or full:match("^/proc/.*/fd/(%d+)$")
  local named = number and math.tointeger(tonumber(number)) or STANDARD[full:match("^/dev/(%a+)$")]
  if named or not real or core.files.look(path) == "?" then return named end
  for each = STANDARD.stdout, STANDARD.stderr do
    if real == core.files.real_path("/dev/fd/" .. each) then return each end
  end
  return nil
end

---@param path string
---@return mw.Destination
function destination.of(path)
  local descriptor = descriptor_of(path)
  local name = descriptor and "/dev/fd/" .. descriptor or in_real_folder(path)
  return { path = path, descriptor = descriptor, place = core.files.real_path(name) or name }
end

---@param text string
---@param patterns string[]
local function has_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then return true end
  end
  return false
end

---A log that comes through a pipe has no known source, so what could be one is kept.
---@param place string of a regular file
---@return string? why
local function why_precious(place)
  local file <close> = io.open(place, "rb")
  local head = file and file:read(HEAD_BYTES)
  if not head or has_any(head, REPORTS) then return nil end
  if head:gsub("\0", ""):find('[{,]%s*"event"%s*:') then return "it holds a log" end
  if has_any(head, OWN) then return "it holds a checkpoint, a history or a saved task" end
  if place:find("%.lua$") then return "it is a script" end
  if has_any(head, COMPRESSED) then return "it is compressed, and may hold a log" end
  local is_named_so = has_any(basename(place), { "%.jsonl%f[%A]", "%.ndjson%f[%A]" })
  return is_named_so and "by its name, it holds a log" or nil
end

---@param self mw.Destination
---@param log string the path of the log that is read
---@return string? why it must not be written
function destination.objection(self, log)
  if self.path == "" then return "the name is empty" end
  local kind = core.files.look(self.place)
  if kind == "d" then return "it is a folder" end
  if not kind or kind == "?" then return nil end
  if self.place == core.files.real_path(log == "-" and "/dev/stdin" or log) then
    return "it is the log itself"
  end
  return why_precious(self.place)
end

return destination

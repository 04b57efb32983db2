-- The payload of a driver's snapshot record. Its head can be read without decoding any value.
--
--   snapshot = finished:u8 saved_at:i64 absorbed:i64 open:i64 work:s1 on_worker:s1 preview:s2 body
--
-- A field `sN` is a size of N bytes and then that many; the body is what `mw.encode` gives.
local check = require "mw.check"

local snapshot = {}

local HEAD = "<Bi8i8i8s1s1s2"
local MOST_FIELDS, MOST_LOOKED_AT = 8, 1000

---@class (private) mw.SnapshotHead
---@field finished boolean
---@field saved_at integer
---@field absorbed integer results that the state has taken in
---@field open integer tasks
---@field work string a digest, or empty if there is none
---@field on_worker string likewise
---@field preview string of the state

---A line for people, of bounded size whatever the state's.
---@param state any
---@return string
function snapshot.preview(state)
  if type(state) ~= "table" then return check.show(state) end
  local fields = {}
  for key, value in next, state do
    local is_name = type(key) == "string" and #key <= 40 and key:find("^[%a_][%w_]*$")
    fields[#fields + 1] = ("%s = %s"):format(is_name and key or "[" .. check.show(key) .. "]",
      type(value) == "table" and "{...}" or check.show(value))
    if #fields == MOST_LOOKED_AT then break end
  end
  table.sort(fields)
  if #fields > MOST_FIELDS then fields[MOST_FIELDS + 1] = "..." end
  local shown = table.concat(fields, ", ", 1, math.min(#fields, MOST_FIELDS + 1))
  return #fields == 0 and "{}" or ("{ %s }"):format(shown)
end

---@param head mw.SnapshotHead
---@param body string
---@return string
function snapshot.pack(head, body)
  return HEAD:pack(head.finished and 1 or 0, head.saved_at, head.absorbed, head.open, head.work,
    head.on_worker, head.preview) .. body
end

---@param bytes string
---@return mw.SnapshotHead head
---@return string body
function snapshot.unpack(bytes)
  local finished, saved_at, absorbed, open, work, on_worker, preview, rest = HEAD:unpack(bytes)
  return {
    finished = finished == 1, saved_at = saved_at, absorbed = absorbed, open = open, work = work,
    on_worker = on_worker, preview = preview,
  }, bytes:sub(rest)
end

return snapshot

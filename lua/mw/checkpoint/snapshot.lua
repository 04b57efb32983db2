-- The payload of a driver's snapshot record. Its head can be read without decoding any value.
--
--   snapshot = finished:u8 saved_at:i64 absorbed:i64 open:i64 work:s1 callbacks:s1 preview:s2 body
--
-- A field `sN` is a size of N bytes and then that many; the body is what `mw.encode` gives.
local snapshot = {}

local HEAD = "<Bi8i8i8s1s1s2"

---@class (private) mw.SnapshotHead
---@field finished boolean
---@field saved_at integer
---@field absorbed integer results that the state has taken in
---@field open integer tasks
---@field work string a digest, or empty if there is none
---@field callbacks string likewise, of `setup` and `on_worker`
---@field preview string of the state

---@param head mw.SnapshotHead
---@param body string
---@return string
function snapshot.pack(head, body)
  return HEAD:pack(head.finished and 1 or 0, head.saved_at, head.absorbed, head.open, head.work,
    head.callbacks, head.preview) .. body
end

---@param bytes string
---@return mw.SnapshotHead head
---@return string body
function snapshot.unpack(bytes)
  local finished, saved_at, absorbed, open, work, callbacks, preview, rest = HEAD:unpack(bytes)
  return {
    finished = finished == 1, saved_at = saved_at, absorbed = absorbed, open = open, work = work,
    callbacks = callbacks, preview = preview,
  }, bytes:sub(rest)
end

return snapshot

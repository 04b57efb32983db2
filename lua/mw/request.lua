-- What a worker can ask of its master. csrc/engine/request.h describes each request.
local request = {}

request.MODULE, request.LEAVE, request.MANIFEST = 1, 2, 3
request.READ, request.WRITE, request.COMMIT = 4, 5, 6

---The bytes of a file in one request.
request.PIECE = 1 << 20

local GRANTED, MISSING = 0, 2

---@param runner mw.Runner
---@param verb integer
---@param about? { index: integer?, goes_on: boolean?, fields: string?, bytes: string? }
---@return string? answer
---@return string? why_not
---@return boolean? is_missing
function request.ask(runner, verb, about)
  about = about or {}
  local head = string.pack("<BI4B", verb, about.index or 0, about.goes_on and 1 or 0)
  local kind, bytes = runner:ask(head .. (about.fields or ""), about.bytes)
  if kind == GRANTED then return bytes end
  return nil, bytes or "the worker has been dismissed", kind == MISSING
end

---Lists what a task may ask about.
---@param entries string[]
---@return string
function request.permit(entries)
  local parts, offset = { string.pack("<I4", #entries) }, 4 * (#entries + 1)
  for i, entry in ipairs(entries) do
    parts[i + 1], offset = string.pack("<I4", offset), offset + #entry + 1
  end
  return table.concat(parts) .. table.concat(entries, "\0") .. "\0"
end

return request

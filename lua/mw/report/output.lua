-- Writes a report. A file appears whole or not at all.
local core = require "mw.core"

local output = {}

local STREAMS, OWNER_ONLY = { io.stdout, io.stderr }, tonumber("600", 8)

---@param file file*
---@param produce fun(put: fun(text: string))
---@return string? problem
local function fill(file, produce)
  local problem
  produce(function(text)
    if not problem then problem = select(2, file:write(text)) end
  end)
  return problem or select(2, file:flush())
end

---@param path string
---@param mode "wb"|"ab"
---@param produce fun(put: fun(text: string))
---@return string? problem
local function fill_path(path, mode, produce)
  local file <close>, problem = io.open(path, mode)
  if not file then return (problem or ""):sub(#path + 3) end
  return fill(file, produce) or select(2, file:close()) --[[@as string?]]
end

---@param old string
---@param draft string
---@return string? problem
local function inherit(old, draft)
  return (select(2, core.system.create_file(draft, "", core.system.mode_of(old) or OWNER_ONLY)))
end

---A pipe, a device or a file that the caller has opened is written directly.
---@param to mw.Destination
---@param produce fun(put: fun(text: string))
---@return string? problem
function output.write(to, produce)
  if STREAMS[to.descriptor] then return fill(STREAMS[to.descriptor], produce) end
  local kind = core.files.look(to.place)
  if to.descriptor or kind == "?" then return fill_path(to.path, "ab", produce) end
  local draft = ("%s.mw-report-%x"):format(to.place:match("^.*/") or "", math.random(0))
  local _ <close> = setmetatable({}, { __close = function() os.remove(draft) end })
  return kind and inherit(to.place, draft) or fill_path(draft, "wb", produce)
    or (select(2, os.rename(draft, to.place)))
end

return output

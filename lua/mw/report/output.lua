-- The file that a report goes to. It appears whole or not at all, and never in place of a log.
local core = require "mw.core"

local output = {}

---@param path string
---@return boolean
local function is_standard(path) return path == "-" or path == "/dev/stdout" end

---@param path string
---@param log string the path of the log that is read
---@return string? why it must not be written
function output.objection(path, log)
  if path == "" then return "the name is empty" end
  local place = is_standard(path) and "/dev/stdout" or path
  local kind = core.files.look(place)
  if kind == "d" then return "it is a folder" end
  if not kind or kind == "?" then return nil end
  local real = core.files.real_path(place)
  if real and real == core.files.real_path(log == "-" and "/dev/stdin" or log) then
    return "it is the log itself"
  end
  local file <close> = not is_standard(path) and io.open(path, "rb") or nil
  local head = file and file:read(64) or ""
  return head:find('^[\239\187\191]*{%s*"event"%s*:') and "it holds a log" or nil
end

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

---A pipe or a device is written directly.
---@param path string
---@param produce fun(put: fun(text: string))
---@return string? problem
function output.write(path, produce)
  if is_standard(path) then return fill(io.stdout, produce) end
  local is_direct = core.files.look(path) == "?"
  local target = not is_direct and core.files.real_path(path) or path
  local draft = is_direct and path
    or ("%s.mw-report-%x"):format(target:match("^.*/") or "", math.random(0))
  local file, problem = io.open(draft, "wb")
  if not file then return (problem or ""):sub(#draft + 3) end
  local _ <close> = setmetatable({}, { __close = function()
    if io.type(file) == "file" then file:close() end
    if not is_direct then os.remove(draft) end
  end })
  problem = fill(file, produce) or select(2, file:close()) --[[@as string?]]
  if problem or is_direct then return problem end
  return (select(2, os.rename(draft, target)))
end

return output

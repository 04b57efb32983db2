-- The files that jobs need. A function that cannot do its work raises an error that names the file.
local core = require "mw.core"
local paths = require "mw.path"

local files = {}

files.PRIVATE, files.PRIVATE_PROGRAM = tonumber("600", 8), tonumber("700", 8)
files.PROGRAM = tonumber("777", 8)

---The disk is asked where a ".." leads, since it may follow a link.
---@param path string
---@return string
function files.absolute(path)
  local climb, rest = path:match("^(.*%.%.)/+(.*)$")
  local start = climb and core.files.real_path(climb)
  return paths.resolve(start or core.current_folder() or "/", start and rest or path)
end

---@param path string
---@return string
function files.read(path)
  local file <close>, problem = io.open(path, "rb")
  if not file then error("cannot read " .. problem, 0) end
  local bytes, why = file:read("a")
  return bytes or error(("cannot read %s: %s"):format(path, why), 0)
end

local END_BYTES = 4096

---Removes the file. Returns its two ends, or nil if there is no such file.
---@param path string
---@return string?
function files.take_ends(path)
  local file <close> = io.open(path, "rb")
  if not file then return nil end
  os.remove(path)
  local head = file:read(END_BYTES) or ""
  file:seek("set", math.max(#head, (file:seek("end") or 0) - END_BYTES))
  return head .. (file:read(END_BYTES) or "")
end

---The file appears whole or not at all, and is never more open than `mode`.
---@param path string
---@param bytes string
---@param mode integer
function files.write(path, bytes, mode)
  local draft = ("%s.%x"):format(path, math.random(0))
  local ok, problem = core.system.create_file(draft, bytes, mode)
  if ok then ok, problem = os.rename(draft, path) end
  if ok then return end
  os.remove(draft)
  error(("cannot write %s: %s"):format(path, problem), 0)
end

local JOBS = "mw-jobs-"

---Makes a folder for job scripts and their output, in the first of these that allows it.
---@param parents string[]
---@return string path
function files.make_job_folder(parents)
  local problems = {}
  for i, parent in ipairs(parents) do
    local path, problem = core.system.make_folder(parent:gsub("/$", "") .. "/" .. JOBS)
    if path then return path end
    problems[i] = ("%s (%s)"):format(parent, problem)
  end
  error("cannot make a folder for the jobs in " .. table.concat(problems, " or "), 0)
end

---Leaves any other folder alone, since the path may come from a file.
---@param path string
function files.remove_job_folder(path)
  if path:sub(-#JOBS - 7, -7) == "/" .. JOBS then core.files.remove(path) end
end

return files

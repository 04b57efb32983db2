-- Running one program for a job, and wording how it went wrong.
local core = require "mw.core"
local failure = require "mw.failure"
local job = require "mw.exec.job"

local program = {}

local MOST_OUTPUT, MOST_ERRORS, TAIL = 64 << 20, 1 << 20, 2000

---@param order mw.JobOrder
---@param name string
---@return boolean
local function inherits(order, name)
  for _, pattern in ipairs(order.inherits or { "" }) do
    if name:find(pattern) then return true end
  end
  return false
end

---@param order mw.JobOrder
---@param folder? string
---@return string[]?
local function environment_for(order, folder)
  if not (order.env or order.inherits or (folder and folder ~= order.folder)) then return nil end
  local variables, list = {}, {}
  for name, value in pairs(core.environment()) do
    if inherits(order, name) then variables[name] = name == "PWD" and folder or value end
  end
  for name, value in pairs(order.env or {}) do variables[name] = value or nil end
  for name, value in pairs(variables) do list[#list + 1] = name .. "=" .. value end
  table.sort(list)
  return list
end

---The system would look on the worker's own PATH.
---@param name string
---@param order mw.JobOrder
---@param folder? string
---@return string
local function locate(name, order, folder)
  local search = not name:find("/") and order.env and order.env.PATH or ""
  for each in search:gmatch("[^:]+") do
    local file = each .. "/" .. name
    if core.files.look(file:find("^/") and file or (folder or ".") .. "/" .. file) == "x" then
      return file
    end
  end
  return name
end

---The system says that a script is missing when it is its interpreter that is.
---@param file string
---@param folder? string
---@return string?
local function blame_interpreter(file, folder)
  local place = file:find("^/") and file or file:find("/") and (folder or ".") .. "/" .. file
  local script <close> = place and core.files.look(place) == "x" and io.open(place, "rb") or nil
  local line = script and (script:read(256) or ""):match("^#!%s*([^\n]*)")
  if line and line:find("\r$") then return "its lines end in CR LF; save it with Unix line ends" end
  return line and not core.files.look(line:match("%S*"))
    and ("there is no '%s' to run it"):format(line:match("%S*")) or nil
end

---@class (private) mw.Streams
---@field folder? string where it runs
---@field stdin? string files on the worker
---@field stdout? string
---@field stderr? string
---@field logs? { stdout: string, stderr: string } files for what is too long to capture
---@field input? string
---@field timeout? number

---@param servant mw.Servant
---@param order mw.JobOrder
---@param words string[]
---@param streams mw.Streams
---@return mw.Running running
---@return mw.CommandResult
---@return "alone"|"timeout"|"overflow" ending
function program.run(servant, order, words, streams)
  local name, logs = words[1], streams.logs
  local file = locate(name, order, streams.folder)
  if order.nice then
    words = table.move(words, 2, #words, 6, { "nice", "-n", tostring(order.nice), "--", file })
    file = "nice"
  end
  local running, result, ending = core.run_command {
    words = words,
    program = file,
    environment = environment_for(order, streams.folder),
    folder = streams.folder,
    input = streams.input,
    input_file = streams.stdin,
    output = {
      file = streams.stdout,
      limit = logs and job.SPILLS_AT or MOST_OUTPUT,
      spill = logs and logs.stdout,
      is_strict = not logs,
    },
    errors = {
      file = streams.stderr,
      limit = logs and job.SPILLS_AT or MOST_ERRORS,
      spill = logs and logs.stderr,
    },
    timeout = streams.timeout,
    is_interruptible = servant.engine ~= nil,
  }
  if not running then
    result = not ending and blame_interpreter(file, streams.folder) or result
    failure.raise("error",
      ("cannot %s '%s': %s"):format(ending and "follow" or "run", name, result))
  end
  ---@cast running mw.Running
  ---@cast result mw.CommandResult
  if ending == "interrupt" then error("interrupted!", 0) end
  result.host, result.site = core.identity(), servant.site
  return running, result, ending --[[@as "alone"]]
end

---@param file string
---@return string
function program.tail_of(file)
  local stream <close> = io.open(file, "rb")
  if not stream then return "" end
  stream:seek("set", math.max(0, stream:seek("end") - TAIL))
  return stream:read("a") or ""
end

---Nil if it has succeeded.
---@param label string
---@param result mw.CommandResult
---@param ending string
---@param accept table<integer, true>|true
---@param streams mw.Streams
---@return "error"|"exit"|"timeout"|nil kind
---@return string message
function program.judge(label, result, ending, accept, streams)
  local kind, how
  if ending == "timeout" then
    kind, how = "timeout", ("ran past its timeout of %g s"):format(streams.timeout)
  elseif ending == "overflow" then
    kind, how = "error", "printed more than the limit of 64 MiB; give it a file as 'stdout'"
  elseif accept == true or accept[result.exit_code] then
    return nil, ""
  elseif result.signal then
    kind, how = "exit", ("was killed by signal %d"):format(result.signal)
  else
    kind, how = "exit", ("exited with status %d"):format(result.exit_code)
  end
  local said = streams.stderr and program.tail_of(streams.stderr) or result.stderr:sub(-TAIL)
  if #said == TAIL then said = said:match("\n(.+)$") or said end
  said = said:gsub("%s+$", "")
  return kind, ("%s %s%s"):format(label, how, said ~= "" and ":\n" .. said or "")
end

return program

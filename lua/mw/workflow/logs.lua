-- What each task has printed, and a table of how each has fared, in the workflow's own folder.
local core = require "mw.core"
local job = require "mw.exec.job"
local manifest = require "mw.exec.manifest"

local logs = {}

local LONGEST_NAME = 200

---@param folder string
---@param name string of a task
---@return string path less ".out" or ".err"
function logs.of(folder, name)
  local safe = name:gsub("[/%%%c]", function(byte) return ("%%%02X"):format(byte:byte()) end)
  if #safe > LONGEST_NAME then
    safe = safe:sub(1, LONGEST_NAME - 33) .. "-"
      .. manifest.hex(core.digest(false, name) --[[@as string]])
  end
  return folder .. "/tasks/" .. safe
end

---@param stem string
function logs.clear(stem)
  os.remove(stem .. ".out")
  os.remove(stem .. ".err")
end

---@param file string
---@param text? string
local function append(file, text)
  if not text or text == "" then return end
  local stream <close>, problem = io.open(file, "ab")
  if stream then problem = select(2, stream:write(text)) or select(2, stream:flush()) end
  if problem then core.say("cannot keep a task's output: " .. problem) end
end

---Output that was too long to capture has come as a file already.
---@param stem string
---@param outcome mw.JobOutcome
function logs.add(stem, outcome)
  local failure = outcome.failure
  local result =
    outcome.result or (failure and type(failure.value) == "table" and failure.value) or {}
  for ending, text in pairs { [".out"] = result.stdout, [".err"] = result.stderr } do
    if #text < job.SPILLS_AT or not core.files.look(stem .. ending) then
      append(stem .. ending, text)
    end
  end
  if failure then
    append(stem .. ".err", ("mw: %s\n"):format(failure.message:match("[^\n]*"):gsub(":$", "")))
  end
end

---A result holds only the end of long output. This one reads all of that from the logs on demand.
---@param result? mw.CommandResult
---@param stem string
---@return mw.CommandResult?
function logs.complete(result, stem)
  if not result or math.max(#result.stdout, #result.stderr) < job.SPILLS_AT then return result end
  local whole, files = {}, { stdout = stem .. ".out", stderr = stem .. ".err" }
  for name, value in pairs(result) do
    if not files[name] or #value < job.SPILLS_AT then whole[name] = value end
  end
  return setmetatable(whole, {
    __index = function(_, name)
      local stream <close> = files[name] and io.open(files[name], "rb")
      return stream and stream:read("a") or result[name]
    end,
  })
end

local COLUMNS = { "task", "state", "reused", "exit_code", "seconds", "cpu_seconds", "host", "site" }

---@param folder string
---@param tasks mw.FlowTask[]
function logs.write_table(folder, tasks)
  local lines = { table.concat(COLUMNS, "\t") }
  for i, task in ipairs(tasks) do
    local result = task.result or {}
    local function time(seconds) return seconds and ("%.3f"):format(seconds) or "" end
    lines[i + 1] = table.concat({
      (task.name:gsub("%c", " ")), task.state, task.reused and "yes" or "no",
      result.exit_code or "",
      time(result.seconds), time(result.cpu_seconds), result.host or "",
      ((result.site or ""):gsub("%c", " ")),
    }, "\t")
  end
  os.remove(folder .. "/tasks.tsv")
  append(folder .. "/tasks.tsv", table.concat(lines, "\n") .. "\n")
end

return logs

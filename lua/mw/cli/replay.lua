-- `mw replay`: runs a failed task again, in this process.
local check = require "mw.check"
local core = require "mw.core"
local json = require "mw.json"
local screen = require "mw.screen"

local replay = {}

local FAILED, WRONG_USE = 1, 2

---@param parser table
function replay.describe(parser)
  parser:summary("Run a failed task again, in one process.")
  parser:description("Run a failed task again, in one process. A run with a log or a checkpoint"
    .. " saves each in a file, which the failure names. This runs the code in the file.")
  parser:argument("file", "The saved task.")
  parser:flag("--no-timeout", "Let it run past the timeout that it had.")
end

---@param about table
---@return string
local function introduce(about)
  local words = { about.name and ("task '%s'"):format(about.name) or "a task" }
  words[#words + 1] = about.index and ("(item %d)"):format(about.index)
  words[#words + 1] = about.at and "from " .. about.at
  local host, message = about.host or "its worker", about.message:match("[^\n]*"):gsub(":$", "")
  return screen.printable(("replaying %s, which failed (%s) on %s: %s")
    :format(table.concat(words, " "), about.kind, host, message))
end

---Leaves out what differs for no fault of the task's: how far it had come, and where a task of its
---own has run.
---@param message string
---@return string
local function gist(message)
  return (message:match("[^\n]*"):gsub("^the worker cannot decode the task: ", "")
    :gsub(" on worker %d+ %b()", ""):gsub("^%(no message%)$", ""))
end

---@param failure mw.Failure
---@param about table
local function tell_failure(failure, about)
  local is_same = failure.kind == about.kind
    and gist(json.decode(json.encode(failure.message))) == gist(about.message)
  local traceback = (failure.traceback or ""):gsub("\n\t%(%.%.%.tail calls%.%.%.%)$", "")
  io.stdout:flush()
  io.stderr:write(("mw: it failed %s (%s): %s\n"):format(is_same and "again" or "in another way",
    failure.kind, failure.message), traceback, traceback ~= "" and "\n" or "")
  if not is_same and about.message:find("\n") then
    core.say("it had failed so: " .. about.message)
  end
end

---@param folder string
---@return string?
local function suggest(folder)
  local names = {}
  for _, name in ipairs(core.system.list_folder(folder) or {}) do
    names[#names + 1] = name:match("^.*%.task$")
  end
  table.sort(names)
  return names[1] and ("it is a folder; give one of its %s, such as %s")
    :format(screen.count(#names, "saved task"), names[1])
end

---@param arguments { file: string, no_timeout: boolean? }
---@return integer status
function replay.run(arguments)
  local saved, problem = require("mw.replay.file").read(arguments.file)
  if not saved then
    core.say(screen.printable(("cannot replay '%s': %s")
      :format(arguments.file, suggest(arguments.file) or problem)))
    return WRONG_USE
  end
  require "mw"
  core.say(introduce(saved.about))
  if saved.about.kind == "crash" then core.say("it may end this process too") end
  local failure, results = require("mw.replay.stage").run(saved, not arguments.no_timeout)
  if failure then
    tell_failure(failure, saved.about)
    return FAILED
  end
  ---@cast results table
  for i = 1, results.n do io.write(check.sketch(results[i]), i < results.n and "\t" or "\n") end
  io.stdout:flush()
  core.say("this time it succeeded")
  return 0
end

return replay

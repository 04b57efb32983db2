-- `mw cancel`: cancels a live run, or some of its tasks.
local core = require "mw.core"
local portrait = require "mw.cli.portrait"
local runs = require "mw.cli.runs"
local screen = require "mw.screen"

local cancel = {}

local FAILED, WRONG_USE = 1, 2

---@param parser table
function cancel.describe(parser)
  parser:summary("Cancel a live run, or some of its tasks.")
  parser:description("Cancel a live run, or some of its tasks. Its checkpoint keeps what is done.")
  runs.describe(parser)
  parser:option("--task", "Cancel only the tasks of this name, and let the run go on.")
    :argname("NAME")
end

---@param targets mw.Target[]
local function refuse_several(targets)
  local titles = {}
  for i, target in ipairs(targets) do
    local who = target.pid ~= (targets[i - 1] or {}).pid and (runs.ask(target, "I") or target.label)
    titles[#titles + 1] = who and (type(who) == "table" and portrait.title(who) or who) or nil
  end
  core.say("say which run to cancel, by its pid:\n  " .. table.concat(titles, "\n  "))
end

---@param arguments table
---@return integer status
function cancel.run(arguments)
  if arguments.task == "" then
    core.say("bad --task (a name expected, got nothing)")
    return WRONG_USE
  end
  local targets, refusal = runs.find(arguments)
  if not targets then return refusal --[[@as integer]] end
  if targets[1].pid ~= targets[#targets].pid then
    refuse_several(targets)
    return WRONG_USE
  end
  local count, title = 0, nil
  local inquiry = arguments.task and "T" .. arguments.task or "C"
  local status = runs.ask_all(arguments, targets, inquiry, function(answer)
    count, title = count + answer.cancelled, title or portrait.title(answer)
  end)
  if not title then return status end
  if arguments.task and count == 0 then
    core.say(("%s has no task named '%s' in its pool, where a workflow's comes once it is ready")
      :format(title, screen.printable(arguments.task)))
    return FAILED
  end
  local tasks = screen.count(count, "task")
  io.write(arguments.task and ("cancelled %s of %s\n"):format(tasks, title)
    or ("cancelled %s, with %s open\n"):format(title, tasks))
  return status
end

return cancel

-- `mw run` for a workflow file.
local check = require "mw.check"
local core = require "mw.core"
local failures = require "mw.failure"
local load = require "mw.workflow.load"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local session = require "mw.workflow.session"

local run_workflow = {}

local FAILED, WRONG_USE = 1, 2

---@param file string
---@return string
local function shown(file) return path.within(core.current_folder() or "/", file) or file end

---@param failure mw.Failure
---@param logs string
local function tell_failure(failure, logs)
  local tries = failure.attempts > 1 and (" after %d attempts"):format(failure.attempts) or ""
  local log = core.files.look(logs .. ".err") and ("\n  see %s.err"):format(shown(logs)) or ""
  if failure.replay then log = log .. "\n  " .. failures.how_to_replay(failure.replay) end
  core.say(problem.word(failure.submitted, "task '%s' failed%s%s: %s%s", failure.name,
    failure.host and " on " .. failure.host or "", tries, failure.message:gsub("\n", "\n  "), log))
end

---@param outcome mw.FlowOutcome
local function tell_outcome(outcome)
  local stats = outcome.stats
  local parts = { ("%d of %d tasks done"):format(stats.done, stats.submitted) }
  if stats.reused > 0 then
    parts[1] = ("%s (%d by an earlier run)"):format(parts[1], stats.reused)
  end
  if stats.failed > 0 then parts[#parts + 1] = stats.failed .. " failed" end
  if stats.cancelled > 0 then
    parts[#parts + 1] =
      stats.cancelled .. (outcome.stopped and " stopped by the monitor" or " not run")
  end
  if outcome.why and (stats.failed == 0 or not outcome.why:find("^task '.*' failed$")) then
    core.say(problem.printable(outcome.why))
  end
  core.say(("%s in %.1f s"):format(table.concat(parts, ", "), stats.seconds))
end

---@param file string
---@param flags { keep_going: boolean?, retries: integer?, dry_run: boolean? }
---@return integer status
local function run(file, flags)
  local graph = load.file(file)
  local given = session.read_options({ keep_going = flags.keep_going, retries = flags.retries },
    path.base(file))
  given.on_failure = tell_failure
  if flags.dry_run then
    local steps = session.rehearse(graph, given)
    for _, step in ipairs(steps) do
      io.write(problem.word(nil, "%s: %s\n", step.name, step.command))
    end
    if #steps == 0 then core.say("no task is left to do") end
    return 0
  end
  local outcome = session.run(graph, given)
  tell_outcome(outcome)
  return outcome.ok and 0 or FAILED
end

---@param file string
---@param flags { keep_going: boolean?, retries: integer?, dry_run: boolean? }
---@return integer status
function run_workflow.run(file, flags)
  local ran, status, message = pcall(problem.catch, run, file, flags)
  if ran and status then return status end
  message = ran and message or check.reason(status)
  for line in message:gmatch("[^\n]+") do core.say(line) end
  return ran and WRONG_USE or FAILED
end

return run_workflow

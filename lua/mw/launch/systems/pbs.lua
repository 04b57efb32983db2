-- OpenPBS and PBS Professional. A job is a subjob of an array, such as 12[3].server, or else a
-- plain one, since an array has at least two.
local batch = require "mw.launch.batch"
local program = require "mw.system.program"
local script = require "mw.launch.script"

local pbs = batch.system {
  directive = "#PBS",
  id = "$PBS_JOBID",
  flags = function(at, slots, folder, name)
    local settings = at.settings
    local memory = settings.memory and (":mem=%dmb"):format(batch.mebibytes(settings.memory))
    return {
      { "-N", name },
      { "-S", script.shell(at) },
      { "-j", "oe", "-o", folder .. "/" },
      { "-m", "n" },
      { "-l", ("select=1:ncpus=%d%s"):format(slots, memory or "") },
      settings.queue ~= nil and { "-q", settings.queue },
      settings.account ~= nil and { "-A", settings.account },
      settings.walltime ~= nil and { "-l", "walltime=" .. batch.clock_time(settings.walltime) },
    }
  end,
  command = function(count)
    return count > 1 and { "qsub", "-r", "y", "-J", "1-" .. count } or { "qsub" }
  end,
  ids = function(answer, count)
    local number, brackets, server = ("\n" .. answer):match("\n(%d+)([%[%]]*)(%.[%w_.:@-]+)")
    if not number or (brackets == "[]") ~= (count > 1) then return nil end
    return count > 1 and batch.numbered(number .. "[%d]" .. server, count) or { number .. server }
  end,
  output_file = function(id) return id .. ".OU" end,
}

-- False marks the states of a job that has ended. Any that is not here counts as pending.
local STATES = {
  R = "running", S = "suspended", U = "suspended", E = "ending", F = false, X = false,
}

---Both commands fail for a job that has ended, and still deal with the others.
---@param words mw.Invocation
---@return string output
local function run(words)
  local ending = program.try(words)
  local complaints = ending.errors:gsub("[^\n]*Unknown Job Id[^\n]*", "")
    :gsub("[^\n]*Job has finished[^\n]*", "")
  if not ending.ok and (complaints == ending.errors or complaints:find("%S")) then
    program.blame(words[1], ending)
  end
  return ending.output
end

-- Only the long format never cuts an id short.
function pbs.query(_, ids)
  local states, reasons, names, id = {}, {}, {}, nil
  local arrays = batch.arrays_of(ids, "%[%d+%]", "[]")
  local listing = run(program.words("qstat", "-f", "-w", "-t", arrays))
  for line in listing:gmatch("[^\n]+") do
    id = line:match("^Job Id: (%S+)") or id
    local name, value = line:match("^%s+([%w_]+) = (.*)")
    if id and name == "comment" then reasons[id] = value end
    if id and name == "Job_Name" then names[id] = value end
    if id and name == "job_state" and STATES[value] ~= false then
      states[id] = STATES[value] or "pending"
    end
  end
  return states, reasons, names
end

function pbs.cancel(_, ids) run(program.words("qdel", ids)) end

function pbs.cancel_named(at, name)
  local ids = {}
  for id in program.run { "qselect", "-N", name }:gmatch("%S+") do ids[#ids + 1] = id end
  if #ids > 0 then pbs.cancel(at, ids) end
end

return pbs

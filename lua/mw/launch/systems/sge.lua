-- Grid Engine. A job is a task of an array, such as 12.3.
local batch = require "mw.launch.batch"
local core = require "mw.core"
local program = require "mw.system.program"
local script = require "mw.launch.script"

local USUAL_ENVIRONMENT = "smp"

---@param at mw.Site
---@return boolean
local function names_environment(at)
  return (" " .. table.concat(at.settings.extra, " ") .. " "):find(" -pe ", 1, true) ~= nil
end

local sge = batch.system {
  directive = "#$",
  id = "$JOB_ID.$SGE_TASK_ID",
  special = "%$",
  -- With -notify, USR1 announces a suspension, and USR2 a kill.
  setup = "trap '' USR1",
  flags = function(at, slots, folder, name)
    local settings = at.settings
    return {
      { "-N", name },
      { "-S", script.shell(at) },
      { "-cwd", "-j", "y", "-o", folder .. "/" },
      { "-notify" },
      slots > 1 and not names_environment(at)
        and { "-pe", at.memo.environment or USUAL_ENVIRONMENT, tostring(slots) },
      settings.queue ~= nil and { "-q", settings.queue },
      settings.account ~= nil and { "-A", settings.account },
      settings.walltime ~= nil and { "-l", "h_rt=" .. batch.clock_time(settings.walltime) },
      -- A request is multiplied by the slots.
      settings.memory ~= nil
        and { "-l", ("mem_free=%dM"):format(batch.mebibytes(settings.memory / slots)) },
    }
  end,
  command = function(count) return { "qsub", "-terse", "-t", "1-" .. count } end,
  ids = function(answer, count)
    local array = ("\n" .. answer):match("\n(%d+)%.%d+%-%d+:%d+")
    return array and batch.numbered(array .. ".%d", count)
  end,
  output_file = function(id, name) return name .. ".o" .. id end,
}

-- Several slots on one host need a parallel environment, and each site names its own.
function sge.prepare(at)
  if at.slots == 1 or names_environment(at) then return end
  local names = USUAL_ENVIRONMENT .. "\n" .. program.try { "qconf", "-spl" }.output
  for name in names:gmatch("%S+") do
    local rules = program.try { "qconf", "-sp", name }.output
    local choice = program.words("qselect", "-pe", name,
      at.settings.queue and { "-q", at.settings.queue } or {})
    if rules:find("allocation_rule%s+%$pe_slots") and program.try(choice).ok then
      at.memo.environment = name
      return
    end
  end
  core.say(at.label .. ": no parallel environment keeps a job on one host, so each job has 1 slot")
  at.slots = 1
end

---@param letters string
---@return mw.JobState
local function state_of(letters)
  if letters:find("d") then return "ending" end
  if letters:find("E") then return "failed" end
  if letters:find("[sST]") then return "suspended" end
  return letters:find("[rt]") and "running" or "pending"
end

---@param array string
---@return string
local function error_of(array)
  local details = program.try { "qstat", "-j", array }.output
  return details:match("error reason%s+%d+:%s*([^\n]+)") or "state Eqw"
end

function sge.query(_, ids)
  local states, reasons, names, errors = {}, {}, {}, {}
  local listing = program.run { "qstat", "-xml", "-g", "d", "-s", "prs", "-u", "$user" }
  if not listing:find("</job_info>", 1, true) then
    error("qstat gave no list of jobs" .. program.last_words(listing), 0)
  end
  for entry in listing:gmatch("<job_list(.-)</job_list>") do
    local array, task = entry:match("<JB_job_number>(%d+)<"), entry:match("<tasks>(%d+)<")
    if array and task then
      local id = array .. "." .. task
      states[id], names[id] = state_of(entry:match("<state>(%a*)<")), entry:match("<JB_name>(.-)<")
    end
  end
  for _, id in ipairs(ids) do
    if states[id] == "failed" then
      local array = id:match("^%d+")
      errors[array] = errors[array] or error_of(array)
      reasons[id] = errors[array]
    end
  end
  return states, reasons, names
end

function sge.cancel(_, ids) program.run(program.words("qdel", ids)) end

function sge.cancel_named(_, name) program.run { "qdel", name } end

return sge

-- Slurm. A job is a task of an array, such as 12_3.
local batch = require "mw.launch.batch"
local core = require "mw.core"
local program = require "mw.system.program"

local slurm = batch.system {
  directive = "#SBATCH",
  id = "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID",
  special = "[%%\\]",
  flags = function(at, slots, folder, name)
    local settings = at.settings
    return {
      { "--job-name=" .. name },
      { "--output=" .. folder .. "/%A_%a.out" },
      { "--nodes=1", "--ntasks=1", "--cpus-per-task=" .. slots },
      settings.queue ~= nil and { "--partition=" .. settings.queue },
      settings.account ~= nil and { "--account=" .. settings.account },
      settings.walltime ~= nil and { "--time=" .. batch.clock_time(settings.walltime) },
      settings.memory ~= nil and { ("--mem=%dM"):format(batch.mebibytes(settings.memory)) },
    }
  end,
  command = function(count) return { "sbatch", "--parsable", "--array=1-" .. count } end,
  ids = function(answer, count)
    local array = ("\n" .. answer .. "\n"):match("\n(%d+)[;\n]")
    return array and batch.numbered(array .. "_%d", count)
  end,
  output_file = function(id) return id .. ".out" end,
}

-- False marks the states of a job that has ended. Any that is not here counts as pending.
local STATES = {
  RUNNING = "running", RESIZING = "running", SIGNALING = "running",
  SUSPENDED = "suspended", STOPPED = "suspended",
  COMPLETING = "ending", STAGE_OUT = "ending",
  SPECIAL_EXIT = "failed",
  BOOT_FAIL = false, CANCELLED = false, COMPLETED = false, DEADLINE = false, FAILED = false,
  NODE_FAIL = false, OUT_OF_MEMORY = false, PREEMPTED = false, TIMEOUT = false,
}

-- Slurm keeps such a job pending for ever.
local HOPELESS = {
  BadConstraints = true, PartitionConfig = true, PartitionTimeLimit = true,
  AssocMaxWallDurationPerJobLimit = true, QOSMaxWallDurationPerJobLimit = true,
  ["launch failed requeued held"] = true,
}
-- Slurm may give this reason for a time limit too, before it settles on the precise one.
local ADVICE = { PartitionConfig = "; lower slots or memory, or else walltime" }

-- A user's defaults for the commands could hide our jobs, or have scancel ask questions.
local PLAIN = { "env" }
for name in ([[SQUEUE_ACCOUNT SQUEUE_LICENSES SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_QOS
  SCANCEL_ACCOUNT SCANCEL_INTERACTIVE SCANCEL_NAME SCANCEL_PARTITION SCANCEL_QOS
  SCANCEL_STATE]]):gmatch("%S+") do
  PLAIN = program.words(PLAIN, "-u", name)
end

---@param words string[]
---@return string
local function run(words)
  local ending = program.try(program.words(PLAIN, words))
  if not ending.ok then program.blame(words[1], ending) end
  return ending.output
end

-- Asked for jobs by id, squeue fails in the same way for an ended job as for a dead controller.
function slurm.query()
  local states, reasons, names = {}, {}, {}
  local listing = run { "squeue", "--noheader", "--all", "--array", "--states=all",
    "--user=" .. core.system.user_id(), "--format=%i|%T|%r|%j" }
  for id, word, reason, name in listing:gmatch("([%d_]+)|([%u_]+)|([^|\n]*)|([^\n]*)") do
    local state = STATES[word]
    if state == nil then state = HOPELESS[reason] and "failed" or "pending" end
    states[id], names[id] = state or nil, name
    reasons[id] = not state and word or reason ~= "None" and reason .. (ADVICE[reason] or "") or nil
  end
  return states, reasons, names
end

function slurm.cancel(_, ids) run(program.words("scancel", "--quiet", ids)) end

function slurm.cancel_named(_, name)
  run { "scancel", "--quiet", "--user=" .. core.system.user_id(), "--name=" .. name }
end

return slurm

-- HTCondor. A job is a process of a cluster, such as 12.3. It needs no shared disk: the script, the
-- key and a bundle go by HTCondor's own file transfer.
local batch = require "mw.launch.batch"
local cargo = require "mw.launch.cargo"
local core = require "mw.core"
local files = require "mw.system.files"
local program = require "mw.system.program"
local script = require "mw.launch.script"
local site = require "mw.launch.site"

local condor = {}

-- The worker leaves by itself before its walltime. The limit is for one that does not.
local GRACE = 60

---@param at mw.Site
---@param slots integer
---@param ships boolean
---@return string
local function job_script(at, slots, ships)
  return script.write(at, slots, {
    -- The job is given no environment, but the shell has a PATH of its own.
    head = { "export PATH", "chmod 600 key" },
    id = "$1",
    key = "$PWD/key",
    bundle = ships and "$PWD/bundle" or nil,
  })
end

---@param at mw.Site
---@param count integer
---@param slots integer
---@param ships boolean
---@param job_name string
---@return string
local function description(at, count, slots, ships, job_name)
  local settings = at.settings
  local lines = {
    "universe = vanilla",
    "batch_name = " .. job_name,
    ("executable = job-%d.sh"):format(slots),
    "arguments = $(Cluster).$(Process)",
    "output = $(Cluster).$(Process).out",
    "error = $(Cluster).$(Process).out",
    "should_transfer_files = YES",
    "when_to_transfer_output = ON_EXIT",
    "transfer_input_files = " .. (ships and "key, bundle" or "key"),
    "encrypt_input_files = key",
    'transfer_output_files = ""',
    "want_graceful_removal = true",
    "notification = never",
    "request_cpus = " .. slots,
  }
  local function add(name, value) lines[#lines + 1] = value and name .. " = " .. value end
  add("request_memory", settings.memory and batch.mebibytes(settings.memory))
  add("accounting_group", settings.account)
  add("allowed_execute_duration", settings.walltime and math.ceil(settings.walltime) + GRACE)
  return table.concat(program.words(lines, settings.extra, "queue " .. count), "\n") .. "\n"
end

function condor.preview(at, count, slots)
  return ("%s\n# job-%d.sh:\n%s")
    :format(description(at, count, slots, true, site.UNNAMED), slots, job_script(at, slots, true))
end

---@param at mw.Site
---@param path string
local function hand_over(at, path)
  if not at.memo.owner then return end
  local given, problem = core.system.give_file(path, at.memo.owner)
  if not given then error(("cannot give %s the file %s"):format(at.memo.owner, problem), 0) end
end

---@param at mw.Site
---@param name string
---@param bytes string
---@param mode integer
local function place(at, name, bytes, mode)
  files.write(at.folder .. "/" .. name, bytes, mode)
  hand_over(at, at.folder .. "/" .. name)
end

-- HTCondor takes no jobs from root, so root's commands act as another user, who must reach and own
-- the jobs' files.
function condor.prepare(at)
  if core.system.user_id() == 0 then
    at.memo.owner = program.run { "condor_config_val", "USERNAME" }:match("%S+")
  end
  at:make_folder(at.memo.owner and "/tmp")
  place(at, "key", files.read(at.plan.key_file), files.PRIVATE)
  local made, bundle = pcall(cargo.bundle, at)
  if made then
    place(at, "bundle", bundle, files.PRIVATE)
  elseif at.settings.bundle then
    error(bundle, 0)
  else
    core.say(("%s: jobs can run only on hosts that have mwlua: %s"):format(at.label, bundle))
  end
  at.memo.ships = made
  hand_over(at, at.folder)
end

function condor.submit(at, count, slots, name)
  local ships = at.memo.ships
  place(at, ("job-%d.sh"):format(slots), job_script(at, slots, ships), files.PRIVATE_PROGRAM)
  place(at, "job.sub", description(at, count, slots, ships, name), files.PRIVATE)
  local answer = at:run_submission { "condor_submit", "-terse", "job.sub", folder = at.folder }
  local cluster, first, last = answer:match("(%d+)%.(%d+) %- %d+%.(%d+)")
  if not cluster then error("condor_submit gave no job id" .. program.last_words(answer), 0) end
  local ids = {}
  for process = tonumber(first), tonumber(last) do ids[#ids + 1] = cluster .. "." .. process end
  return ids
end

-- By JobStatus: idle, running, removed, completed, held, sending its output, suspended.
local STATES = { "pending", "running", "ending", "ending", "failed", "running", "suspended" }
local HELD_BY_USER = "1"

function condor.query(_, ids)
  local states, reasons, names = {}, {}, {}
  local listing = program.run(program.words("condor_q", batch.arrays_of(ids, "%..*", ""), "-af:j",
    "JobStatus", "HoldReasonCode", "JobBatchName", "HoldReason"))
  for id, status, code, name, reason in listing:gmatch("(%d+%.%d+) (%d+) (%S+) (%S+) ([^\n]*)") do
    states[id], names[id] = STATES[tonumber(status)] or "pending", name
    if states[id] == "failed" then
      states[id], reasons[id] = code == HELD_BY_USER and "pending" or "failed", "held: " .. reason
    end
  end
  return states, reasons, names
end

function condor.cancel(_, ids) program.run(program.words("condor_rm", ids)) end

function condor.cancel_named(_, name)
  program.run { "condor_rm", "-constraint", ('JobBatchName == "%s"'):format(name) }
end

function condor.take_output(at, id)
  return at.folder and files.take_ends(at.folder .. "/" .. id .. ".out")
end

return condor

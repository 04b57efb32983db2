-- Turns the keys of a submit description into one job.
local arithmetic = require "mw.workflow.dagman.arithmetic"
local jobs = require "mw.exec.job"
local lines = require "mw.workflow.dagman.lines"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local transfer = require "mw.workflow.dagman.transfer"
local truth = require("mw.workflow.dagman.macros").truth
local units = require "mw.units"
local words = require "mw.workflow.dagman.words"

local keys = {}

---One of the jobs that a description queues.
---@class (private) mw.Queued
---@field job mw.Job
---@field is_local boolean it runs on the master
---@field retries integer how often it runs again, unless it exits with one of `final_codes`
---@field final_codes table<integer, true>
---@field noop_code? integer it does not run, and counts as having exited with this

local IS_LOCAL = { vanilla = false, standard = false, ["local"] = true, scheduler = true }

-- Keys that would change the result. Some are harmless with the value that is given here.
---@type table<string, boolean|"always">
local REFUSED = { hold = false, on_exit_hold = false, on_exit_remove = true,
  transfer_input = true, transfer_output = true, transfer_error = true }
for key in ([[arguments2 environment2 container_image docker_image my.singularityimage
  grid_resource machine_count output_destination output_directory remote_initialdir
  public_input_files checkpoint_exit_code noop_job_exit_signal my.precmd my.postcmd deferral_time
  cron_minute cron_hour cron_day_of_month cron_month cron_day_of_week]]):gmatch("%S+") do
  REFUSED[key] = "always"
end

---@param macros mw.Macros
local function refuse_unsupported(macros)
  local first, assigned = nil, macros.assigned
  for key in pairs(REFUSED) do
    local value = assigned[key] and macros:get(key)
    if value and truth(value) ~= REFUSED[key] and (not first or key < first) then first = key end
  end
  local refused = assigned[first]
  if refused then
    problem.raise(refused.where, "'%s = %s' is not supported", refused.name, refused.value)
  end
end

---@param submission mw.Submission
---@return boolean is_local
local function read_universe(submission)
  local name, where = submission.macros:get("universe")
  name = (name or "vanilla"):lower()
  if IS_LOCAL[name] == nil then problem.raise(where, "the %s universe is not supported", name) end
  if name == "standard" then
    submission.graph:warn(where, "the standard universe runs as vanilla, without checkpoints")
  end
  return IS_LOCAL[name]
end

---@param macros mw.Macros
---@param key string
---@param least integer
---@return integer?
local function integer(macros, key, least)
  local text, where = macros:get(key)
  local number = text and arithmetic.integer(text)
  if text and not (number and number >= least) then
    problem.raise(where, "%s is supported only as an integer from %d, not '%s'", key, least, text)
  end
  return number
end

local function cores_in(text)
  local count = arithmetic.integer(text)
  return count and count >= 0 and math.max(count, 1)
end

local function bytes_in(text)
  local mebibytes = arithmetic.number(text)
  return units.bytes(mebibytes and mebibytes * 2 ^ 20 or text)
end

---A request only steers a job, so one that needs a ClassAd is no reason to refuse it.
---@param submission mw.Submission
---@param convert fun(text: string): integer|false|nil
---@param key string
---@param alias string
---@return integer?
local function request(submission, convert, key, alias)
  local text, where = submission.macros:get(key, alias)
  local amount = text and convert(text)
  if text and not amount then
    submission.graph:warn(where, "%s is ignored where it is not a plain amount", key)
  end
  return amount or nil
end

---@param submission mw.Submission
---@param job mw.Job
---@param is_local boolean
local function set_options(submission, job, is_local)
  local macros = submission.macros
  local cores = request(submission, cores_in, "request_cpus", "requestcpus")
  local memory = request(submission, bytes_in, "request_memory", "requestmemory")
  local names = macros:get("groups")
  job.timeout = integer(macros, "allowed_execute_duration", 1)
    or integer(macros, "allowed_job_duration", 1)
  if is_local then return end
  local groups = names and lines.pieces(names, '[^,%s"]+') or {} --[[@as (string|integer)[] ]]
  for i, name in ipairs(groups) do
    groups[i] = tostring(name):find("^%-?%d+$") and math.tointeger(tonumber(name)) or name
  end
  job.options = { cores = cores, memory = memory, groups = groups[1] and groups }
  job.env.OMP_NUM_THREADS = job.env.OMP_NUM_THREADS or tostring(cores or 1)
end

---@param submission mw.Submission
---@return string[]
local function read_words(submission)
  local macros = submission.macros
  local program = transfer.file_name(macros, "executable", "cmd")
  local line = not program and macros:get("shell")
  if line then
    macros.live.transfer_executable = "false"
    return jobs.shell_words(line)
  end
  local list = words.arguments(macros)
  table.insert(list, 1, program or problem.raise(submission.where, "there is no 'executable'"))
  return list
end

---@param submission mw.Submission whose macros are set for this job
---@return mw.Queued
function keys.read(submission)
  local macros = submission.macros
  refuse_unsupported(macros)
  local is_local = read_universe(submission)
  local folder = transfer.file_name(macros, "initialdir", "iwd")
    or transfer.file_name(macros, "initial_dir", "job_iwd")
  local job = jobs.new(read_words(submission),
    folder and path.resolve(submission.folder, folder) or submission.folder)
  words.environment(macros, job)
  set_options(submission, job, is_local)
  local needs_success = transfer.arrange(submission, job, is_local)
  local success, futile = integer(macros, "success_exit_code", 0), integer(macros, "retry_until", 0)
  local noop_code = integer(macros, "noop_job_exit_code", 0) or 0
  job.accept = not needs_success or { [success or 0] = true }
  return {
    job = job, is_local = is_local, noop_code = macros:flag("noop_job") and noop_code or nil,
    retries = integer(macros, "max_retries", 0) or (success or futile) and 2 or 0,
    final_codes = { [success or 0] = true, [futile or success or 0] = true },
  }
end

return keys

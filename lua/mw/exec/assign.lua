-- Giving a job to a pool: what its worker is told, and what that may ask of the master.
local core = require "mw.core"
local request = require "mw.request"
local worker = require "mw.worker"

local assign = {}

---A file that stays on the host that made it.
---@class (private) mw.Kept
---@field host integer
---@field token string
---@field manifest string

---@class (private) mw.AssignedFile: mw.JobFile
---@field index? integer in the permit; nil for /dev/null
---@field loose_index? integer of its path as a folder that takes any names
---@field kept? mw.Kept where an input is, if not on the master
---@field omitted? table<string, true> names in an input that do not count in its traces
---@field stays? boolean an output that is to be kept on its host
---@field is_dropped? boolean an output that nobody wants
---@field is_log? boolean

---@class (private) mw.JobOrder: mw.Job
---@field inputs mw.AssignedFile[]
---@field outputs mw.AssignedFile[]
---@field stdin? mw.AssignedFile
---@field stdout? mw.AssignedFile
---@field stderr? mw.AssignedFile
---@field gathers? mw.AssignedFile
---@field logs? { stdout: mw.AssignedFile, stderr: mw.AssignedFile }
---@field has_files boolean
---@field traces? boolean
---@field marker? string

---What a job has read and written, by paths on the master.
---@class (private) mw.Traces
---@field inputs table<string, mw.Mark>
---@field outputs table<string, mw.Mark>
---@field kept table<string, mw.Kept>
---@field host integer

---@class (private) mw.AssignOptions
---@field timeout? number if the job has none
---@field traces? boolean whether its result is to have `_traces`
---@field kept? table<string, mw.Kept> inputs that are not on the master
---@field omitted? table<string, table<string, true>> for some inputs, as in mw.AssignedFile
---@field stays? table<string, any> outputs that are not to come to it
---@field only? table<string, any> the outputs that are wanted, if not all
---@field logs? string a path, less ".out" or ".err", for output that is too long to capture
---@field marker? string a file that only a worker on the master's disk can see
---@field key? string in the checkpoint
---@field stored? string its result, which is known
---@field rank? number
---@field identity? string in the history
---@field pauses? boolean the pool, if it succeeds

local NULL = require("mw.exec.job").NULL
local NONE = {}

---@param job mw.Job
---@param how mw.AssignOptions
---@return mw.JobOrder
---@return string? permit
local function describe(job, how)
  local entries = {}
  local function permit(entry)
    entries[#entries + 1] = entry
    return #entries - 1
  end
  local function input(file)
    local kept = (how.kept or NONE)[file.path]
    local index =
      permit(kept and string.pack("<c1I4", "k", kept.host) .. kept.token or "i" .. file.path)
    return {
      path = file.path, name = file.name, optional = file.optional, runs = file.runs,
      kept = kept, index = index, omitted = (how.omitted or NONE)[file.path],
    }
  end
  local function output(file)
    if file.path == NULL and not file.name then return file end
    local stays = (how.stays or NONE)[file.path] ~= nil or nil
    return {
      path = file.path, name = file.name, optional = file.optional, spreads = file.spreads,
      stays = stays, is_log = file.is_log, is_folder = file.is_folder,
      is_dropped =
        (file.path == NULL or (how.only and not how.only[file.path] and not file.is_log)) or nil,
      index = permit("o" .. file.path),
      loose_index = file.spreads and permit("l" .. file.path),
    }
  end
  local order = {
    words = job.words, shared_words = job.shared_words, folder = job.folder, place = job.place,
    input = job.input, env = job.env, inherits = job.inherits, nice = job.nice,
    compile = job.compile, accept = job.accept, timeout = job.timeout or how.timeout,
    traces = how.traces, marker = job.place == "either" and how.marker or nil,
    inputs = {}, outputs = {}, detours = job.detours,
  }
  for i, file in ipairs(job.inputs) do order.inputs[i] = input(file) end
  for i, file in ipairs(job.outputs) do order.outputs[i] = output(file) end
  order.stdin = job.stdin and job.stdin ~= NULL and input { path = job.stdin } or nil
  order.stdout = job.stdout and output { path = job.stdout }
  order.stderr = job.stderr and output { path = job.stderr }
  order.gathers = job.gathers and not how.only
    and { path = job.folder, loose_index = permit("g" .. job.folder) } or nil
  order.logs = how.logs and {
    stdout = output { path = how.logs .. ".out", is_log = true },
    stderr = output { path = how.logs .. ".err", is_log = true },
  }
  order.has_files = #entries > 0 or job.place ~= "folder"
  return order, (#entries > 0 or how.key) and request.permit(entries) or nil
end

---@type mw.Share?
local task

---@param view mw.View with no `timeout`: the worker keeps that time, so as to report the output
---@param job mw.Job
---@param how mw.AssignOptions
---@return mw.Future
function assign.to(view, job, how)
  task = task or core.seal("a job", math.maxinteger, false, worker.perform_job)
  local order, permit = describe(job, how)
  return core.submit_job(view, task, order, permit, how.key, how.stored, how.rank, how.pauses,
    how.identity)
end

return assign

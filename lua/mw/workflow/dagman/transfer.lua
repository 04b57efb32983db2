-- Where a job runs, and which files travel with it.
local attributes = require "mw.workflow.dagman.attributes"
local lines = require "mw.workflow.dagman.lines"
local path = require "mw.path"
local problem = require "mw.reading.problem"

local transfer = {}

local PLACES = { yes = "scratch", ["true"] = "scratch", no = "folder", ["false"] = "folder",
  if_needed = "either" }
local TIMES = { on_exit = true, on_exit_or_evict = true, on_success = true, never = true }
local STREAMS = { stdin = "input", stdout = "output", stderr = "error" }

---@param macros mw.Macros
---@param key string
---@param alias? string
---@return string?
---@return string? where
function transfer.file_name(macros, key, alias)
  local text, where = macros:get(key, alias)
  if not (text and where) then return nil end
  local scheme = text:find("://", 1, true) and text:match("(%a[%w+.-]*)://")
  if scheme then problem.raise(where, "a URL (%s://) in %s is not supported", scheme, key) end
  return attributes.expand(macros, text, where), where
end

---@return string[]?
---@return string? where
local function file_list(macros, key, alias)
  local text, where = transfer.file_name(macros, key, alias)
  return text and (text == '""' and {} or lines.pieces(text, "[^,]+")), where
end

---@param macros mw.Macros
---@return table<string, string> remaps from the name with which a file comes back, to its path
---@return string? where
local function read_remaps(macros)
  local text, where = transfer.file_name(macros, "transfer_output_remaps", "transferoutputremaps")
  local remaps = {}
  if not text then return remaps end
  text = text:match('^"(.*)"$')
    or problem.raise(where, "transfer_output_remaps must be within double quotes")
  -- A zero byte is in no text, so it can hide a mark that a backslash protects.
  local function reveal(name) return (lines.trim(name):gsub("%z(.)", { s = ";", e = "=" })) end
  for _, entry in ipairs(lines.pieces(text:gsub("\\;", "\0s"):gsub("\\=", "\0e"), "[^;]+")) do
    local from, to = entry:match("^([^=]+)=(.+)$")
    if not from then problem.raise(where, "the remap '%s' is not NAME = PATH", reveal(entry)) end
    from = path.tidy(reveal(from))
    remaps[from] = remaps[from] or reveal(to)
  end
  return remaps, where
end

---@param remaps table<string, string>
---@param name string
---@return string
local function remap(remaps, name)
  local start = name
  while not remaps[start] and start:find("./") do start = path.parent(start) end
  if not remaps[start] then return name end
  local target = remaps[start]
  return target .. (target:find("/$") and path.base(start) or "") .. name:sub(#start + 1)
end

local function stays_within(name) return not (name:find("^/") or (name .. "/"):find("^%.%./")) end

---A file loses its folders on the way, and with a final "/" a folder loses its own name too.
---@param text string
---@param preserves? boolean
---@return string
local function name_on_arrival(text, preserves)
  local name = path.tidy(text)
  if preserves and stays_within(name) then return name end
  return (text:find("/$") or path.base(name) == "..") and "." or path.base(name)
end

---Of two files with one name, the later arrives.
---@param job mw.Job
---@param files mw.JobFile[]
local function set_inputs(job, files)
  local places = {}
  for _, file in ipairs(files) do
    local at = not file.spreads and places[file.name] or #job.inputs + 1
    job.inputs[at], places[file.name] = file, at
  end
end

---@param job mw.Job
---@param names? string[]
---@param where? string
---@param remaps table<string, string>
---@param preserves? boolean
local function set_outputs(job, names, where, remaps, preserves)
  for i, text in ipairs(names or {}) do
    if not stays_within(path.tidy(text)) then
      problem.raise(where, "the output '%s' is not supported outside the job's folder", text)
    end
    local target = path.resolve(job.folder, remap(remaps, name_on_arrival(text, preserves)))
    job.outputs[i] = { path = target, name = path.tidy(text), spreads = true }
  end
  if names then return end
  job.gathers = true
  for name in pairs(remaps) do
    if not name:find("/") and stays_within(name) then
      local target = path.resolve(job.folder, remap(remaps, name))
      table.insert(job.outputs, { path = target, name = name, optional = true })
    end
  end
  table.sort(job.outputs, function(a, b) return a.name < b.name end)
end

---@param submission mw.Submission
---@return "folder"|"scratch"|"either" place
---@return boolean needs_success for the outputs to come back
local function read_place(submission)
  local macros = submission.macros
  local should, where = macros:get("should_transfer_files", "shouldtransferfiles")
  local when, when_where = macros:get("when_to_transfer_output", "whentotransferoutput")
  local time = (when or "on_exit"):lower()
  if not TIMES[time] then
    problem.raise(when_where, "when_to_transfer_output must be ON_EXIT, ON_EXIT_OR_EVICT or"
      .. " ON_SUCCESS, not '%s'", when)
  end
  should = should or time == "on_exit_or_evict" and "yes" or submission.default_transfer
  return PLACES[(should or "if_needed"):lower()] or problem.raise(where or submission.where,
    "should_transfer_files must be YES, NO or IF_NEEDED, not '%s'", should), time == "on_success"
end

---@param macros mw.Macros
---@param job mw.Job
---@param remaps table<string, string>
local function set_streams(macros, job, remaps)
  for field, key in pairs(STREAMS) do
    local name = transfer.file_name(macros, key, field)
    if name and name ~= "/dev/null" then
      job[field] = path.resolve(job.folder, field ~= "stdin" and remaps[name] or name)
    end
  end
end

---Sets all that concerns files. The job's first word is its executable, as the description has it.
---@param submission mw.Submission
---@param job mw.Job
---@param is_local boolean
---@return boolean needs_success for the outputs to come back
function transfer.arrange(submission, job, is_local)
  local macros, program = submission.macros, job.words[1]
  local place, needs_success = read_place(submission)
  local inputs, inputs_where = file_list(macros, "transfer_input_files", "transferinputfiles")
  local outputs, outputs_where = file_list(macros, "transfer_output_files", "transferoutputfiles")
  local remaps, remaps_where = read_remaps(macros)
  local preserves = macros:flag("preserve_relative_paths")
  local sends_program = macros:flag("transfer_executable", "transferexecutable") ~= false
  if place == "folder" and (inputs and inputs[1] or outputs) then
    problem.raise(inputs_where or outputs_where,
      "there are files to transfer, but should_transfer_files is NO")
  end
  job.place = is_local and "folder" or place
  set_streams(macros, job, job.place == "scratch" and remaps or {})
  job.words[1] = path.resolve(sends_program and submission.folder or job.folder, program)
  if sends_program or is_local then submission:need(job.words[1]) end
  if job.place == "folder" then return false end

  if job.place == "either" then
    job.shared_words = table.move(job.words, 1, #job.words, 1, {})
    if remaps_where then
      submission.graph:warn(remaps_where, "as in HTCondor, a worker that sees the job's folder"
        .. " transfers and remaps nothing, unless should_transfer_files = YES")
    end
  end
  local files = {}
  for i, text in ipairs(inputs or {}) do
    local name = name_on_arrival(text, preserves)
    files[i] = { path = path.resolve(job.folder, text), name = name, spreads = name == "." or nil }
  end
  files[#files + 1] = job.stdin and { path = job.stdin, name = path.base(job.stdin) }
  if sends_program then
    files[#files + 1] = { path = job.words[1], name = path.base(job.words[1]), runs = true }
    job.words[1] = "./" .. path.base(job.words[1])
  elseif not program:find("^/") then
    job.words[1] = "./" .. path.tidy(program)
  end
  set_inputs(job, files)
  set_outputs(job, outputs, outputs_where, remaps, preserves)
  return needs_success
end

return transfer

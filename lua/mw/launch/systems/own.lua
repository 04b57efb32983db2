-- A launcher that a user has written, as a table of three functions.
local check = require "mw.check"
local files = require "mw.system.files"
local program = require "mw.system.program"
local script = require "mw.launch.script"
local shell = require "mw.system.shell"
local site = require "mw.launch.site"

local own = {}

---Runs a program with no shell, and returns its output. It raises an error if the program fails.
---@alias mw.RunProgram fun(words: { [integer]: string, input: string? }): string

---@class mw.JobRequest
---@field file string The path of the job script.
---@field script string Its text.
---@field name string No other submission's jobs have it.
---@field count integer How many such jobs are wanted.
---@field slots integer The workers in each.
---@field queue? string
---@field account? string
---@field walltime? number In seconds.
---@field memory? integer In bytes.
---@field extra string[]

---@class mw.OwnLauncher: mw.LaunchOptions
---@field submit fun(job: mw.JobRequest, run: mw.RunProgram): string|string[] Returns ids.
---@field query fun(ids: string[], run: mw.RunProgram): table<string, mw.JobState>, table?
---@field cancel fun(ids: string[], run: mw.RunProgram)
---@field variable? string Holds a job's id in its environment. Default: its first argument.

local STATES = { pending = true, running = true, suspended = true, failed = true, ending = true }

-- A job that does not know its id cannot write to its own file.
local NO_ID = "no-id.out"
local CHECK_ID = [[
if [ -z "<id>" ]; then
  if [ -w <folder> ]; then exec 2> <folder>/<file>; fi
  echo "the launcher's 'variable', <variable>, is not set in the job" >&2
  exit 2
fi]]

---@param at mw.Site
---@param slots integer
---@param folder string
---@return string
local function job_script(at, slots, folder)
  local variable = at.settings.variable
  local id = variable and "$" .. variable or "${1:-$$}"
  local keep = 'if [ -w <folder> ]; then exec >> <folder>/"<id>.out" 2>&1; fi'
  local head = {}
  head[1] = variable and shell.fill(CHECK_ID,
    { id = id, variable = variable, folder = shell.quote(folder), file = NO_ID })
  head[#head + 1] = shell.fill(keep, { folder = shell.quote(folder), id = id })
  return script.write(at, slots, { head = head, id = id })
end

function own.preview(at, _, slots) return job_script(at, slots, site.UNMADE) end

---@param words any
---@return boolean
local function is_invocation(words)
  if type(words) ~= "table" or type(words.input or "") ~= "string" then return false end
  for _, word in ipairs(words) do
    if type(word) ~= "string" or word:find("\0", 1, true) then return false end
  end
  return words[1] ~= nil
end

---Takes `nil, message` for a failure, as well as an error.
local function call(at, name, argument)
  local function run(words)
    if not is_invocation(words) then
      error(("bad argument #1 to 'run' (list of strings expected, got %s)")
        :format(check.sketch(words)), 2)
    end
    local invocation = program.words(words)
    invocation.input = words.input
    if name == "submit" then return at:run_submission(invocation) end
    return program.run(invocation)
  end
  local result, more = at.settings[name](argument, run)
  if not result and more ~= nil then error(tostring(more), 0) end
  return result, more
end

local function refuse(name, expected, value)
  error(("'%s' must return %s, but gave %s")
    :format(name, expected, value == nil and "nil" or check.sketch(value)), 0)
end

---@param value any
---@return string?
local function id_of(value)
  if math.type(value) == "integer" then return tostring(value) end
  return type(value) == "string" and value:match("^%s*([^%s%c/]+)%s*$") or nil
end

function own.submit(at, count, slots, name)
  at:make_folder()
  local settings, file = at.settings, ("%s/job-%d.sh"):format(at.folder, slots)
  local text = job_script(at, slots, at.folder)
  files.write(file, text, files.PRIVATE_PROGRAM)
  local answer = call(at, "submit", {
    file = file, script = text, count = count, slots = slots, queue = settings.queue,
    account = settings.account, walltime = settings.walltime, memory = settings.memory,
    extra = settings.extra, name = name,
  })
  local ids = {}
  for i, value in ipairs(type(answer) == "table" and answer or { answer }) do
    ids[i] = id_of(value) or refuse("submit", "ids with no space or slash", value)
  end
  return #ids > 0 and ids or refuse("submit", "a job's id or a list of ids", answer)
end

function own.query(at, ids)
  local states, names, answer, named = {}, {}, call(at, "query", program.words(ids))
  if type(answer) ~= "table" then refuse("query", "a table of states by id", answer) end
  for id, state in pairs(answer) do
    if state and not STATES[state] then
      refuse("query", '"pending", "running", "suspended", "failed" or "ending" for a job', state)
    end
    states[tostring(id)] = state or nil
  end
  for id, name in pairs(type(named) == "table" and named or {}) do names[tostring(id)] = name end
  return states, nil, names
end

function own.cancel(at, ids) call(at, "cancel", ids) end

function own.take_output(at, id)
  if not at.folder then return nil end
  local has_complaint, complaint = pcall(files.read, at.folder .. "/" .. NO_ID)
  return files.take_ends(at.folder .. "/" .. id .. ".out") or has_complaint and complaint or nil
end

return own

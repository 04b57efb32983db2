-- What Slurm, Grid Engine and PBS have in common: a script with directives, which a command submits
-- from a shared disk.
local files = require "mw.system.files"
local program = require "mw.system.program"
local script = require "mw.launch.script"
local shell = require "mw.system.shell"
local site = require "mw.launch.site"

local batch = {}

---The words of one directive, or false for an option that is not set.
---@alias mw.Flag string[]|false

---@class (private) mw.Dialect
---@field directive string what starts one
---@field id string the job's id, in the shell's words
---@field special? string a pattern for what the system would expand in the path of a job's folder
---@field setup? string a command that comes before the preamble
---@field flags fun(at: mw.Site, slots: integer, folder: string, name: string): mw.Flag[]
---@field command fun(count: integer): string[]
---@field ids fun(answer: string, count: integer): string[]?
---@field output_file fun(id: string, name: string): string

---@param seconds number
---@return string
function batch.clock_time(seconds)
  local whole = math.ceil(seconds)
  return ("%02d:%02d:%02d"):format(whole // 3600, whole // 60 % 60, whole % 60)
end

---@param bytes number
---@return integer
function batch.mebibytes(bytes) return math.ceil(bytes / (1 << 20)) end

---@param format string with a %d for the index
---@param count integer
---@return string[]
function batch.numbered(format, count)
  local ids = {}
  for i = 1, count do ids[i] = format:format(i) end
  return ids
end

---The distinct results of a change to each id, in order.
---@param ids string[]
---@param pattern string
---@param replacement string
---@return string[]
function batch.arrays_of(ids, pattern, replacement)
  local arrays, seen = {}, {}
  for _, id in ipairs(ids) do
    local array = id:gsub(pattern, replacement)
    arrays[#arrays + 1], seen[array] = not seen[array] and array or nil, true
  end
  return arrays
end

---Each system reads quotes in its own way, so a flag that would need them is not made a directive.
---@return mw.Invocation command
---@return string script
local function compose(dialect, at, count, slots, folder, name)
  local head, command = {}, dialect.command(count)
  for _, flag in ipairs(dialect.flags(at, slots, folder, name)) do
    if flag and shell.is_plain(table.concat(flag)) then
      head[#head + 1] = dialect.directive .. " " .. table.concat(flag, " ")
    elseif flag then
      command = program.words(command, flag)
    end
  end
  head[#head + 1] = dialect.setup
  return program.words(command, at.settings.extra, folder .. "/job.sh"),
    script.write(at, slots, { head = head, id = dialect.id })
end

---A system with all but `query` and the cancelling.
---@param dialect mw.Dialect
---@return mw.BatchSystem
function batch.system(dialect)
  local system = {}

  function system.preview(at, count, slots)
    local command, text = compose(dialect, at, count, slots, site.UNMADE, site.UNNAMED)
    return ("%s# Submitted by: %s\n"):format(text, (shell.join(command):gsub("\n", "\n# ")))
  end

  -- Every path is relative, since each system gives some characters in a path a meaning.
  function system.submit(at, count, slots, name)
    local is_unfit = dialect.special and at.plan.folder:find(dialect.special)
    local parent, folder = at:make_folder(is_unfit and os.getenv("HOME") or nil)
    local command, text = compose(dialect, at, count, slots, folder, name)
    files.write(at.folder .. "/job.sh", text, files.PRIVATE_PROGRAM)
    command.folder = parent
    local answer = at:run_submission(command)
    return dialect.ids(answer, count)
      or error(("%s gave no job id%s"):format(command[1], program.last_words(answer)), 0)
  end

  function system.take_output(at, id, name)
    return at.folder and files.take_ends(at.folder .. "/" .. dialect.output_file(id, name))
  end

  return system
end

return batch

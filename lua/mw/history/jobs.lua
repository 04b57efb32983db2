-- Who a command is in the history, and the bytes of its files.
local attend = require "mw.attend"
local core = require "mw.core"
local path = require "mw.path"

local jobs = {}

---@param job mw.Job
---@return string
local function program_of(job)
  local words = job.words
  local is_line = words[1] == "/bin/sh" and words[2] == "-c" and words[3]
  return path.base(is_line and words[3]:match("%S+") or words[1])
end

---With no folder in it, so that it holds when the work has been moved.
---@param job mw.Job
---@return table
local function command_of(job)
  local inputs = {}
  for i, file in ipairs(job.inputs) do
    inputs[i] = path.within(job.folder, file.path) or file.path
  end
  return {
    words = table.concat(job.words, "\0"), inputs = table.concat(inputs, "\0"),
    stdin = job.stdin and (path.within(job.folder, job.stdin) or job.stdin),
    input = job.input, env = job.env,
  }
end

---A change here disowns the stored times of commands.
---@param job? mw.Job without one, the identity is the name's alone
---@param name? any
---@return string identity
function jobs.identify(job, name)
  if not job then return core.identify(name) end
  return core.identify(name, { program = program_of(job) }, job.folder, command_of(job))
end

---A folder counts only if it has a mark, since it would have to be walked.
---@param files mw.JobFile[]
---@param marks? table<string, mw.Mark> the sizes as they were, by path
---@param ... string? the files of streams
---@return integer
local function bytes_of(files, marks, ...)
  local paths, bytes = {}, 0
  for _, file in ipairs(files) do paths[file.path] = true end
  for _, file in pairs { ... } do paths[file] = true end
  for file in pairs(marks or {}) do paths[file] = true end
  for file in pairs(paths) do
    local mark = marks and marks[file]
    local kind, size = core.files.look(file)
    bytes = bytes + (type(mark) == "table" and mark.size or kind and kind ~= "d" and size or 0)
  end
  return bytes
end

---For a job that has just succeeded.
---@param history mw.History
---@param identity string
---@param job mw.Job
---@param traces? mw.Traces
function jobs.note_files(history, identity, job, traces)
  history:learn_files(identity, bytes_of(job.inputs, traces and traces.inputs, job.stdin),
    bytes_of(job.outputs, traces and traces.outputs, job.stdout, job.stderr))
end

---The same, in the first wait after it succeeds.
---@param history mw.History
---@param identity string
---@param job mw.Job
---@param future mw.Future
function jobs.watch_files(history, identity, job, future)
  local function note()
    if future:state() == "done" then jobs.note_files(history, identity, job) end
  end
  local watch = attend.watch(future)
  if watch then table.insert(watch.listeners, note) else note() end
end

return jobs

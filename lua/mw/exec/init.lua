-- `pool:exec`: a program as a task.
local assign = require "mw.exec.assign"
local command = require "mw.exec.command"
local core = require "mw.core"
local job = require "mw.exec.job"
local lazy = require "mw.lazy"
local manifest = require "mw.exec.manifest"
local options = require "mw.options"
local view = require "mw.view"

local exec = {}

---@param self mw.View
---@param own mw.TaskOptions
---@return mw.View
local function view_for(self, own)
  if next(own) == nil and not self._options.timeout then return self end
  local merged = options.for_task(own, self._options)
  merged.timeout = nil
  return view.new(self._pool, merged)
end

---@param marks table<string, mw.Mark>
---@param except table<string, mw.Mark>
---@return boolean
local function are_unchanged(marks, except)
  for file, mark in pairs(marks) do
    if not except[file] and not manifest.are_alike(mark, manifest.mark_of(file, mark)) then
      return false
    end
  end
  return true
end

---A stored result holds if what it waits for is done already, and its files are as it left them.
---@param target mw.View
---@param key string
---@return string? results
local function take_stored(target, key)
  for _, future in ipairs(target._options.after --[[@as mw.Future[] ]]) do
    if future:state() ~= "done" then return nil end
  end
  while true do
    local bytes = target._pool._engine:recall(key)
    local traces = bytes and core.unpack(bytes)._traces
    if not traces then return nil end
    if are_unchanged(traces.inputs, traces.outputs) and are_unchanged(traces.outputs, {}) then
      return bytes
    end
  end
end

---@param self mw.View
---@param given mw.Command
---@return mw.Future
function exec.submit(self, given)
  view.check(self, "exec")
  local made = command.to_job(given, { verb = "exec" })
  local target = view_for(self, made.options)
  local how = { timeout = self._options.timeout } ---@type mw.AssignOptions
  if self._pool._stored then
    local program = made.place == "folder" and made.words[1]:find("^[^/]+/")
      and manifest.mark_of(made.folder .. "/" .. made.words[1])
    how.key = core.digest(false, "command", job.essence(made), target._options.version,
      program and program.digest)
    how.traces, how.stored = true, take_stored(target, how.key --[[@as string]])
  end
  local history = not how.stored and self._pool._history
  if not history then return assign.to(target, made, how) end
  local jobs = lazy.require "mw.history.jobs"
  how.identity = jobs.identify(made, target._options.name)
  local future = assign.to(target, made, how)
  jobs.watch_files(history, how.identity, made, future)
  return future
end

return exec

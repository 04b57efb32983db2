-- Failures: describing a task's error on the worker, and presenting it on the master.
local check = require "mw.check"
local core = require "mw.core"
local lazy = require "mw.lazy"
local registry = require "mw.registry"

local failure = {}

---As `pcall`, where a value that cannot travel is done without. A lack of memory is no such case.
local function try(action, ...)
  local succeeded, result = pcall(action, ...)
  if not succeeded and result == "not enough memory" then error(result, 0) end
  return succeeded, result
end

---@class mw.Failure
---@field kind "error"|"exit"|"crash"|"timeout"|"cancelled"|"dependency"|"unschedulable"|"pending"
---@field message string
---@field value any What the task threw; as text if it cannot travel.
---@field traceback? string From the worker.
---@field host? string
---@field worker? integer
---@field attempts integer
---@field name? string The task's `name` option.
---@field index? integer Which item of a `map` or `imap` it was.
---@field submitted? string The file and line that submitted the task.
---@field replay? string The file in which the task is saved, for `mw replay`.
---@field cause? mw.Failure For `"dependency"`: the failure that came first.
local Failure = { __name = "mw.failure" }
registry.register_own("mw.failure", Failure)

---@param file string
---@return string
function failure.how_to_replay(file)
  local shown = lazy.require("mw.path").within(core.current_folder() or "/", file)
  return "to run it again: mw replay "
    .. lazy.require("mw.system.shell").quote(shown and not shown:find("^%-") and shown or file)
end

function Failure:__tostring()
  local where = self.host and (" on worker %d (%s)"):format(self.worker, self.host) or ""
  local tries = self.attempts > 1 and (" after %d attempts"):format(self.attempts) or ""
  local lines = {
    ("task %s%s%s%s: %s"):format(self.name and ("'%s' "):format(self.name) or "",
      self.kind == "pending" and "is pending" or ("failed (%s)"):format(self.kind), where, tries,
      self.message),
  }
  lines[#lines + 1] = self.traceback
  lines[#lines + 1] = self.index and ("in item %d"):format(self.index)
  lines[#lines + 1] = self.submitted and "submitted at " .. self.submitted
  lines[#lines + 1] = self.replay and failure.how_to_replay(self.replay)
  return table.concat(lines, "\n")
end

function Failure.__concat(left, right) return tostring(left) .. tostring(right) end

local LONGEST_MESSAGE = 64 << 10

---@param value any
---@return string
local function summarize(value)
  if type(value) ~= "table" or check.has_metamethod(value, "__tostring") then
    local shown, text = pcall(tostring, value)
    return shown and text or type(value)
  end
  return check.sketch(value, function(field, key)
    return key == "message" and type(field) == "string" and field or check.show(field)
  end)
end

---Cuts off the frames that belong to the worker's own loop.
---@param traceback string
---@return string
local function trim(traceback)
  local cut = traceback:find("\n\t[C]: in ?\n\t[C]: in ?\n\t[C]: in method 'run'", 1, true)
  local visit = traceback:find("\n\t[^\n]*mw[/\\]visits%.lua")
  if visit and not (cut and cut < visit) then cut = visit end
  return cut and traceback:sub(1, cut - 1) or traceback
end

local Fault = {}

---Ends the running task with a failure that is no fault in its Lua code.
---@param kind "error"|"exit"|"timeout"
---@param message string
---@param value? any
---@param is_final? boolean whether any attempt would end so
---@return any never
function failure.raise(kind, message, value, is_final)
  error(setmetatable({ kind = kind, message = message, value = value, is_final = is_final }, Fault))
end

local STAGES = { arriving = "the worker cannot decode the task: ", running = "", leaving = "" }

---@return string names each ending in a zero byte
local function loaded_modules()
  local names = { "\0" }
  for name in next, package.loaded do
    local is_lent = type(name) == "string" and not core.standard[name] and not name:find("^mw%.")
    if is_lent then names[#names + 1] = name .. "\0" end
  end
  table.sort(names)
  return table.concat(names)
end

---Encodes an error on the worker. The value goes separately, so that the rest arrives even if the
---master cannot decode it.
---@param note { value: any, traceback: string, where: string? }|string
---@param stage "arriving"|"running"|"leaving"
---@param limit integer
---@param kept? { generator: string, classes: string? } if the task is to be saved
---@return string
---@return boolean? is_final
function failure.describe(note, stage, limit, kept)
  if type(note) ~= "table" then note = { value = note } end
  local generator, modules, classes = nil, nil, nil
  if kept then generator, modules, classes = kept.generator, loaded_modules(), kept.classes end
  local fault = debug.getmetatable(note.value) == Fault and note.value
  if fault then
    local value = fault.value ~= nil and core.pack("the error", math.maxinteger, fault.value)
    return core.pack("the error", math.maxinteger, fault.message, fault.message, value, nil,
      fault.kind, generator, modules, classes), fault.is_final
  end
  local text = summarize(note.value):sub(1, LONGEST_MESSAGE)
  local where = type(note.value) ~= "string" and note.where and note.where .. ": " or ""
  local packed, value = try(core.pack, "the error", limit, note.value)
  return core.pack("the error", math.maxinteger, STAGES[stage] .. where .. text, text,
    packed and value, stage == "running" and note.traceback and trim(note.traceback) or nil,
    nil, generator, modules, classes)
end

---A message handler for errors in a worker's set-up.
---@param value any
---@return string
function failure.as_text(value)
  local text = debug.traceback(summarize(value), 2)
  return (text:gsub("\n\t[^\n]*mw[/\\]worker%.lua.*", ""))
end

---@param facts table
local function unpack_thrown(facts)
  local text, value, kind
  facts.message, text, value, facts.traceback, kind = core.unpack(facts.thrown)
  facts.kind = kind or facts.kind
  local decoded, thrown = false, nil
  if value then decoded, thrown = try(core.unpack, value) end
  if decoded then facts.value = thrown else facts.value = text end
end

---@param facts table
---@return string
local function message_for(facts)
  local cause = facts.cause
  if cause then
    local what = cause.name and ("task '%s'"):format(cause.name) or "a task"
    return ("it depends on %s%s, which failed (%s): %s"):format(what,
      cause.submitted and " submitted at " .. cause.submitted or "", cause.kind, cause.message)
  end
  if facts.undecodable then
    return "the master cannot decode its result: " .. summarize(facts.undecodable)
  end
  if facts.kind == "pending" then return ("not finished after %g s"):format(facts.waited) end
  if facts.kind == "cancelled" then return facts.reason or "it was cancelled" end
  return facts.reason or "its worker was lost"
end

---@param fields table
---@return mw.Failure
function failure.new(fields)
  fields.attempts = fields.attempts or 0
  return setmetatable(fields, Failure)
end

---Raises one if `mw cancel` has cancelled the run, which must not pass for a finished one.
function failure.heed_cancel()
  if not core.is_cancelled() then return end
  error(failure.new { kind = "cancelled", message = "its run was cancelled by `mw cancel`" })
end

---Makes a failure of what the engine knows.
---@param facts table
---@return mw.Failure
function core.hooks.failure(facts)
  if facts.cause then
    facts.cause = core.hooks.failure(facts.cause)
    facts.traceback, facts.replay = facts.cause.traceback, facts.cause.replay
  end
  if facts.thrown then unpack_thrown(facts) else facts.message = message_for(facts) end
  if facts.undecodable then facts.attempts = 1 end
  facts.attempts = facts.kind ~= "unschedulable" and facts.attempts or 0
  facts.thrown, facts.reason, facts.waited, facts.undecodable = nil, nil, nil, nil
  return setmetatable(facts, Failure)
end

return failure

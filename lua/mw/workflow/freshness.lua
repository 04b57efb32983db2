-- Whether a step's last success still holds.
local core = require "mw.core"
local graph = require "mw.workflow.graph"
local job = require "mw.exec.job"
local manifest = require "mw.exec.manifest"

local freshness = {}

---@param run mw.GraphRun
---@param step mw.FlowStep
---@return string
function freshness.signature(run, step)
  local version = step.job and step.job.options.version or run.session.task_options.version
  return core.digest(false, step.job and job.essence(step.job) or step.signature, version) or ""
end

---Files say whether an inferred parent has changed anything. A stated one counts by having run.
---@param run mw.GraphRun
---@param step mw.FlowStep
---@return string?
function freshness.of_parents(run, step)
  if not step.awaits then return nil end
  local ids = {}
  for parent in pairs(step.awaits) do
    local record = run.nodes[parent].record
    ids[parent.name] = record and record.id or true
  end
  return core.digest(false, ids)
end

---What is on the master's disk. Many steps read one file, so this is kept until any step has run.
---@param session mw.Session
---@param file string
---@param earlier? mw.Mark|false
---@return mw.Mark|false
function freshness.mark_of(session, file, earlier)
  if session.marks[file] == nil then session.marks[file] = manifest.mark_of(file, earlier) end
  return session.marks[file]
end

---@param run mw.GraphRun
---@param record mw.StepRecord
---@return boolean
local function has_same_files(run, record)
  for file, mark in pairs(record.inputs) do
    local transient = run.transients.by_path[file]
    local made_by = transient and transient.writer.record
    local omitted = run.transients.in_folder[file]
    local now = made_by and made_by.outputs[file]
      or omitted and manifest.mark_of(file, mark, omitted)
      or freshness.mark_of(run.session, file, mark)
    if not manifest.are_alike(mark, now --[[@as mw.Mark]]) then return false end
  end
  for file, mark in pairs(record.outputs) do
    local holds = run.transients.by_path[file] or file == "/dev/null"
      or (mark == true and core.files.look(file))
      or (mark ~= true and manifest.are_alike(mark, freshness.mark_of(run.session, file, mark)))
    if not holds then return false end
  end
  return true
end

---Its parents must be done.
---@param run mw.GraphRun
---@param step mw.FlowStep
---@return mw.StepRecord? record if it holds
function freshness.check(run, step)
  if run.session.repeats_fileless and #graph.writes(step) == 0 then return nil end
  local record = run.session.records:get(run.scope .. step.name)
  local holds = record and record.signature == freshness.signature(run, step)
    and record.after == freshness.of_parents(run, step) and has_same_files(run, record)
  return holds and record or nil
end

return freshness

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
  local essence = step.job and job.essence(step.job) or step.sign and step.sign()
  return core.digest(false, essence, version) or ""
end

---Files say whether an inferred parent has changed anything. A stated one counts by having run.
---@param run mw.GraphRun
---@param step mw.FlowStep
---@return string?
function freshness.of_parents(run, step)
  if not step.awaits then return run.basis end
  local ids = {}
  for parent in pairs(step.awaits) do
    local record = run.nodes[parent].record
    ids[parent.name] = record and record.id or true
  end
  return core.digest(false, ids)
end

---What the first steps of a graph rest on, when this step runs that graph.
---@param run mw.GraphRun
---@param step mw.FlowStep
---@return string?
function freshness.of_outer(run, step)
  return core.digest(false, freshness.signature(run, step), freshness.of_parents(run, step))
end

---Changes if any of its steps has run again.
---@param run mw.GraphRun over
---@return string?
function freshness.of_graph(run)
  local ids = {}
  for step, node in pairs(run.nodes) do ids[step.name] = node.record and node.record.id or true end
  return core.digest(false, ids, run.basis)
end

---A transient file may be gone, so its writer answers for it: by its contents if those were noted,
---and otherwise by having run.
---@param run mw.GraphRun
---@param file string
---@return mw.Mark? nil for a file that is not transient
---@return boolean? is_by_contents
local function vouched_for(run, file)
  local transient =
    next(run.transients.by_path) and run.transients.by_path[select(2, run.graph:writer_of(file))]
  local record = transient and transient.writer.record
  if not record then return nil end
  local mark = record.outputs[file]
  if type(mark) == "table" then return mark, true end
  return { digest = record.id, size = 0 }, false
end

---@param run mw.GraphRun
---@param inputs table<string, mw.Mark|false> as a step has read them
---@return table<string, mw.Mark|false> inputs
function freshness.as_recorded(run, inputs)
  for file in pairs(inputs) do
    local mark, is_by_contents = vouched_for(run, file)
    if mark and not is_by_contents then inputs[file] = mark end
  end
  return inputs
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
---@return boolean are_same
---@return boolean? has_learnt newer times for large files, which spare the next run reading them
local function has_same_files(run, record)
  local has_learnt = false
  local function is_same(file, mark)
    local now = freshness.mark_of(run.session, file, mark)
    if not manifest.are_alike(mark, now) then return false end
    if mark and now and now.large ~= mark.large then mark.large, has_learnt = now.large, true end
    return true
  end
  for file, mark in pairs(record.inputs) do
    local vouched = vouched_for(run, file)
    if not (vouched and manifest.are_alike(mark, vouched)
      or not vouched and is_same(file, mark)) then
      return false
    end
  end
  for file, mark in pairs(record.outputs) do
    local is_kept =
      file ~= job.NULL and not run.transients.by_path[select(2, run.graph:writer_of(file))]
    if is_kept
      and not (mark == true and core.files.look(file) or mark ~= true and is_same(file, mark)) then
      return false
    end
  end
  return true, has_learnt
end

---Its parents must be done.
---@param run mw.GraphRun
---@param step mw.FlowStep
---@return mw.StepRecord? record if it holds
function freshness.check(run, step)
  if run.session.repeats_fileless and #graph.writes(step) == 0 then return nil end
  local record = run.session.records:get(run.scope .. step.name)
  if not record or record.signature ~= freshness.signature(run, step)
    or record.after ~= freshness.of_parents(run, step) then
    return nil
  end
  local holds, has_learnt = has_same_files(run, record)
  if has_learnt then run.session.records:put(run.scope .. step.name, record) end
  return holds and record or nil
end

return freshness

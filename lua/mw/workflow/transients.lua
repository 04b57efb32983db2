-- Files that are wanted only until their readers are done. They stay on the host that made them,
-- unless a monitor or a reader of their folder needs them on the master.
local core = require "mw.core"
local graph = require "mw.workflow.graph"
local path = require "mw.path"

local transients = {}

---@class (private) mw.Transient
---@field path string
---@field writer mw.FlowNode
---@field lands? boolean it comes to the master
---@field wanted integer by readers that are not done, and by writers that are being run again
---@field kept? mw.Kept

---@class (private) mw.Transients
---@field engine mw.Engine
---@field is_dry? boolean
---@field by_path table<string, mw.Transient>
---@field in_folder table<string, table<string, true>> their names in each folder that a step reads
---@field read_by table<mw.FlowNode, mw.Transient[]>
---@field written_by table<mw.FlowNode, mw.Transient[]>
local Transients = {}
Transients.__index = Transients

local NONE = {}

---@param lists table<any, any[]>
local function add(lists, key, item)
  lists[key] = lists[key] or {}
  table.insert(lists[key], item)
end

---@param writer mw.FlowNode
---@param file string
---@return boolean
local function can_stay(writer, file)
  local made = writer.step.job --[[@as mw.Job]]
  for _, output in ipairs(made.outputs) do
    if output.path == file and (output.spreads or made.place ~= "scratch") then return false end
  end
  return not writer.monitors
end

---@param run mw.GraphRun
---@return mw.Transients
function transients.new(run)
  local self = setmetatable({
    engine = run.session.executor.pool._engine, is_dry = run.session.is_dry,
    by_path = {}, in_folder = {}, read_by = {}, written_by = {},
  }, Transients)
  local within = {}
  for file in pairs(run.graph.transients) do
    local writer = run.nodes[run.graph.writers[file]]
    local transient = {
      path = file, writer = writer, wanted = 0, lands = not can_stay(writer, file),
    }
    self.by_path[file] = transient
    add(self.written_by, writer, transient)
    repeat
      file = path.parent(file)
      add(within, file, transient)
    until file == "/"
  end
  for _, step in ipairs(next(self.by_path) and run.graph.steps or NONE) do
    for _, file in ipairs(graph.reads(step)) do
      local around = self.by_path[select(2, run.graph:writer_of(file))]
      for _, transient in ipairs(around and { around } or within[file] or NONE) do
        if transient.writer.step ~= step then
          add(self.read_by, run.nodes[step], transient)
          transient.wanted = transient.wanted + 1
        end
        if not around then
          self.in_folder[file] = self.in_folder[file] or {}
          self.in_folder[file][path.within(file, transient.path)] = true
        end
        transient.lands = transient.lands or transient.path ~= file
          or step.job.place ~= "scratch" and file ~= step.job.stdin
      end
    end
  end
  return self
end

---@param transient mw.Transient
function Transients:remove(transient)
  local kept = transient.kept
  transient.kept = nil
  if self.is_dry then return end
  if kept then self.engine:discard(kept.host, kept.token) end
  if transient.lands then core.files.remove(transient.path) end
end

---@param node mw.FlowNode
---@param change integer 1 if it is going to read its inputs again, or -1 if it has read them
function Transients:count_reader(node, change)
  for _, transient in ipairs(self.read_by[node] or NONE) do
    transient.wanted = transient.wanted + change
    if transient.wanted == 0 then self:remove(transient) end
  end
end

---@param node mw.FlowNode
function Transients:remove_unwanted(node)
  for _, transient in ipairs(self.written_by[node] or NONE) do
    if transient.wanted == 0 then self:remove(transient) end
  end
end

---@param node mw.FlowNode
---@param kept table<string, mw.Kept> what its job has left on its host
function Transients:note_written(node, kept)
  for _, transient in ipairs(self.written_by[node] or NONE) do
    if not transient.lands then
      self:remove(transient)
      if core.files.look(transient.path) ~= "d" then os.remove(transient.path) end -- an old copy
    end
    transient.kept = kept[transient.path]
  end
end

---@param node mw.FlowNode
---@return table<string, true> outputs that are to stay on its host
function Transients:staying(node)
  local paths = {}
  for _, transient in ipairs(self.written_by[node] or NONE) do
    paths[transient.path] = not transient.lands or nil
  end
  return paths
end

---@param node mw.FlowNode
---@return table<string, mw.Kept> kept its inputs that are on hosts
---@return mw.Transient[] absent those that must be made again
function Transients:locate(node)
  local kept, absent = {}, {}
  for _, transient in ipairs(self.read_by[node] or NONE) do
    kept[transient.path] = transient.kept
    if not (transient.kept or (transient.lands and core.files.look(transient.path))) then
      absent[#absent + 1] = transient
    end
  end
  return kept, absent
end

---A rerun will not find them on the disk, so one that was read in part, or with its folder, counts
---as its writer has recorded it.
---@param node mw.FlowNode
---@param inputs table<string, mw.Mark|true> what it has read; it is changed
function Transients:restate(node, inputs)
  if not self.read_by[node] then return end
  for file in pairs(inputs) do
    local above = file
    repeat above = path.parent(above) until self.by_path[above] or above == "/"
    if self.by_path[above] then inputs[file] = nil end
  end
  for _, transient in ipairs(self.read_by[node]) do
    local record = transient.writer.record
    inputs[transient.path] = inputs[transient.path] or record and record.outputs[transient.path]
  end
end

---Nothing on that host can be reached any more.
---@param host integer
function Transients:lose_host(host)
  for _, transient in pairs(self.by_path) do
    if transient.kept and transient.kept.host == host then self:remove(transient) end
  end
end

return transients

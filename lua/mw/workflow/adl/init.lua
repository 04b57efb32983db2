-- Reads GRID-ADL: makes a step of each `task`.
local disk = require "mw.workflow.disk"
local graphs = require "mw.workflow.graph"
local job = require "mw.exec.job"
local machine = require "mw.workflow.adl.machine"
local parser = require "mw.workflow.adl.parser"
local path = require "mw.path"
local problem = require "mw.reading.problem"

local adl = {}

local SUBMIT_EXTENSIONS = { sub = true, submit = true, condor = true }

---@class (private) mw.AdlBuilder
---@field graph mw.Graph
---@field kind_of fun(file: string): string|false
---@field direct mw.FlowStep[] those with no submit file
---@field writers table<string, mw.FlowStep> by absolute path
local Builder = {}
Builder.__index = Builder

---@param run mw.AdlMachine
---@param word mw.AdlWord
---@param what string
---@return string
local function filled(run, word, what)
  local text = run:text(word)
  return text ~= "" and text or problem.raise(run.where, "the task's %s is empty", what)
end

---Adds those of the files that the job does not have yet, in its list or as a stream.
---@param self mw.Job
---@param list mw.JobFile[]
---@param folder string the workflow's
---@param names string[]
---@param known table<string|false, true>
local function add_files(self, list, folder, names, known)
  local add = list == self.inputs and job.add_input or job.add_output
  for _, file in ipairs(list) do known[file.path] = true end
  for _, name in ipairs(names) do
    local file = path.resolve(folder, name)
    if not known[file] then
      local is_elsewhere = self.folder ~= folder
      add(self, file, is_elsewhere and (path.within(self.folder, file) or path.base(file)) or name)
    end
    known[file] = true
  end
end

---@param run mw.AdlMachine
---@param task mw.AdlStatement
---@param self mw.Job
local function add_lists(run, task, self)
  local folder = run.graph.folder
  -- A program may also open by name the file that is its standard input.
  if task.inputs[1] then add_files(self, self.inputs, folder, run:list(task.inputs), {}) end
  if not task.outputs[1] then return end
  add_files(self, self.outputs, folder, run:list(task.outputs),
    { [self.stdout or false] = true, [self.stderr or false] = true })
end

---Without its submit file the task still has its files, so that the graph can be checked and drawn.
---@param run mw.AdlMachine
---@param task mw.AdlStatement
---@param step mw.FlowStep
---@param program string
function Builder:describe_by_file(run, task, step, program)
  local folder = self.graph.folder
  local file = path.resolve(folder, program)
  if task.arguments[1] or next(task.streams) then
    problem.raise(run.where, "task '%s' takes its arguments and streams from '%s'", step.name,
      program)
  end
  if self.kind_of(file) then
    step.job = require("mw.workflow.dagman.submit").job_of(file, folder, self.graph, run.where)
  else
    step.job, step.requires = job.new({ file }, folder), { file }
  end
  local place = step.job.place
  add_lists(run, task, step.job)
  step.job.place = place
end

---@param run mw.AdlMachine
---@param task mw.AdlStatement
---@param step mw.FlowStep
---@param program string
function Builder:describe(run, task, step, program)
  local folder, words = self.graph.folder, run:list(task.arguments, true)
  table.insert(words, 1, program)
  step.job = job.new(words, folder)
  for stream, word in pairs(task.streams) do
    step.job[stream] = path.resolve(folder, filled(run, word, "file for " .. stream))
  end
  add_lists(run, task, step.job)
  self.direct[#self.direct + 1] = step
end

---@param run mw.AdlMachine
---@param task mw.AdlStatement
function Builder:task(run, task)
  local step = self.graph:add { name = filled(run, task.name, "name"), where = task.where }
  local program = filled(run, task.program, "program")
  local is_submit = SUBMIT_EXTENSIONS[(program:match("^.*%.(%a+)$") or ""):lower()]
  local describe = is_submit and self.describe_by_file or self.describe
  describe(self, run, task, step, program)
  for _, file in ipairs(step.job.outputs) do self.writers[file.path] = step end
  if step.job.stdout then self.writers[step.job.stdout] = step end
end

---@param run mw.AdlMachine
---@param statement mw.AdlStatement
function Builder:transient(run, statement)
  for _, name in ipairs(run:list(statement.words)) do
    self.graph.transients[path.resolve(self.graph.folder, name)] = statement.where
  end
end

---A bare name is a file beside the workflow if one is there or will be, and otherwise is on PATH.
---@param step mw.FlowStep
function Builder:find_program(step)
  local made = step.job --[[@as mw.Job]]
  local program = made.words[1]
  local file = path.resolve(made.folder, program)
  local writer = self.writers[file]
  if not program:find("/") then
    if writer == step or not (writer or self.kind_of(file) == "file") then return end
    made.words[1] = "./" .. program
  end
  if writer and made.place == "folder" then job.add_input(made, program) end
  if program:find("^/") and not writer then return end
  job.track_program(made)
  job.add_program(made)
  for _, input in ipairs(made.inputs) do input.runs = input.path == file or nil end
end

---@param graph mw.Graph
---@param source string
function adl.fill(graph, source)
  graphs.check_text(source, graph.file, "%f[^\n\0][ \t]*()[tT][aA][sS][kK][ \t]+[^=%s]")
  local builder = setmetatable(
    { graph = graph, kind_of = disk.remembering(), direct = {}, writers = {} }, Builder)
  machine.run(graph, parser.parse(graph, source), function(run, statement)
    local visit = statement.kind == "task" and builder.task or builder.transient
    visit(builder, run, statement)
  end)
  for _, step in ipairs(builder.direct) do builder:find_program(step) end
end

return adl

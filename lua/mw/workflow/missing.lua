-- Finds what a workflow needs that is not on this machine, and that none of its tasks will write.
local disk = require "mw.workflow.disk"
local graphs = require "mw.workflow.graph"
local path = require "mw.path"
local problem = require "mw.reading.problem"

local missing = {}

---@class (private) mw.Search
---@field graph mw.Graph
---@field errors string[]
---@field warnings string[]
---@field seen table<string[], table<string, true>> for each of those, what has been looked for
---@field made table<string, true> the folders that tasks write within
local Search = {}
Search.__index = Search

---@param list string[]
---@param key string
---@return boolean
function Search:is_new(list, key)
  local seen = self.seen[list]
  if seen[key] then return false end
  seen[key] = true
  return true
end

---@param list string[]
---@param owner { name?: string, where?: string }
---@param claim string with a place for the owner's name, if it has one
---@param file string
function Search:look_for(list, owner, claim, file)
  if self.graph:writer_of(file) or self.made[file] then return end
  if not self:is_new(list, file) or disk.kind(file) then return end
  list[#list + 1] = problem.word(owner.where or self.graph.file,
    "%s '%s', which does not exist, and no task writes it", claim:format(owner.name),
    self.graph:show(file))
end

---It only warns, since a worker may have what the master lacks.
---@param owner { name?: string, where?: string }
---@param claim string
---@param name string
function Search:look_on_path(owner, claim, name)
  if not self:is_new(self.warnings, name) then return end
  for folder in (os.getenv("PATH") or "/usr/bin:/bin"):gmatch("[^:]+") do
    if disk.kind(path.resolve(self.graph.folder, folder .. "/" .. name)) == "file" then return end
  end
  table.insert(self.warnings, problem.word(owner.where or self.graph.file,
    "%s '%s', which is not on PATH", claim:format(owner.name), name))
end

---In a scratch folder such a file would be missed at once. Elsewhere it works, and goes stale.
---@param step mw.FlowStep
function Search:look_for_undeclared(step)
  local job, declared = step.job --[[@as mw.Job]], {}
  for _, file in ipairs(graphs.reads(step)) do declared[file] = true end
  for _, file in ipairs(graphs.writes(step)) do declared[file] = true end
  for i = 2, #job.words do
    local file = path.resolve(job.folder, job.words[i])
    local is_file =
      self.graph.writers[file] or (path.within(job.folder, file) and disk.kind(file) == "file")
    if is_file and not declared[file] then
      table.insert(self.warnings, problem.word(step.where or self.graph.file,
        "task '%s' names '%s', but not as an input, so it neither waits for it nor follows it",
          step.name, job.words[i]))
    end
  end
end

---@param step mw.FlowStep
function Search:check_job(step)
  local job = step.job --[[@as mw.Job]]
  for _, file in ipairs(job.inputs) do
    if not file.optional then self:look_for(self.errors, step, "task '%s' reads", file.path) end
  end
  if job.stdin then self:look_for(self.errors, step, "task '%s' reads", job.stdin) end
  if job.place ~= "scratch" and job.stdout then self:look_for_undeclared(step) end
  local program = job.words[1]
  if not program:find("/") then
    self:look_on_path(step, "task '%s' runs", program)
  elseif not job.compile and (job.place == "folder" or program:find("^/")) then
    self:expect(step, "task '%s' runs", path.resolve(job.folder, program))
  end
end

---@param owner { name?: string, where?: string }
---@param claim string
---@param file string
function Search:expect(owner, claim, file)
  if not self.seen[self.errors][file] then self:look_for(self.warnings, owner, claim, file) end
end

---@param step mw.FlowStep
function Search:check_step(step)
  if step.is_done then return end
  for _, file in ipairs(step.requires or {}) do
    self:look_for(self.errors, step, "task '%s' needs", file)
  end
  if step.job then self:check_job(step) end
  for _, file in ipairs(step.expects or {}) do self:expect(step, "task '%s' needs", file) end
end

---Of a shell's line, only a plain path at its start is sure to name a program.
---@param list string[]
---@param owner { where?: string }
---@param claim string
---@param job mw.Job
function Search:check_on_master(list, owner, claim, job)
  local words = job.words
  local line = words[1] == "/bin/sh" and words[2] == "-c" and words[3]
  local program = line and (line .. " "):match("^%s*([%w_./+\128-\255-]+)%s") or words[1]
  if program:find("/") then
    self:look_for(list, owner, claim, path.resolve(job.folder, program))
  elseif not line then
    self:look_on_path(owner, claim, program)
  end
end

---@param graph mw.Graph
---@return table<string, true>
local function folders_made(graph)
  local made = {}
  for file in pairs(graph.writers) do
    local folder = path.parent(file)
    while not made[folder] do made[folder], folder = true, path.parent(folder) end
  end
  return made
end

---Each file is named once, for the first task that wants it.
---@param graph mw.Graph sealed
---@return string[] errors what keeps it from running
---@return string[] warnings what may be present where and when it is needed
function missing.find(graph)
  local errors, warnings = {}, {}
  local search = setmetatable({
    graph = graph, errors = errors, warnings = warnings, made = folders_made(graph),
    seen = { [errors] = {}, [warnings] = {} },
  }, Search)
  for _, step in ipairs(graph.steps) do search:check_step(step) end
  for _, monitor in ipairs(graph.monitors) do
    for i, job in ipairs(monitor.jobs or {}) do
      -- An earlier command may build the program of a later one.
      search:check_on_master(i == 1 and errors or warnings, monitor, "the monitor runs", job)
    end
  end
  for _, final in ipairs(graph.finals) do
    if final.job then search:check_on_master(errors, final, "the last step runs", final.job) end
    if final.step then search:check_step(final.step) end
  end
  return errors, warnings
end

return missing

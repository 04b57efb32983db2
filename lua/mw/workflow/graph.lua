-- The one graph type. Each format's reader builds one, and so does the Lua interface.
local job = require "mw.exec.job"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local text = require "mw.reading.text"

local graph = {}

graph.MOST_STEPS, graph.MOST_EDGES = 1000000, 10000000

local NONE = {}

---A task of a workflow. It has a job, or a way to perform itself, or with neither cannot be run.
---@class (private) mw.FlowStep
---@field name string
---@field where? string "FILE:LINE"
---@field job? mw.Job edges are inferred from its files
---@field perform? fun(context: mw.StepContext): boolean, string? whether it succeeded, and why not
---@field sign? fun(): any with `perform`: gives plain data, whose change makes the step stale
---@field summary? string with `perform`: what it would run
---@field requires? string[] absolute paths that must exist before the workflow runs
---@field expects? string[] absolute paths whose absence draws a warning from a check
---@field priority? number
---@field cost? number its work, in seconds if that is known; 1 by default
---@field deadline? number seconds from the start of the run
---@field category? string see `limits`
---@field is_done? boolean it counts as done without being run
---@field index integer the fields from here on are the graph's own
---@field parents mw.FlowStep[]
---@field children mw.FlowStep[]
---@field awaits? table<mw.FlowStep, true> the parents that were stated, and not only inferred
---@field remaining number the cost of the longest path that begins with it
---@field latest_end? number by which it must end, for its own deadline and those of later steps

---What a step that performs itself can do. Its calls wait, while other steps go on.
---@class (private) mw.StepContext
---@field run fun(self, jobs: mw.Job[], on_master?: boolean): mw.JobOutcome[] Runs them at once.
---Their files count as the step's, for telling whether it is stale
---@field run_graph fun(self, inner: mw.Graph): boolean, string? Runs a sealed graph on the same
---pool, and says whether it succeeded, and why not
---@field depend_on fun(self, file: string) Makes the step stale if the file or folder changes
---@field abort fun(self, succeeds: boolean, why: string) Ends this step's graph once the step has
---ended, as a success or a failure. Its finals still run
---@field number fun(self): integer One that no earlier call has given, for this workflow
---@field progress fun(self): mw.Progress Of this step's graph

---@class (private) mw.JobOutcome
---@field result? mw.CommandResult
---@field failure? mw.Failure

---@class (private) mw.Progress
---@field total integer
---@field done integer
---@field failed integer
---@field is_aborted boolean

---What follows each success of some steps: a function, or a program on the master that leaves its
---orders in `emp_response.emp`.
---@class (private) mw.Monitor
---@field names string[]
---@field where? string
---@field call? function
---@field jobs? mw.Job[] run one after another

---What runs at the end. A job, on the master, runs after a success or a stop. A function or a step
---runs in any case, and a step decides whether the graph has succeeded.
---@class (private) mw.Final
---@field where? string
---@field call? function
---@field job? mw.Job
---@field step? mw.FlowStep not among `steps`

---@class (private) mw.Graph
---@field folder string absolute
---@field file? string that it was read from, as the user named it
---@field hint? mw.Coupling
---@field keeps_going? boolean after a failure, whatever the run's options say
---@field steps mw.FlowStep[]
---@field by_name table<string, mw.FlowStep>
---@field transients table<string, string|true> absolute paths, each to where it was declared
---@field limits table<string, integer> how many steps of a category may be under way
---@field monitors mw.Monitor[]
---@field finals mw.Final[]
---@field warnings string[]
---@field stated { [1]: string[]|string, [2]: string, [3]: string? }[] parents, child, where
---@field stated_count integer of those edges
---@field warned table<string, true>
---@field above table<string, string> the parent of any folder; many files lie in few of them
---@field order mw.FlowStep[] parents first; the fields from here on are set by `seal`
---@field writers table<string, mw.FlowStep> by absolute path
---@field writers_within table<string, mw.FlowStep[]> of each folder
---@field edge_count integer
local Graph = {}
Graph.__index = Graph

local Parents = {}

function Parents:__index(folder)
  self[folder] = path.parent(folder)
  return self[folder]
end

---@param folder string absolute
---@param file? string
---@return mw.Graph
function graph.new(folder, file)
  return setmetatable({
    folder = folder, file = file, steps = {}, by_name = {}, transients = {}, limits = {},
    monitors = {}, finals = {}, warnings = {}, stated = {}, stated_count = 0, warned = {},
    above = setmetatable({}, Parents),
  }, Graph)
end

---@param where? string
local function refuse_step_count(where)
  problem.raise(where, "the workflow exceeds the limit of %d tasks", graph.MOST_STEPS)
end

---Refuses a text with too many tasks before it is parsed, which takes many times its size.
---@param source string
---@param file string
---@param opening string a pattern for the start of a task, which captures a position
function graph.check_text(source, file, opening)
  local SHORTEST_TASK = 8
  local at = #source >= SHORTEST_TASK * graph.MOST_STEPS
    and text.find_match(source, opening, graph.MOST_STEPS + 1)
  if at then refuse_step_count(("%s:%d"):format(file, text.line_at(source, at))) end
end

---@param step table the fields of a mw.FlowStep before `index`
---@return mw.FlowStep
function Graph:add(step)
  local other = self.by_name[step.name]
  if other then
    problem.raise(step.where, "there is already a task '%s'%s", step.name,
      other.where and ", at " .. other.where or "")
  elseif #self.steps >= graph.MOST_STEPS then
    refuse_step_count(step.where)
  end
  step.index = #self.steps + 1
  self.steps[step.index], self.by_name[step.name] = step, step
  return step
end

local function check_edge_count(count, where)
  if count <= graph.MOST_EDGES then return end
  problem.raise(where, "the workflow exceeds the limit of %d edges", graph.MOST_EDGES)
end

---States edges, by names that need not exist yet. A list is kept, so that children can share one.
---@param parents string[]|string
---@param child string
---@param where? string
function Graph:connect(parents, child, where)
  local count = self.stated_count + (type(parents) == "table" and #parents or 1)
  check_edge_count(count, where)
  self.stated[#self.stated + 1], self.stated_count = { parents, child, where }, count
end

---Notes a warning, unless there has been one with the same text from anywhere.
---@param where? string
---@param format string
---@param ... any
function Graph:warn(where, format, ...)
  local message = format:format(...)
  if self.warned[message] then return end
  table.insert(self.warnings, problem.word(where, "%s", message))
  self.warned[message] = true
end

---A path as the workflow's author would write it.
---@param file string
---@return string
function Graph:show(file) return path.within(self.folder, file) or file end

---@param files mw.JobFile[]
---@param first? string
---@param second? string
---@return string[]
local function paths_of(files, first, second)
  local paths = {}
  for _, file in ipairs(files) do
    if file.path ~= job.NULL then paths[#paths + 1] = file.path end
  end
  if first and first ~= job.NULL then paths[#paths + 1] = first end
  if second and second ~= first and second ~= job.NULL then paths[#paths + 1] = second end
  return paths
end

---@param step { job: mw.Job? }
---@return string[] paths
function graph.reads(step) return step.job and paths_of(step.job.inputs, step.job.stdin) or {} end

---@param step { job: mw.Job? }
---@return string[] paths
function graph.writes(step)
  return step.job and paths_of(step.job.outputs, step.job.stdout, step.job.stderr) or {}
end

---The step that writes the file or a folder around it, and the path that it writes.
---@param file string
---@return mw.FlowStep?
---@return string?
function Graph:writer_of(file)
  local writers = self.writers
  if not writers[file] then file = path.parent(file) end
  while not writers[file] and file ~= "/" do file = self.above[file] end
  return writers[file], file
end

local function at(step) return step.where and (" (%s)"):format(step.where) or "" end

---A folder that a step reads counts as each output within it.
---@param step mw.FlowStep
---@param visit fun(file: string, writer: mw.FlowStep?)
function Graph:each_input(step, visit)
  for _, file in ipairs(graph.reads(step)) do
    local writer, written = self:writer_of(file)
    visit(writer and written or file, writer)
    for _, inner in ipairs(not writer and self.writers_within[file] or {}) do
      for _, output in ipairs(graph.writes(inner)) do
        if path.within(file, output) then visit(output, inner) end
      end
    end
  end
end

---@return table<string, mw.FlowStep[]> those that write somewhere within each folder
function Graph:find_writers()
  local writers, within = {}, {}
  self.writers, self.writers_within = writers, within
  local function refuse(step, file, other)
    problem.raise(step.where, "task '%s' writes '%s', and so does task '%s'%s", step.name,
      self:show(file), other.name, at(other))
  end
  for _, step in ipairs(self.steps) do
    for _, file in ipairs(graph.writes(step)) do
      local other = self:writer_of(file)
      for _, inner in ipairs(within[file] or NONE) do other = inner ~= step and inner or other end
      if other and other ~= step then refuse(step, file, other) end
      writers[file] = step
      local folder = path.parent(file)
      while true do
        local list = within[folder] or {}
        if list[#list] == step then break end -- and so it is in those above
        within[folder], list[#list + 1], folder = list, step, self.above[folder]
      end
    end
  end
  return within
end

---@param name string
---@param where? string
---@return mw.FlowStep
function Graph:find(name, where)
  return self.by_name[name] or problem.raise(where, "there is no task '%s'", name)
end

function Graph:find_edges()
  local within, count = self:find_writers(), 0
  for _, step in ipairs(self.steps) do step.parents, step.children, step.awaits = {}, {}, nil end
  local function await(name, edge)
    local parent, child = self:find(name, edge[3]), self:find(edge[2], edge[3])
    child.awaits = child.awaits or {}
    if not child.awaits[parent] then table.insert(child.parents, parent) end
    child.awaits[parent] = true
  end
  for _, edge in ipairs(self.stated) do
    local parents = edge[1]
    if type(parents) == "string" then
      await(parents, edge)
    else
      for _, name in ipairs(parents) do await(name, edge) end
    end
  end
  local function link(parent, child)
    local children = parent.children
    if children[#children] == child then return end
    count = count + 1
    check_edge_count(count, child.where)
    children[#children + 1], child.parents[#child.parents + 1] = child, parent
  end
  for _, step in ipairs(self.steps) do
    for _, parent in ipairs(step.parents) do table.insert(parent.children, step) end
    count = count + #step.parents
    check_edge_count(count, step.where)
    for _, file in ipairs(graph.reads(step)) do
      local writer = self:writer_of(file)
      if writer == step then
        problem.raise(step.where, "task '%s' reads '%s', which it writes itself; that is a cycle",
          step.name, self:show(file))
      end
      if writer then link(writer, step) end
      for _, parent in ipairs(not writer and within[file] or NONE) do
        if parent ~= step then link(parent, step) end
      end
    end
  end
  self.edge_count = count
end

---Each step that is left has a parent that is left, so going upward must come round.
---@param step mw.FlowStep
---@param waiting table<mw.FlowStep, integer>
local function refuse_cycle(step, waiting)
  local trail, place = {}, {}
  while not place[step] do
    trail[#trail + 1] = step
    place[step] = #trail
    for _, parent in ipairs(step.parents) do step = waiting[parent] > 0 and parent or step end
  end
  local names = { step.name }
  for i = #trail, place[step], -1 do names[#names + 1] = trail[i].name end
  if #names > 12 then names = { table.concat(names, " -> ", 1, 10), "...", step.name } end
  problem.raise(step.where, "the tasks form a cycle: %s", table.concat(names, " -> "))
end

function Graph:sort()
  local order, waiting = {}, {}
  for _, step in ipairs(self.steps) do
    waiting[step] = #step.parents
    if #step.parents == 0 then order[#order + 1] = step end
  end
  for _, step in ipairs(order) do
    for _, child in ipairs(step.children) do
      waiting[child] = waiting[child] - 1
      if waiting[child] == 0 then order[#order + 1] = child end
    end
  end
  for _, step in ipairs(#order < #self.steps and self.steps or {}) do
    if waiting[step] > 0 then refuse_cycle(step, waiting) end
  end
  self.order = order
end

---Sets each step's `remaining` and `latest_end`.
---@param estimate? fun(step: mw.FlowStep): number for the steps that have no cost
function Graph:rank(estimate)
  local order = self.order
  local function cost_of(step) return step.cost or estimate and estimate(step) end
  for i = #order, 1, -1 do
    local step, longest, latest = order[i], 0, order[i].deadline
    for _, child in ipairs(step.children) do
      longest = math.max(longest, child.remaining)
      local start = child.latest_end and child.latest_end - (cost_of(child) or 0)
      if start and start < (latest or math.huge) then latest = start end
    end
    step.remaining, step.latest_end = (cost_of(step) or 1) + longest, latest
  end
end

---Finds the edges and an order, and refuses a graph that cannot run. May be repeated.
---@return mw.Graph self
function Graph:seal()
  local own_file = self.file and path.resolve(self.folder, path.base(self.file))
  for _, step in ipairs(self.steps) do
    local why = step.job and job.find_overreach(step.job, self.folder)
    for _, file in ipairs(own_file and graph.writes(step) or {}) do
      if file == own_file then why = "an output would replace the workflow's own file" end
    end
    if why then problem.raise(step.where, "in task '%s', %s", step.name, why) end
  end
  self:find_edges()
  self:sort()
  self:rank()
  for _, monitor in ipairs(self.monitors) do
    for _, name in ipairs(monitor.names) do self:find(name, monitor.where) end
  end
  for file, where in pairs(self.transients) do
    if not self.writers[file] then
      problem.raise(where ~= true and where or nil, "no task writes the transient file '%s'",
        self:show(file))
    end
  end
  return self
end

---The costliest path through a sealed graph.
---@return number cost
---@return mw.FlowStep[] steps
function Graph:critical_path()
  local steps, choices = {}, self.steps
  while #choices > 0 do
    local best = choices[1]
    for _, step in ipairs(choices) do best = step.remaining > best.remaining and step or best end
    steps[#steps + 1], choices = best, best.children
  end
  return steps[1] and steps[1].remaining or 0, steps
end

return graph

-- What is left of a graph, as flat lists: tasks with costs, and the files that they share.
local work = {}

-- Of a file when no size at all is known, and of an edge that has no file, in bytes.
local USUAL_BYTES, EDGE_BYTES = 1 << 20, 1
local NONE = {}

---Tasks are numbered with parents first. In each pair of `first_x` and a list, the items of owner
---`i` are those from `first_x[i]` to before `first_x[i + 1]`.
---@class (private) mw.FlowWork
---@field count integer
---@field steps (mw.FlowStep|false)[] false for one that stands for all that a site has begun
---@field cost number[]
---@field fixed table<integer, integer> the site of each task that has no choice
---@field first_parent integer[]
---@field parents integer[]
---@field bytes number[] of each file
---@field writer (integer|false)[] false for one that comes from the master
---@field first_user integer[]
---@field users integer[] a file's writer and its readers, each once

---Each gives nil for what is not known.
---@class (private) mw.Knowledge
---@field cost fun(step: mw.FlowStep): number?
---@field bytes fun(file: string, writer: mw.FlowStep?): number?
---@field begun? fun(step: mw.FlowStep): (integer|boolean)? its site, or true if it has none
---@field only_site? fun(step: mw.FlowStep): integer?

---Replaces each false by the mean of the others.
---@param list (number|false)[]
---@param usual number if there are no others
---@param ignored? number a value that says nothing of the rest
local function fill_unknown(list, usual, ignored)
  local sum, count = 0.0, 0
  for _, value in ipairs(list) do
    if value and value ~= ignored then sum, count = sum + value, count + 1 end
  end
  for i, value in ipairs(list) do list[i] = value or count > 0 and sum / count or usual end
end

---@param self mw.FlowWork
---@param flow mw.Graph
---@param known mw.Knowledge
---@return integer[] tasks by the steps' indexes; 0 for a step that is over and has no site
local function add_tasks(self, flow, known)
  local task_of, anchors, steps, parents = {}, {}, self.steps, self.parents
  local costs = self.cost --[[@as table]]
  for i = 1, #flow.steps do task_of[i] = 0 end
  for _, step in ipairs(flow.order) do
    local site, task = known.begun and known.begun(step), #steps + 1
    if not site then
      steps[task], task_of[step.index], self.first_parent[task] = step, task, #parents + 1
      costs[task] = known.cost(step) or false
      self.fixed[task] = known.only_site and known.only_site(step)
      for _, parent in ipairs(step.parents) do
        if steps[task_of[parent.index]] then parents[#parents + 1] = task_of[parent.index] end
      end
    elseif site ~= true then
      if not anchors[site] then
        anchors[site], steps[task], self.fixed[task] = task, false, site
        self.cost[task], self.first_parent[task] = 0, #parents + 1
      end
      task_of[step.index] = anchors[site]
    end
  end
  self.count, self.first_parent[#steps + 1] = #steps, #parents + 1
  fill_unknown(self.cost, 1, 0)
  return task_of
end

---@param self mw.FlowWork
---@param files integer[] one for each use
---@param tasks integer[] the same
local function list_users(self, files, tasks)
  local first, users = self.first_user, self.users
  for file = 1, #self.bytes + 1 do first[file] = 0 end
  for use, file in ipairs(files) do first[file], users[use] = first[file] + 1, 0 end
  for file = 1, #first do first[file] = first[file] + (first[file - 1] or 1) end
  for use = #files, 1, -1 do
    local at = first[files[use]] - 1
    first[files[use]], users[at] = at, tasks[use]
  end
end

---@param self mw.FlowWork
---@param flow mw.Graph
---@param known mw.Knowledge
---@param task_of integer[]
local function add_files(self, flow, known, task_of)
  local numbers, last_reader, files, tasks, feeds, reader = {}, {}, {}, {}, {}, 0
  local function visit(name, writer, bytes)
    local file, from = numbers[name], writer and task_of[writer.index] or 0
    if from == reader then return end
    if writer then feeds[writer.index] = reader end
    if not file then
      file = #self.bytes + 1
      numbers[name], self.writer[file] = file, from > 0 and from
      self.bytes[file] = bytes or known.bytes(name, writer) or false
      if from > 0 then files[#files + 1], tasks[#tasks + 1] = file, from end
    end
    if last_reader[file] == reader then return end
    last_reader[file], files[#files + 1], tasks[#tasks + 1] = reader, file, reader
  end
  for i = 1, #flow.steps do feeds[i] = 0 end
  for task, step in ipairs(self.steps) do
    reader = task
    if step then flow:each_input(step, visit) end
    for _, parent in ipairs(step and step.parents or NONE) do
      if feeds[parent.index] ~= task then visit(parent, parent, EDGE_BYTES) end
    end
  end
  list_users(self, files, tasks)
end

---An input's size says little of what the tasks write, so only written files stand in for those.
---@param self mw.FlowWork
local function guess_sizes(self)
  local written = {}
  for file, bytes in ipairs(self.bytes) do
    if self.writer[file] or not bytes then written[#written + 1] = bytes end
  end
  written[#written + 1] = false
  fill_unknown(written, USUAL_BYTES, EDGE_BYTES)
  for file, bytes in ipairs(self.bytes) do self.bytes[file] = (bytes or written[#written]) + 0.0 end
end

---@param flow mw.Graph sealed
---@param known mw.Knowledge
---@return mw.FlowWork
function work.of(flow, known)
  local self = {
    count = 0, steps = {}, cost = {}, fixed = {}, first_parent = {}, parents = {}, bytes = {},
    writer = {}, first_user = {}, users = {},
  }
  add_files(self, flow, known, add_tasks(self, flow, known))
  guess_sizes(self)
  return self
end

---The bytes that cross between sites. A file goes once to each site that reads it.
---@param self mw.FlowWork
---@param site_of integer[]
---@return number written of files that tasks write
---@return number given of the master's files, beyond their first copy
function work.cut(self, site_of)
  local written, given, seen, first, users = 0.0, 0.0, {}, self.first_user, self.users
  for file, bytes in ipairs(self.bytes) do
    local copies = -1
    for at = first[file], first[file + 1] - 1 do
      local site = site_of[users[at]]
      if seen[site] ~= file then seen[site], copies = file, copies + 1 end
    end
    if self.writer[file] then written = written + copies * bytes
    else given = given + copies * bytes end
  end
  return written, given
end

return work

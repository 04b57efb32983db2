-- Reads a Problem Solving Schema, the XML of the Easy Grid framework.
local graphs = require "mw.workflow.graph"
local job = require "mw.exec.job"
local path = require "mw.path"
local problem = require "mw.reading.problem"
local xml = require "mw.workflow.xml"

local pss = {}

local RETRIES = 2
local MOST_PRIORITY, MOST_NICE = 100, 19
local MOST_SECONDS = 1e9

-- The tags within each tag; the others hold text. A list has any number of its one tag.
local RECORDS = {
  problem = { "description", "tasks", "rcp", "emp" },
  description = { "name", "problemid", "userid", "purpose" },
  task = {
    "taskid", "taskpriority", "dependencies", "tasktimeout", "networklatencytime", "tasksourcepath",
    "taskinputsetpath", "taskoutputsetpath", "taskcompilecommand", "taskexecutioncommand",
  },
  rcp = { "rcpsourcepath" },
  emp = { "emptimeout", "checkpoints", "executioncommands" },
}
local LISTS = {
  tasks = "task", dependencies = "do", tasksourcepath = "ts", taskinputsetpath = "ti",
  taskoutputsetpath = "to", taskcompilecommand = "tc", checkpoints = "cp", executioncommands = "ec",
}

local HOMES = {} ---@type table<string, string>
for list, tag in pairs(LISTS) do HOMES[tag] = list end
for record, tags in pairs(RECORDS) do
  for _, tag in ipairs(tags) do HOMES[tag] = record end
end

---An element with only what it should hold: a list's items in order, or a record's fields by tag.
---One with nothing in it is left out.
---@alias mw.PssNode table

---@param graph mw.Graph
---@param element mw.XmlElement
---@return mw.PssNode?
local function sift(graph, element)
  local tag, node = element.tag, { where = element.where, tag = element.tag, text = element.text }
  if (LISTS[tag] or RECORDS[tag]) and element.text ~= "" then
    problem.raise(element.where, "<%s> holds tags such as <%s>, not the text '%s'", tag,
      LISTS[tag] or RECORDS[tag][1], element.text:match("[^\n]*"):sub(1, 60))
  end
  local is_filled = element.text ~= "" or tag == "task"
  for _, child in ipairs(element) do
    local home = HOMES[child.tag]
    if home and home ~= tag then
      problem.raise(child.where, "<%s> belongs in <%s>, not in <%s>", child.tag, home, tag)
    elseif not home then
      graph:warn(child.where, "the tag <%s> is unknown, and is ignored", child.tag)
    elseif node[child.tag] then
      problem.raise(child.where, "<%s> has a second <%s>", tag, child.tag)
    end
    local inner = home and sift(graph, child)
    if inner then node[LISTS[tag] and #node + 1 or child.tag], is_filled = inner, true end
  end
  return is_filled and node or nil
end

---@param node mw.PssNode
---@param tag string
---@return mw.PssNode
local function required(node, tag)
  return node[tag] or problem.raise(node.where, "<%s> lacks <%s>, or it is empty", node.tag, tag)
end

---@param node? mw.PssNode
---@param least number
---@return number?
local function seconds(node, least)
  if not node then return nil end
  local value = not node.text:find("[xX]") and tonumber(node.text)
  if value and value >= least and value <= MOST_SECONDS then return value end
  return problem.raise(node.where, "<%s> must be seconds from %g to %d, such as 2.5, not '%s'",
    node.tag, least, MOST_SECONDS, node.text)
end

---@param node? mw.PssNode
---@return integer?
local function priority_of(node)
  if not node then return nil end
  local value = node.text:find("^%d+$") and math.tointeger(tonumber(node.text))
  if value and value >= 1 and value <= MOST_PRIORITY then return value end
  return problem.raise(node.where, "<taskpriority> must be a whole number from 1 to %d, not '%s'",
    MOST_PRIORITY, node.text)
end

---@param self mw.Job
---@param add fun(self: mw.Job, text: string)
---@param ... mw.PssNode? lists of files
local function add_files(self, add, ...)
  local known = {}
  for i = 1, select("#", ...) do
    for _, item in ipairs(select(i, ...) or {}) do
      local name = path.tidy(item.text)
      if not known[name] then add(self, name) end
      known[name] = true
    end
  end
end

---Each command has a shell of its own, and the first failure ends them.
---@param commands mw.PssNode
---@return string[] words
local function compile_words(commands)
  if #commands == 1 then return job.shell_words(commands[1].text) end
  local lines = {}
  for i, command in ipairs(commands) do lines[i] = ("( %s\n)"):format(command.text) end
  return job.shell_words(table.concat(lines, " && "))
end

---@param graph mw.Graph
---@param task mw.PssNode
local function add_task(graph, task)
  local name, priority = required(task, "taskid").text, priority_of(task.taskpriority)
  local made = job.new(job.shell_words(required(task, "taskexecutioncommand").text), graph.folder)
  add_files(made, job.add_input, task.tasksourcepath, task.taskinputsetpath)
  add_files(made, job.add_output, task.taskoutputsetpath)
  made.compile = task.taskcompilecommand and compile_words(task.taskcompilecommand)
  if made.compile then made.place = "scratch" end
  local timeout, latency = seconds(task.tasktimeout, 0.001), seconds(task.networklatencytime, 0)
  made.timeout = timeout and timeout + (latency or 0)
  made.nice = priority and (MOST_PRIORITY - priority) * (MOST_NICE + 1) // MOST_PRIORITY
  made.options.retries = RETRIES
  graph:add { name = name, where = task.where, job = made, priority = priority }
  for _, parent in ipairs(task.dependencies or {}) do
    graph:connect(parent.text, name, parent.where)
  end
end

---@param graph mw.Graph
---@param emp mw.PssNode
local function add_monitor(graph, emp)
  local timeout = seconds(emp.emptimeout, 0.001)
  if not emp.checkpoints then
    return graph:warn(emp.where, "<emp> has no <cp> in <checkpoints>, so it never runs")
  end
  local monitor, known = { where = emp.where, names = {}, jobs = {} }, {}
  for _, checkpoint in ipairs(emp.checkpoints) do
    local step = graph:find(checkpoint.text, checkpoint.where)
    if not known[step] then table.insert(monitor.names, step.name) end
    known[step] = true
  end
  for i, command in ipairs(required(emp, "executioncommands")) do
    monitor.jobs[i] = job.new(job.shell_words(command.text), graph.folder)
    monitor.jobs[i].timeout = timeout
  end
  table.insert(graph.monitors, monitor)
end

---@param graph mw.Graph
---@param source string
function pss.fill(graph, source)
  local may_hide_tasks = source:find("<!--", 1, true) or source:find("<![CDATA[", 1, true)
  if not may_hide_tasks then graphs.check_text(source, graph.file, "<()[tT][aA][sS][kK][%s>]") end
  local root = xml.parse(source, graph.file)
  if root.tag ~= "problem" then
    problem.raise(root.where, "a PSS file begins with <problem>, not <%s>", root.tag)
  end
  local whole = sift(graph, root) or { where = root.where, tag = root.tag }
  for _, task in ipairs(required(whole, "tasks")) do add_task(graph, task) end
  if whole.emp then add_monitor(graph, whole.emp) end
  if whole.rcp then
    local command = whole.rcp.rcpsourcepath
    local made = job.new(job.shell_words(command.text), graph.folder)
    table.insert(graph.finals, { where = command.where, job = made })
  end
end

return pss

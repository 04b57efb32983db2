-- Reads WfFormat 1.5, the JSON in which WfCommons records workflows. Its steps have costs, no jobs.
local graphs = require "mw.workflow.graph"
local library = require "mw.workflow.library"
local problem = require "mw.reading.problem"
local text = require "mw.reading.text"

local wfformat = {}

---@class (private) mw.RecordedFile
---@field name string
---@field bytes? number

---Steps that name the same file share its table.
---@class (private) mw.RecordedStep: mw.FlowStep
---@field input_files mw.RecordedFile[]
---@field output_files mw.RecordedFile[]

---@param source string
---@param file string
---@return any document
---@return any null
local function decode(source, file)
  local cjson = library("cjson", file).new()
  cjson.decode_invalid_numbers(false)
  local decoded, result = pcall(cjson.decode, source)
  if decoded then return result, cjson.null end
  local cause, position = tostring(result):match("^(.*) at character (%d+)")
  if not cause then problem.raise(file, "invalid JSON: %s", result) end
  local at = math.min(tonumber(position) --[[@as integer]], #source)
  local found = source:sub(at, at + 30):match("^[^\n]+")
  return problem.raise(("%s:%d"):format(file, text.line_at(source, at)), "invalid JSON: %s, at %s",
    cause:lower():gsub(" but found t_.*", ""):gsub(" but found invalid token", ""),
    found and "'" .. found .. "'" or "the end")
end

---The decoder keeps no positions, so an object is taken to be where its id appears.
---@param source string
---@return table<string, integer[]> lines by id
local function find_ids(source)
  local lines, line, line_end = {}, 1, source:find("\n", 1, true)
  for at, id in source:gmatch('()"id"%s*:%s*"([^"]*)"') do
    while line_end < at do line, line_end = line + 1, source:find("\n", line_end + 1, true) end
    lines[id] = lines[id] or {}
    table.insert(lines[id], line)
  end
  return lines
end

local KINDS = {
  ["an object"] = function(value) return type(value) == "table" and value[1] == nil end,
  ["a list"] = function(value)
    return type(value) == "table" and (value[1] ~= nil or next(value) == nil)
  end,
  ["a string"] = function(value) return type(value) == "string" and value ~= "" end,
  ["a number from 0 up"] = function(value)
    return type(value) == "number" and value >= 0 and value < 1e300
  end,
}

---@class (private) mw.WfReader
---@field graph mw.Graph
---@field null any
---@field lines table<string, integer[]>
---@field files table<string, mw.RecordedFile>
local Reader = {}
Reader.__index = Reader

---@param id string
---@param occurrence integer
---@return string?
function Reader:where(id, occurrence)
  local lines, file = self.lines[id], self.graph.file
  return lines and ("%s:%d"):format(file, lines[math.min(occurrence, #lines)]) or file
end

---@param object table
---@param key string
---@param kind string
---@param where? string
---@return any value nil if it is absent or null
function Reader:field(object, key, kind, where)
  local value = object[key]
  if value == nil or value == self.null then return nil end
  if KINDS[kind](value) then return value end
  return problem.raise(where or self.graph.file, "'%s' must be %s", key, kind)
end

---@param object table
---@param key string
---@param kind string of its items
---@param where? string
---@return any[]
function Reader:list(object, key, kind, where)
  local list = self:field(object, key, "a list", where) or {}
  for i, item in ipairs(list) do
    if not KINDS[kind](item) then
      problem.raise(where or self.graph.file, "item %d of '%s' must be %s", i, key, kind)
    end
  end
  return list
end

---@param object table
---@param key string
---@return table[] objects that each have an id
function Reader:entries(object, key)
  local list = self:list(object, key, "an object")
  for i, item in ipairs(list) do
    if not KINDS["a string"](item.id) then
      problem.raise(self.graph.file, "item %d of '%s' needs a string as its 'id'", i, key)
    end
  end
  return list
end

---@param task table
---@param key string
---@param where? string
---@return mw.RecordedFile[]
function Reader:files_of(task, key, where)
  local list = {}
  for i, name in ipairs(self:list(task, key, "a string", where)) do
    self.files[name] = self.files[name] or { name = name }
    list[i] = self.files[name]
  end
  return list
end

---@param task table
function Reader:add_task(task)
  local graph, id = self.graph, task.id
  local where = self:where(id, graph.by_name[id] and 2 or 1)
  graph:add {
    name = id, where = where, input_files = self:files_of(task, "inputFiles", where),
    output_files = self:files_of(task, "outputFiles", where),
  }
  for _, parent in ipairs(self:list(task, "parents", "a string", where)) do
    graph:connect(parent, id, where)
  end
  for _, child in ipairs(self:list(task, "children", "a string", where)) do
    graph:connect(id, child, where)
  end
end

---@param records table[]
function Reader:add_costs(records)
  for _, record in ipairs(records) do
    local where = self:where(record.id, 2)
    local cost = self:field(record, "runtimeInSeconds", "a number from 0 up", where)
    self.graph:find(record.id, where).cost = cost
  end
  for _, step in ipairs(records[1] and self.graph.steps or {}) do
    if not step.cost then
      return self.graph:warn(step.where, "task '%s' has no runtime; any such counts as 1 s",
        step.name)
    end
  end
end

---@param graph mw.Graph
---@param source string
function wfformat.fill(graph, source)
  graphs.check_text(source, graph.file, '"()parents"%s*:')
  local document, null = decode(source, graph.file)
  local reader =
    setmetatable({ graph = graph, null = null, lines = find_ids(source), files = {} }, Reader)
  local workflow = type(document) == "table" and reader:field(document, "workflow", "an object")
    or problem.raise(graph.file, "this JSON is not WfFormat: it has no 'workflow'")
  local specification = reader:field(workflow, "specification", "an object")
    or problem.raise(graph.file, "'workflow' has no 'specification', which WfFormat 1.5 requires")
  for _, file in ipairs(reader:entries(specification, "files")) do
    local bytes = reader:field(file, "sizeInBytes", "a number from 0 up", reader:where(file.id, 1))
    reader.files[file.id] = { name = file.id, bytes = bytes }
  end
  for _, task in ipairs(reader:entries(specification, "tasks")) do reader:add_task(task) end
  reader:add_costs(reader:entries(reader:field(workflow, "execution", "an object") or {}, "tasks"))
end

return wfformat

-- Reads a DAG's files, and parses each only once, however many nodes name it.
local lines = require "mw.workflow.dagman.lines"
local path = require "mw.path"
local text = require "mw.workflow.text"

local shelf = {}

---@class (private) mw.DagShelf
---@field graph mw.Graph
---@field is_running boolean from then on files may change, so each use reads them again
---@field found table<string, boolean>
---@field parsed table<function, table<string, { text: string, value: any }>>
local Shelf = {}
Shelf.__index = Shelf

---@param graph mw.Graph
---@return mw.DagShelf
function shelf.new(graph)
  return setmetatable({ graph = graph, is_running = false, found = {}, parsed = {} }, Shelf)
end

---A name that is right in the folder from which the user named the workflow.
---@param file string absolute
---@return string
function Shelf:show(file)
  local inner = path.within(self.graph.folder, file)
  return inner and path.tidy(path.parent(self.graph.file or ".") .. "/" .. inner) or file
end

---@param file string absolute
---@return boolean
function Shelf:has(file)
  if self.is_running or self.found[file] == nil then
    local stream <close>, _, code = io.open(file, "rb")
    local NO_ENTRY, NO_FOLDER = 2, 20
    self.found[file] = stream ~= nil or code ~= NO_ENTRY and code ~= NO_FOLDER
  end
  return self.found[file]
end

---@generic T
---@param parse fun(list: mw.DagLine[], name: string): T
---@param file string absolute
---@param where? string the place that names it
---@return T
function Shelf:read(parse, file, where)
  local entries = self.parsed[parse] or {}
  self.parsed[parse] = entries
  local entry = entries[file]
  if entry and not self.is_running then return entry.value end
  local now = text.read(file, where)
  if not entry or entry.text ~= now then
    local name = self:show(file)
    entry = { text = now, value = parse(lines.split(now, name), name) }
    entries[file] = entry
  end
  return entry.value
end

return shelf

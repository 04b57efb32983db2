-- Reads a DAG's files, and parses each only once, however many nodes name it.
local path = require "mw.path"
local text = require "mw.reading.text"

local shelf = {}

---@class (private) mw.DagShelf
---@field graph mw.Graph
---@field era integer a file is read once in each
---@field found table<string, boolean>
---@field parsed table<function, table<string, { text: string, value: any, era: integer }>>
local Shelf = {}
Shelf.__index = Shelf

---@param graph mw.Graph
---@return mw.DagShelf
function shelf.new(graph)
  return setmetatable({ graph = graph, era = 0, found = {}, parsed = {} }, Shelf)
end

---Files may have changed. One that has not is still not parsed again.
function Shelf:refresh() self.era, self.found = self.era + 1, {} end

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
  if self.found[file] == nil then
    local stream <close>, _, code = io.open(file, "rb")
    local NO_ENTRY, NO_FOLDER = 2, 20
    self.found[file] = stream ~= nil or code ~= NO_ENTRY and code ~= NO_FOLDER
  end
  return self.found[file]
end

---Frees what has been parsed of a file that will not be asked for again.
---@param parse function
---@param file string absolute
function Shelf:forget(parse, file) self.parsed[parse][file] = nil end

---@generic T
---@param parse fun(text: string, name: string): T
---@param file string absolute
---@param where? string the place that names it
---@return T
function Shelf:read(parse, file, where)
  local entries = self.parsed[parse] or {}
  self.parsed[parse] = entries
  local entry = entries[file]
  if entry and entry.era == self.era then return entry.value end
  local now = text.read(file, where)
  if not entry or entry.text ~= now then
    entry = { text = now, value = parse(now, self:show(file)) }
    entries[file] = entry
  end
  entry.era = self.era
  return entry.value
end

return shelf

-- A remote worker's Lua modules come from its master, so that both run the same code.
local request = require "mw.request"
local survey = require "mw.survey"

local borrow = {}

---What a searcher returns for a module whose text has come from a master.
---@param name string
---@param found string the name of its file, a zero byte and its text
---@return function chunk
---@return string file
function borrow.load(name, found)
  local file, text = found:match("^([^\0]*)\0(.*)$")
  -- Unlike `loadfile`, `load` does not pass over these.
  text = text:gsub("^\u{FEFF}", "", 1):gsub("^#[^\n]*", "", 1)
  local chunk, problem = load(text, "@" .. file)
  if not chunk then
    error(("error loading module '%s' from the master's file '%s':\n\t%s")
      :format(name, file, problem), 0)
  end
  survey.borrowed[name] = file
  return chunk, file
end

---Puts the master before this machine's own files, and after `package.preload`.
---@param runner mw.Runner
function borrow.from(runner)
  table.insert(package.searchers, 2, function(name)
    if name == "mw" or name:find("^mw%.") then return nil end
    local answer = request.ask(runner, request.MODULE, { fields = name .. "\0" })
    if not answer then return "no Lua file on the master" end
    return borrow.load(name, answer)
  end)
end

return borrow

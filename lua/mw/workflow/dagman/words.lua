-- A job's arguments and environment. Each has an old syntax, and a new one within double quotes.
local attributes = require "mw.workflow.dagman.attributes"
local lines = require "mw.workflow.dagman.lines"
local problem = require "mw.reading.problem"
local truth = require("mw.workflow.dagman.macros").truth

local words = {}

---White space parts the words, but not within single quotes, where '' stands for one.
---@param text string
---@param where string
---@return string[]
local function split_quoted(text, where)
  local list, at = {}, text:find("%S")
  while at do
    local parts, was_quoted = {}, false
    while text:find("^%S", at) do
      local part, after = text:match("^'([^']*)'()", at)
      parts[#parts + 1] = part and was_quoted and "'" or nil
      was_quoted = part ~= nil
      if not part then part, after = text:match("^([^%s']+)()", at) end
      if not part then problem.raise(where, "a single quote is not closed: %s", text:sub(at)) end
      parts[#parts + 1], at = part, after
    end
    list[#list + 1], at = table.concat(parts), text:find("%S", at)
  end
  return list
end

---@param macros mw.Macros
---@param text string
---@param where string
---@return string[]? words nil if it has the old syntax
local function in_new_syntax(macros, text, where)
  if not text:find('^"') then return nil end
  local inner = text:match('^"(.*)"$')
  if not inner or inner:gsub('""', ""):find('"') then
    problem.raise(where, 'a value that begins with a double quote must end with one, and have ""'
      .. " for each within: %s", text)
  end
  return split_quoted(attributes.expand(macros, (inner:gsub('""', '"')), where), where)
end

---@param macros mw.Macros
---@return string[]
function words.arguments(macros)
  local text, where = macros:get("arguments", "args")
  if not (text and where) then return {} end
  local list = in_new_syntax(macros, text, where)
  if list then return list end
  if text:find('[^\\]"') then
    problem.raise(where, 'a double quote needs a \\ before it, unless all the arguments are within'
      .. " double quotes: %s", text)
  end
  return lines.pieces(attributes.expand(macros, (text:gsub('\\"', '"')), where), "%S+")
end

---@param name string in which "*" stands for anything
---@return string pattern that takes either letter case
local function pattern_of(name)
  return "^" .. name:gsub("[%a%p]", function(mark)
    if mark:find("%a") then return "[" .. mark:lower() .. mark:upper() .. "]" end
    return mark == "*" and ".*" or "%" .. mark
  end) .. "$"
end

---@param macros mw.Macros
---@param job mw.Job
local function inherit(macros, job)
  local text, where = macros:get("getenv", "get_env")
  local patterns, excludes = {}, false
  local names = text and truth(text) == nil and text or ""
  for name in names:gmatch("[^,;%s]+") do
    if name:find("^!.*%*") then
      problem.raise(where, "getenv's '%s' is not supported: exclude whole names", name)
    elseif name:find("^!") then
      job.env[name:sub(2)], excludes = false, true
    else
      patterns[#patterns + 1] = pattern_of(name)
    end
  end
  local takes_all = text and truth(text) or excludes and #patterns == 0
  job.inherits = not takes_all and patterns or nil
end

---Sets `env` and `inherits`.
---@param macros mw.Macros
---@param job mw.Job
function words.environment(macros, job)
  job.env = {}
  inherit(macros, job)
  local text, where = macros:get("environment", "env")
  if not (text and where) then return end
  local entries = in_new_syntax(macros, text, where)
  if not entries then
    entries = {}
    for entry in attributes.expand(macros, text, where):gmatch("[^;]+") do
      entries[#entries + 1] = entry:match("%S.*")
    end
  end
  for _, entry in ipairs(entries) do
    local name, value = entry:match("^([^=]+)=(.*)$")
    if not name then problem.raise(where, "the environment's '%s' is not NAME=VALUE", entry) end
    job.env[name] = value
  end
end

return words

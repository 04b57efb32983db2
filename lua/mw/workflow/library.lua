-- Loads a module that only one format needs.
local problem = require "mw.reading.problem"

local SOURCES = {
  lxp = { format = "PSS", rock = "luaexpat", package = "lua-expat" },
  cjson = { format = "WfFormat", rock = "lua-cjson", package = "lua-cjson" },
}

---@param name "lxp"|"cjson"
---@param file? string the workflow
---@return table
return function(name, file)
  local found, module = pcall(require, name)
  if found then return module end
  local source = SOURCES[name]
  return problem.raise(file,
    "reading %s needs the Lua module %s (the rock %s; on Debian, %s), and %s", source.format, name,
    source.rock, source.package, (tostring(module):gsub(" not found:.*", " was not found")))
end

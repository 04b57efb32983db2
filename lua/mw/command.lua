-- The command line that starts a local worker.
local core = require "mw.core"
local environment = require "mw.system.environment"

local command = {}

local NAMES = { "lua5.4", "lua54", "lua-5.4", "lua" }

---This program if it is a Lua interpreter, or else the likeliest one on PATH.
---@return string?
local function find_interpreter()
  local own = core.executable()
  if own and own:find("/lua%-?[%d.]*$") then return own end
  for _, name in ipairs(NAMES) do
    local found = environment.find_program(name)
    if found then return found end
  end
  return nil
end

---The words for the engine, each ending in a zero byte.
---@param given? string[]|string the `command` option
---@return string
function command.words(given)
  if type(given) == "string" then given = { "/bin/sh", "-c", given } end
  local interpreter = not given and (find_interpreter()
    or core.blame("no Lua 5.4 interpreter is on PATH to run workers; give the pool a 'command' that"
      .. " calls mw.serve()"))
  return table.concat(given or { interpreter, "-e", "require 'mw.boot'" }, "\0") .. "\0"
end

return command

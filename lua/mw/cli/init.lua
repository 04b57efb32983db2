-- The `mw` command. Each subcommand is a module with `describe(parser)` and `run(arguments)`.
local version = require "mw.version"

local cli = {}

local COMMANDS = { "inspect" }
local WRONG_USE = 2

---@return table parser
local function make_parser(argparse)
  local parser = argparse("mw", "Fault-tolerant master-worker computing for Lua.")
  parser:command_target("command")
  parser:flag("--version", "Show the version and exit."):action(function()
    print("mw " .. version)
    os.exit(true)
  end)
  for _, name in ipairs(COMMANDS) do require("mw.cli." .. name).describe(parser:command(name)) end
  return parser
end

---@param words string[]
---@return integer status
function cli.main(words)
  local found, argparse = pcall(require, "argparse")
  if not found then
    io.stderr:write("mw: the command needs the Lua module argparse (on Debian, lua-argparse)\n")
    return WRONG_USE
  end
  local parser = make_parser(argparse)
  local parsed, arguments = parser:pparse(words)
  if parsed then return require("mw.cli." .. arguments.command).run(arguments) end
  io.stderr:write("mw: ", arguments, "\n", parser:get_usage(), "\n")
  return WRONG_USE
end

return cli

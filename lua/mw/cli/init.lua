-- The `mw` command. Each subcommand is a module with `describe(parser)` and `run(arguments)`.
-- They write with `io.write`, since `print` hides a failure to write.
local version = require "mw.version"

local cli = {}

local COMMANDS = {
  "run", "check", "graph", "worker", "manager", "bundle", "probe", "plan", "simulate", "status",
  "top", "cancel", "report", "replay", "inspect", "doctor",
}
local FAILED, WRONG_USE = 1, 2

---@return table parser
local function make_parser(argparse)
  local parser = argparse("mw", "Fault-tolerant master-worker computing for Lua.")
  parser:command_target("command")
  -- It is called with the parser of the subcommand in which the mistake lies.
  function parser.error(culprit, message)
    io.stderr:write("mw: ", message, "\n", culprit:get_usage(), "\n")
    os.exit(WRONG_USE)
  end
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
  if words[1] == "run" then
    words = { "run", table.unpack(require("mw.cli.run").prepare { table.unpack(words, 2) }) }
  end
  local arguments = make_parser(argparse):parse(words)
  local status = require("mw.cli." .. arguments.command).run(arguments)
  local written, problem = io.stdout:flush()
  if written then return status end
  io.stderr:write("mw: cannot write the output: ", problem, "\n")
  return math.max(status, FAILED)
end

return cli

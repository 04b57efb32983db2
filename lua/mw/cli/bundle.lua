-- `mw bundle`: one file that runs as `mw` on hosts that have nothing installed.
local bundle = {}

---@param command table
function bundle.describe(command)
  command:summary("Pack mw into one file, for hosts with nothing installed.")
  command:description("Pack mw, its interpreter and their libraries into one executable file, for\n"
    .. "hosts of this kind with nothing installed. The file takes the arguments of mw.")
  command:option("-o --output", "The file to write.", "mw-bundle"):argname("<file>")
  command:option("--module", "Also pack this Lua or C module, and those below it.")
    :argname("<name>"):count("*")
end

---@param arguments { output: string, module: string[] }
---@return integer status
function bundle.run(arguments)
  local files = require "mw.system.files"
  local made, result = pcall(function()
    local interpreter = require("mw.command").words():match("^[^\0]*")
    return require("mw.bundle").make(interpreter, arguments.module)
  end)
  if not made then
    io.stderr:write("mw: cannot make the bundle: ", result, "\n")
    return 2
  end
  local written, problem = pcall(files.write, arguments.output, result, files.PROGRAM)
  if not written then
    io.stderr:write("mw: ", tostring(problem), "\n")
    return 1
  end
  io.stderr:write(("mw: wrote %s (%.1f MiB)\n"):format(arguments.output, #result / (1 << 20)))
  return 0
end

return bundle

-- usage: lua5.4 bench/patterns.lua figure | phases | scale | replay FILE...
-- Each is described at the top of its file in bench/patterns.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path

if not ({ figure = true, phases = true, scale = true, replay = true })[arg[1]] then
  io.stderr:write("usage: patterns.lua figure | phases | scale | replay FILE...\n")
  os.exit(2)
end
io.stdout:setvbuf("line")
require("patterns." .. arg[1])(table.unpack(arg, 2))

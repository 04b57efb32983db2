-- usage: make bench-sites [PARTS="collectives throughput messages"] [ROUNDS=N]
-- Measures four sites in network namespaces, 20 ms from each other and from the master, one way.
-- Each part is described at the top of its file in bench/sites.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path

local PARTS = { "collectives", "throughput", "messages" }

local parts = arg[1] and arg or PARTS
local rounds = math.tointeger(tonumber(os.getenv("ROUNDS") or 3))
for _, part in ipairs(parts) do
  if not (rounds and rounds > 0 and package.searchpath("sites." .. part, package.path)) then
    io.stderr:write("usage: [ROUNDS=N] sites.lua [", table.concat(PARTS, "] ["), "]\n")
    os.exit(2)
  end
end

io.stdout:setvbuf("line")
print("Each figure is a median, with the least and the greatest in brackets.")
for _, part in ipairs(parts) do require("sites." .. part).report(rounds) end

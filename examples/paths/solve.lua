-- Finds all shortest paths of a random graph with a team, and compares them with a serial run's.
--
--   lua5.4 solve.lua [N [MEMBERS]]      the nodes, and the team's size
--
-- With `mw run --listen` or `--launch`, the members are remote workers.
package.path = (arg[0]:match("^.*/") or "./") .. "?.lua;" .. package.path

local mw = require "mw"
local paths = require "paths"

-- A team that loses a member starts again, at most so often.
local RESTARTS = 10

local n, members = 300, 4
for i, word in ipairs(arg) do
  local count = i <= 2 and word:find("^[1-9]%d?%d?%d?$") and math.tointeger(tonumber(word))
  if not count then
    io.stderr:write("usage: lua5.4 solve.lua [N [MEMBERS]]\n")
    os.exit(2)
  end
  if i == 1 then n = count else members = count end
end

local pool <close> = mw.pool {}
if not pool.address then pool:resize(members) end

local edges = paths.random(n, 1)
local began = mw.clock()
local lengths = paths.parallel(pool:with { retries = RESTARTS }, members, edges)
local team_ended = mw.clock()
local serial = paths.serial(edges)
local serial_ended = mw.clock()

local equal, longest = true, 0
for i, row in ipairs(serial) do
  for j, length in ipairs(row) do
    equal = equal and lengths[i][j] == length
    if length < math.huge then longest = math.max(longest, length) end
  end
end
print(("the longest shortest path has length %d"):format(longest))
io.stderr:write(("team %.2f s, serial %.2f s\n")
  :format(team_ended - began, serial_ended - team_ended))
print(equal and "equal" or "WRONG")
os.exit(equal)

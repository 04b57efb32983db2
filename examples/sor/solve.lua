-- Finds a plate's temperatures with a team, and compares them with a serial run's.
--
--   lua5.4 solve.lua [N [MEMBERS]]      the points on a side, and the team's size
--
-- With `mw run --listen` or `--launch`, the members are remote workers.
package.path = (arg[0]:match("^.*/") or "./") .. "?.lua;" .. package.path

local mw = require "mw"
local sor = require "sor"

-- A team that loses a member starts again, at most so often.
local RESTARTS = 10

local n, members = 120, 4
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

local problem, began = { n = n, tolerance = 1e-6 }, mw.clock()
local grid, iterations = sor.parallel(pool:with { retries = RESTARTS }, members, problem)
local team_ended = mw.clock()
local serial, serial_iterations = sor.serial(problem)
local serial_ended = mw.clock()

local equal = iterations == serial_iterations
for i, row in ipairs(serial) do
  for j, value in ipairs(row) do equal = equal and grid[i][j] == value end
end
print(("%d iterations; %.4f in the middle"):format(iterations, grid[n // 2 + 2][n // 2 + 2]))
io.stderr:write(("team %.2f s, serial %.2f s\n")
  :format(team_ended - began, serial_ended - team_ended))
print(equal and "equal" or "WRONG")
os.exit(equal)

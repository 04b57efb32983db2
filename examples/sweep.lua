-- A parameter sweep that resumes: how long do customers wait in a queue?
--
--   lua5.4 sweep.lua [CHECKPOINT]      (by default sweep.mw, in the current folder)
--
-- Kill it and run it again: it computes only what is missing, and prints the same table.
local mw = require "mw"

local CUSTOMERS = 200000

---@param mean number
---@return number
local function exponential(mean) return -mean * math.log(1 - math.random()) end

---Customers come at random, and each takes the first server to be free, for a mean time of 1.
---@param point { load: number, servers: integer } `load` is the share of time that servers work
---@return number wait the mean
local function simulate(point)
  local free_at, now, waited = {}, 0, 0
  for server = 1, point.servers do free_at[server] = 0 end
  for _ = 1, CUSTOMERS do
    now = now + exponential(1 / (point.load * point.servers))
    local first = 1
    for server = 2, point.servers do
      if free_at[server] < free_at[first] then first = server end
    end
    local start = math.max(now, free_at[first])
    free_at[first], waited = start + exponential(1), waited + start - now
  end
  return waited / CUSTOMERS
end

if #arg > 1 or (arg[1] or ""):find("^%-") then
  io.stderr:write("usage: lua5.4 sweep.lua [CHECKPOINT]\n")
  os.exit(2)
end

-- The seed gives each point its own random numbers, the same on any worker and in any run.
local pool <close> = mw.pool { seed = 1, checkpoint = arg[1] or "sweep.mw" }
local grid = mw.grid { load = { 0.5, 0.6, 0.7, 0.8, 0.9 }, servers = { 1, 2, 4, 8 } }

print("load\tservers\twait")
for i, wait in pool:imap(simulate, grid) do
  print(("%.1f\t%d\t%.3f"):format(grid[i].load, grid[i].servers, wait))
end

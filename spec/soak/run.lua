-- The conductor of `make soak`: mixed work over every transport, under faults. It loads no mwlua.
--
--   SOAK_MINUTES   how long; 20 by default. Flatness is judged from 10 on
--   SOAK_SEED      chooses the jobs and the faults, though not their exact moments
--   SOAK_LANES     a Lua pattern, such as "steady" or "single tcp", for the lanes to run
--   SOAK_PATIENCE  the seconds without a result that count as a stall; 120 by default
--   SOAK_VERBOSE   prints each job, fault, message and reading
--
-- The exit status is 1 after a violation, and 2 for wrong use.
local kit = require "spec.remote.kit"
local lane = require "spec.soak.lane"
local loop = require "spec.soak.loop"
local report = require "spec.soak.report"
local uv = require "spec.support.uv"

local MODES = { "steady", "cycling", "single" }
local TRANSPORTS = { "shm", "ipc", "inline", "tcp", "files", "manager" }
local SHORTEST_JUDGED, LONGEST_REST = 600, 3

local function refuse(message)
  io.stderr:write("soak: ", message, "\n")
  os.exit(2)
end

local function setting(name, default, is_whole)
  local text = os.getenv(name) or ""
  if text == "" then return default end
  local number = tonumber(text)
  if is_whole then number = number and math.tointeger(number) end
  if number and number >= 0 then return number end
  local wanted = is_whole and "a whole number" or "a number"
  refuse(("%s must be %s from 0, not '%s'"):format(name, wanted, text))
end

local seconds, seed = 60 * setting("SOAK_MINUTES", 20), setting("SOAK_SEED", os.time(), true)
local plan = {
  began = loop.now(), seconds = seconds, rest = math.min(seconds / 100, LONGEST_REST),
  patience = setting("SOAK_PATIENCE", 120, true),
}

local lanes, violations, running = {}, {}, 0
for i, mode in ipairs(MODES) do
  for j, transport in ipairs(TRANSPORTS) do
    if (mode .. " " .. transport):find(os.getenv("SOAK_LANES") or "") then
      lanes[#lanes + 1] = lane.new(mode, transport, 100 * seed + 10 * i + j, plan)
    end
  end
end
if #lanes == 0 then refuse("SOAK_LANES matches no lane") end

-- Said at once, since the other lanes go on.
local function add_violation(text)
  violations[#violations + 1] = text
  print("\nVIOLATION: " .. text)
end

for _, name in ipairs { "sigint", "sigterm", "sighup" } do
  uv.new_signal():start(name, function() plan.is_abandoned = true end)
end
uv.new_signal():start("sigpipe", function() end)

io.stdout:setvbuf("line")
print(("soak: %g minutes in %d lanes, SOAK_SEED=%d"):format(seconds / 60, #lanes, seed))
for _, each in ipairs(lanes) do
  running = running + 1
  loop.spawn(function()
    local _, problem = xpcall(each.run, debug.traceback, each)
    if problem then add_violation(problem) end
    running = running - 1
  end)
end
while running > 0 do uv.run("once") end

report.counts(lanes, TRANSPORTS)
if plan.is_abandoned then
  add_violation("the run was interrupted")
elseif seconds < SHORTEST_JUDGED then
  print("\nThe run is too short to judge flatness.")
else
  for _, text in ipairs(report.flatness(lanes, seconds)) do add_violation(text) end
end

-- Fields 14 to 17 are the hundredths of a second that this process and its reaped children took.
local ticks, elapsed = 0, loop.now() - plan.began
local times = kit.read("/proc/self/stat"):match("%) " .. ("%S+ "):rep(11) .. "(%d+ %d+ %d+ %d+)")
for field in times:gmatch("%d+") do ticks = ticks + tonumber(field) end
print(("\nsoak: %d violations in %.0f s, on %.2f cores, SOAK_SEED=%d")
  :format(#violations, elapsed, ticks / 100 / elapsed, seed))
os.exit(#violations == 0 and 0 or 1)

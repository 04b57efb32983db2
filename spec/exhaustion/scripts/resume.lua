-- A pool with a checkpoint, a bound, a log, a history and a saved failure. MOST stops it early.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local pool <close> =
  mw.pool { workers = 1, checkpoint = "run.mw", log = "run.jsonl", history = "times.mwh" }
local best, sum = pool:bound { max = 0 }, 0

local function work(x)
  best:offer(x, ("w"):rep(x))
  return { square = x * x, padding = ("-"):rep(100) }
end

for x = 1, tonumber(os.getenv("MOST")) or 6 do
  sum = sum + pool:submit(work, x):get().square
  script.stored(x)
end
local failure = select(2, pcall(function() return pool:submit(error, "meant", 0):get() end))
if type(failure) ~= "table" or failure.value ~= "meant" then error(failure, 0) end
script.reused(pool:stats().reused)
print("answer", sum, best:best())

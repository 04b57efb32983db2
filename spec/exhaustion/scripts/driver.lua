-- A driver with a bound and frequent snapshots. MOST stops it early.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local most, has_worked = tonumber(os.getenv("MOST")), false

local state, stats, bound = mw.drive {
  workers = 1, checkpoint = "run.mw", checkpoint_every = { tasks = 3 },
  state = { sum = 0, count = 0 }, bound = { max = 0 },
  order = { lowest = function(range) return range[1] end },
  setup = function(d) d:add { 1, 6 } end,
  work = function(range)
    local first, last = range[1], range[2]
    local middle = (first + last) // 2
    if first < last then return 0, { first, middle }, { middle + 1, last } end
    mw.current().bound:offer(first, { first })
    return first
  end,
  on_result = function(d, _, sum, ...)
    d.state.sum, d.state.count = d.state.sum + sum, d.state.count + 1
    for _, half in ipairs { ... } do d:add(half) end
    has_worked = true
    script.stored(d.state.count)
    if d.state.count == most then os.exit(0) end
  end,
}
script.reused(has_worked and stats.reused or stats.done) -- a finished run repeats its statistics
print("answer", state.sum, state.count, select(2, bound:best())[1])

local history = require "mw.history"
local kit = require "spec.history.kit"
local mw = require "mw"
local overheads = require "mw.history.overheads"

describe("the corrections of the patterns' overheads", function()
  it("are clamped, pass over tiny samples, and favour no untried pattern", function()
    local bench <close> = kit.bench()
    local pool = mw.pool { workers = 0, history = bench.path }
    local record = overheads.recorder(pool._history)
    record("fastest", 100, 1)
    record("planned", 2, 1)
    record("round-robin", 0, 1e-6)
    pool:close()
    local later <close> = mw.pool { workers = 0, history = bench.path, pattern = "adaptive" }
    local factors = later._adapter.options.corrections
    assert.same({ 4, 2, 3, 3 },
      { factors.fastest, factors.planned, factors["round-robin"], factors["load-balancing"] })
  end)

  it("come from a run's own tasks", function()
    local bench <close> = kit.bench()
    local pool = mw.pool { workers = 1, history = bench.path }
    for _ = 1, 200 do pool:submit(math.abs, 1):get() end
    pool:close()
    local factor = history.open(bench.path):find("pattern", "load-balancing")
    assert.is_true(factor >= 0.25 and factor <= 4)
  end)
end)

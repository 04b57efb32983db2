local api = require "spec.api.kit"
local simulate = require "mw.simulate"

local FIXED = { "round-robin", "load-balancing", "fastest", "planned" }
local PHASES = {
  { tasks = 200000, seconds = 5e-6 },
  { tasks = 3000, seconds = 0.002, variability = 0.3, costs = false },
  { tasks = 48, seconds = 10, variability = 1 },
  { tasks = 200000, seconds = 2e-6 },
  { tasks = 100, seconds = 60, variability = 0.6 },
}

describe("on unequal workers, from microsecond tasks to long and uneven ones, adaptive", function()
  for seed, speeds in ipairs { { 1, 2, 4 }, { 1, 1, 1, 3 }, { 5, 1 }, { 1, 1.5 } } do
    it(("is within 5%% of the best pattern in each phase (%d) #plain"):format(seed), function()
      local found = simulate.sweep({ phases = PHASES }, {
        workers = 8, speeds = speeds, seed = seed, pattern = { "adaptive", table.unpack(FIXED) },
      })
      local adaptive, is_contested = table.remove(found, 1), false
      for i, phase in ipairs(adaptive.phases) do
        local best = math.huge
        for _, fixed in ipairs(found) do best = math.min(best, fixed.phases[i].makespan) end
        assert.is_true(phase.makespan <= 1.05 * best,
          ("phase %d: %g"):format(i, phase.makespan / best))
        is_contested = is_contested or found[2].phases[i].makespan > 1.05 * best
      end
      assert.is_true(is_contested, "load balancing alone would have passed")
      assert.is_true(#adaptive.switches <= #PHASES)
    end)
  end

  it("does not flap over a long run, whose estimates and load waver", function()
    for _, objective in ipairs { "throughput", "latency", "deadline" } do
      local found = simulate({ tasks = 3000, variability = 1, rate = 2, deadline = 3 }, {
        workers = 4, speeds = { 1, 1.5 }, load = 0.3, load_period = 5, error = 0.4,
        pattern = "adaptive", objective = objective,
      })
      assert.is_true(#found.switches <= 5, objective .. ": " .. #found.switches)
    end
  end)

  it("does not take very uneven tasks for far longer than they are", function()
    local longest = api.script [[
      local longest = 0
      local function note(situation)
        longest = math.max(longest, situation.task_time)
        return math.huge
      end
      mw.register_pattern("onlooker", { costs = { throughput = note } })
      require "mw.simulate"({ tasks = 2000, seconds = 100, variability = 2, costs = false },
        { workers = 8, pattern = "adaptive" })
      print(longest)
    ]]
    assert.near(250, tonumber(longest), 200)
  end)

  it("sees the situation that the platform and the work make", function()
    local warm = { tasks = 400, seconds = 0.5 }
    local uneven = { tasks = 200, seconds = 20, variability = 1 }
    local switches = simulate({ phases = { warm, uneven } },
      { workers = 8, speeds = { 1, 3 }, latency = 0.001, pattern = "adaptive" }).switches
    local seen = switches[#switches].situation
    assert.same({ 8, 8, 0 }, { seen.workers, seen.max_workers, seen.deadlines })
    assert.near(0.5, seen.speed_variability, 0.2)
    assert.near(0.002, seen.transfer_time, 1e-9)
  end)
end)

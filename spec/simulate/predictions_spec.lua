local mw = require "mw"
local simulate = require "mw.simulate"

local FIXED = { "round-robin", "load-balancing", "fastest", "planned" }

local function near(expected, found) assert.near(expected, found, expected / 100) end

local function makespan(work, platform) return simulate(work, platform).makespan end

local function diamond()
  local flow = mw.workflow()
  for _, task in ipairs {
    { name = "a", cost = 10 }, { name = "b", cost = 20, after = "a" },
    { name = "c", cost = 30, after = "a" }, { name = "d", cost = 5, after = { "b", "c" } },
  } do
    task.command = { "false" }
    flow:task(task)
  end
  return flow
end

describe("a simulation", function()
  it("gives a workflow its work on one worker, and its critical path on many", function()
    near(65, makespan(diamond(), { workers = 1 }))
    local found = simulate(diamond(), { workers = 5 })
    near(45, found.makespan)
    near(65 / 225, found.utilization)
    near(65 / 4, found.latency)
  end)

  it("follows speeds, overhead, latency and bandwidth", function()
    local work = { tasks = 60, seconds = 10 }
    near(150, makespan(work, { workers = 2, speeds = { 1, 3 } }))
    near(660, makespan(work, { workers = 1, overhead = 1 }))
    near(14, makespan({ 10 }, { workers = 1, latency = 2 }))
    local found = simulate({ tasks = 4, seconds = 1, input = "10M", output = "1M" },
      { workers = 4, bandwidth = "1M" })
    near(42, found.makespan)
    assert.equal(44 << 20, found.bytes)
  end)

  it("slows a worker by the load that shares its core", function()
    assert.near(1000 * 2 / math.log(3),
      makespan({ tasks = 1000 }, { workers = 1, load = 1, load_period = 0.5 }), 50)
  end)

  it("repeats the tasks of evicted workers, under each pattern", function()
    for _, pattern in ipairs(FIXED) do
      local found = simulate({ tasks = 2000 }, { workers = 4, lifetime = 2, pattern = pattern })
      local done = 0
      for _, count in ipairs(found.done_by) do done = done + count end
      assert.equal(2000, done)
      assert.is_true(found.evictions > 0 and found.requeued > 0)
      assert.near(500 * 2 * (math.exp(0.5) - 1), found.makespan, 50)
    end
  end)

  it("gives up on tasks whose bytes outlast every worker", function()
    for _, way in ipairs { "input", "output" } do
      local ended, why = pcall(simulate, { tasks = 4, [way] = "1G" },
        { workers = 2, bandwidth = "1M", lifetime = 10 })
      assert.is_false(ended)
      assert.matches("evicted again and again", why)
    end
  end)

  it("draws times with the mean and the variability that it is given", function()
    for _, distribution in ipairs { "gamma", "lognormal", "uniform" } do
      local work = { tasks = 20000, seconds = 3, variability = 0.5, distribution = distribution }
      local found = simulate(work, { workers = 20000, latency = 0, pattern = "ideal" })
      near(3, found.latency)
      assert.is_true(found.makespan > 5.5)
    end
  end)

  it("is repeatable, depends on its seed, and leaves math.random alone", function()
    local work = { tasks = 100, variability = 1 }
    local function run(seed)
      return simulate(work, {
        workers = 6, seed = seed, pattern = "adaptive", load = 0.5, error = 0.2, lifetime = 30,
      })
    end
    math.randomseed(5)
    local expected = math.random(1 << 40)
    math.randomseed(5)
    assert.same(run(1), run(1))
    assert.not_equal(run(1).makespan, run(2).makespan)
    assert.equal(expected, math.random(1 << 40))
  end)

  it("sweeps counts of workers and patterns", function()
    local rows = {}
    for i, found in ipairs(simulate.sweep({ tasks = 8 },
      { workers = { 2, 8 }, pattern = { "fastest", "ideal" } })) do
      rows[i] = ("%d %s %.0f"):format(found.workers, found.pattern, found.makespan)
    end
    assert.same({ "2 fastest 4", "2 ideal 4", "8 fastest 1", "8 ideal 1" }, rows)
  end)

  it("holds 10,000 workers #plain", function()
    for _, pattern in ipairs(FIXED) do
      near(300, makespan({ tasks = 30000, seconds = 100 }, { workers = 10000, pattern = pattern }))
    end
  end)
end)

describe("in a simulation,", function()
  it("round-robin waits for the slow worker, and load balancing does not", function()
    local work, platform = { tasks = 100 }, { workers = 2, speeds = { 1, 4 } }
    assert.same({ 20, 80 }, simulate(work, platform).done_by)
    platform.pattern = "round-robin"
    assert.same({ 50, 50 }, simulate(work, platform).done_by)
  end)

  it("fastest does not leave the longest task for last", function()
    local times = { 1, 1, 1, 1, 4 }
    near(6, makespan(times, { workers = 2 }))
    near(4, makespan(times, { workers = 2, pattern = "fastest" }))
  end)

  it("fastest weighs a worker's speed against its link, by the task's bytes", function()
    local platform = {
      workers = 2, pattern = "fastest", benchmark = true, speeds = { 4, 1 },
      bandwidth = { "1M", "1G" },
    }
    assert.same({ 1, 0 }, simulate({ tasks = 1, costs = true, input = "1K" }, platform).done_by)
    assert.same({ 0, 1 }, simulate({ tasks = 1, costs = true, input = "9M" }, platform).done_by)
  end)

  it("fastest passes quickly over the free workers that have no room #plain", function()
    local flow, spent = mw.workflow(), {}
    for i = 1, 3000 do flow:task { command = { "true" }, cost = 1 + i / 1000, cores = 8 } end
    for i, pattern in ipairs { "load-balancing", "fastest" } do
      local began = os.clock()
      simulate(flow, { workers = 1000, pattern = pattern })
      spent[i] = os.clock() - began
    end
    assert.is_true(spent[2] < 15 * spent[1] + 0.1)
  end)

  it("planned finds what the longest-first rule misses", function()
    local times = { 30, 30, 20, 20, 20 }
    near(70, makespan(times, { workers = 2, pattern = "fastest" }))
    near(60, makespan(times, { workers = 2, pattern = "planned" }))
  end)

  it("planned learns the speeds, and then comes close to the ideal", function()
    local phase = { tasks = 64, variability = 1 }
    local found = simulate.sweep({ phases = { phase, phase } },
      { workers = 8, speeds = { 1, 5, 2 }, pattern = { "ideal", "planned" } })
    assert.is_true(found[2].phases[2].makespan < 1.03 * found[1].phases[2].makespan)
  end)

  it("planned does not deal all tasks anew at each result while a worker idles #plain", function()
    local began = os.clock()
    local found = simulate({ tasks = 30000, seconds = 0.01, variability = 0.1, input = "1M" },
      { workers = 4, pattern = "planned", bandwidth = { "1G", "1K" } })
    assert.same({ 0, 0 }, { found.done_by[3], found.done_by[4] })
    assert.is_true(os.clock() - began < 10)
  end)

  it("each objective is best in its own measure", function()
    local work = { tasks = 200, variability = 1, deadline = 3, rate = 3.5 }
    local found = {}
    for _, objective in ipairs { "throughput", "latency" } do
      found[objective] = simulate(work, { workers = 4, pattern = "fastest", objective = objective })
    end
    assert.is_true(found.latency.latency < 0.9 * found.throughput.latency)
    local flow = mw.workflow()
    for i = 1, 10 do flow:task { command = { "true" }, cost = 1, deadline = 11.5 - i } end
    assert.equal(5, simulate(flow, { workers = 1 }).missed)
    assert.equal(0, simulate(flow, { workers = 1, objective = "deadline" }).missed)
  end)
end)

describe("a simulated master", function()
  it("sends a manager's workers no more ahead than their link can carry", function()
    local function bytes(managers)
      return simulate({ tasks = 2000, seconds = 0.01, input = "100K" },
        { workers = 20, slots = 10, bandwidth = "1M", managers = managers }).bytes
    end
    assert.is_true(bytes(2) < 1.1 * bytes(nil))
  end)

  it("is saturated by the frames of many stations, and relieved by managers #plain", function()
    local function utilization(platform)
      platform.workers = 2000
      return simulate({ tasks = 200000, seconds = 0.05 }, platform).utilization
    end
    local direct = utilization { slots = 4 }
    assert.is_true(direct < 0.5 and utilization { slots = 4, managers = 8 } > 1.5 * direct, direct)
  end)
end)

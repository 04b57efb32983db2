local api = require "spec.api.kit"
local folder = require "spec.support.folder"
local kit = require "spec.patterns.kit"
local mw = require "mw"

local function worker_id() return mw.current().worker end

local function sleep_own_time()
  mw.sleep(mw.current().data)
  return mw.current().worker
end

describe("the pattern", function()
  for i, pattern in ipairs(kit.PATTERNS) do
    local objective = kit.OBJECTIVES[i % 3 + 1]
    it(("%s keeps the answer amid crashes, retries and groups"):format(pattern), function()
      local pool <close> = mw.pool {
        workers = 3, pattern = pattern, objective = objective,
        on_worker = function(worker) worker:join(worker.id % 2) end,
      }
      local function square(x)
        local attempt = mw.current().attempt
        if x == 777 and attempt == 1 then os.exit(1) end
        return x % 500 == 0 and attempt == 1 and error("again") or x * x
      end
      local sum = pool:submit(function() return 0 end)
      for cost = 1, 20 do
        sum = pool:with { cost = cost, deadline = 1000 }
          :submit(function(a) return a + cost end, sum)
      end
      local squares = pool:with { retries = 1 }:map(square, api.range(3000))
      for x = 1, 3000 do assert.equal(x * x, squares[x]) end
      assert.equal(210, sum:get())
      pool:wait_for(3)
      local group = pool:workers()[1].id % 2
      for _, id in ipairs(pool:with { groups = group }:map(worker_id, api.range(20))) do
        assert.equal(group, id % 2)
      end
      assert.same({ 3041, 0 }, { pool:stats().done, pool:stats().failed })
    end)
  end

  it("works in an inline pool, a driver and a workflow", function()
    local dir <close> = folder.new()
    for _, pattern in ipairs(kit.PATTERNS) do
      local pool <close> = mw.pool { transport = "inline", workers = 2, pattern = pattern }
      assert.same({ 2, 3 }, pool:with { cost = 1 }:map(math.abs, { -2, -3 }))
    end
    local state, stats = mw.drive {
      workers = 2, pattern = "planned", state = { sum = 0 }, work = math.abs,
      setup = function(d) for i = 1, 30 do d:add(-i, { cost = i }) end end,
      on_result = function(d, _, result) d.state.sum = d.state.sum + result end,
    }
    assert.same({ 465, "planned" }, { state.sum, stats.pattern })
    local flow = mw.workflow()
    flow:task { name = "a", command = { "true" }, cost = 2 }
    flow:task { name = "b", command = { "true" }, after = "a" }
    local outcome = flow:run { workers = 2, pattern = "fastest", folder = dir.path }
    assert.same({ true, "fastest" }, { outcome.ok, outcome.stats.pattern })
  end)
end)

describe("round-robin", function()
  it("gives each worker as many tasks, however slow one is", function()
    local pool <close> = kit.pool_with({ pattern = "round-robin" }, { 0, 0.01, 0 })
    assert.same({ 10, 10, 10 }, kit.tally(pool:map(sleep_own_time, api.range(30)), 3))
    assert.same({ 10000, 10000, 10000 }, kit.tally(pool:map(worker_id, api.range(30000)), 3))
  end)

  it("takes the workers in turn, though the first is free again", function()
    local pool <close> = kit.pool_with({ pattern = "round-robin" }, { 0, 0, 0 })
    local ids = {}
    for i = 1, 6 do ids[i] = pool:submit(worker_id):get() end
    assert.same({ 1, 2, 3, 1, 2, 3 }, ids)
  end)
end)

describe("fastest", function()
  it("starts the longest task first, within a priority", function()
    assert.same({ 4, 2, 5, 3, 1 }, kit.order_of({ pattern = "fastest" },
      { { cost = 1 }, { cost = 50 }, { cost = 7 }, { cost = 2, priority = 1 }, { cost = 8 } }))
  end)

  it("leaves the order of submission to the default pattern", function()
    assert.same({ 1, 2, 3 }, kit.order_of({}, { { cost = 1 }, { cost = 50 }, { cost = 7 } }))
  end)

  it("takes the free worker with the best benchmark", function()
    local function score() return ({ 1, 100, 10 })[mw.current().worker] end
    local pool <close> = kit.pool_with({ pattern = "fastest", benchmark = score }, { 0, 0, 0 })
    for _ = 1, 5 do assert.equal(2, pool:submit(worker_id):get()) end
  end)

  it("believes what it measures, over a benchmark", function()
    local function score() return ({ 2, 1 })[mw.current().worker] end
    local pool <close> = kit.pool_with({ pattern = "fastest", benchmark = score }, { 0.4, 0.02 })
    for _ = 1, 3 do pool:map(sleep_own_time, { 1, 2 }) end
    assert.equal(2, pool:submit(sleep_own_time):get())
  end)
end)

describe("planned", function()
  it("leaves a worker idle if another would finish sooner", function()
    local function score() return ({ 1, 5000 })[mw.current().worker] end
    local pool <close> = kit.pool_with({ pattern = "planned", benchmark = score }, { 0.02, 0.02 })
    assert.same({ 2, 2, 2, 2 }, pool:with { cost = 1 }:map(sleep_own_time, api.range(4)))
  end)

  it("plans again for a worker that comes, and for one that is stuck", function()
    local dir <close> = folder.new()
    local pool <close> = mw.pool { workers = 1, pattern = "planned" }
    local stuck = pool:with { cost = 0.002 }:submit(function(file)
      while not io.open(file) do mw.sleep(0.002) end
    end, dir:file "go")
    local others = {}
    for i = 1, 6 do others[i] = pool:with { cost = 0.001 }:submit(worker_id) end
    repeat until stuck:wait(0.002) or stuck:state() == "running"
    pool:resize(2)
    for _, future in ipairs(others) do assert.equal(2, future:get()) end
    dir:write("go", "")
    stuck:get()
  end)
end)

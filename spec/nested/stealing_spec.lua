local kit = require "spec.nested.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a task's own tasks", function()
  it("go to idle workers while the script is busy", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 3 }
      local future = pool:submit(function()
        return mw.map(function(i)
          probe.mark("met")
          probe.await_mark("met", 3)
          return i * i
        end, { 1, 2, 3 })
      end)
      probe.await_mark("met", 3)
      assert.same({ 1, 4, 9 }, future:get())
    end)
  end)

  it("make a pool with a range of sizes grow", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = { min = 1, max = 2 } }
      assert.equal(2, pool:submit(function()
        return kit.elsewhere(nil, function() return mw.current().worker end):get()
      end):get())
    end)
  end)

  it("are run by a waiting ancestor, so that its core is not wasted", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local function worker() return mw.current().worker end
      local top, bottom = pool:submit(function()
        local function middle() return kit.elsewhere(nil, worker):get() end
        return worker(), kit.elsewhere(nil, middle):get()
      end):get()
      assert.equal(top, bottom)
    end)
  end)

  it("give the same answers and random numbers wherever they run", function()
    scenario.run(function()
      local function tree(depth)
        if depth == 0 then mw.sleep(0.001) end
        local own = { math.random(1 << 40) }
        if depth == 0 then return own end
        local first = mw.submit(tree, depth - 1)
        local second = mw.submit(function(below) return { below, math.random(99) } end, first)
        return { own, mw.map(tree, { depth - 1, depth - 1 }), second:get(), math.random(99) }
      end
      local inline <close> = mw.pool { transport = "inline", seed = 7 }
      local expected = inline:map(tree, { 4, 2 })
      for _, pattern in ipairs { "load-balancing", "round-robin", "planned" } do
        local pool <close> = kit.pool { workers = 4, seed = 7, pattern = pattern }
        assert.same(expected, pool:map(tree, { 4, 2 }))
        assert.is_true(pool:stats().done > 2, "none was taken")
        assert.equal(0, pool:stats().unfinished)
      end
    end)
  end)

  it("keep their options, dependencies and tracebacks elsewhere", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local failure, sum, late, ran = pool:submit(function()
        local function flaky() error("attempt " .. mw.current().attempt) end
        local failed = kit.elsewhere(mw.with { retries = 2, name = "flaky" }, flaky):error()
        local three = mw.submit(math.abs, -3)
        three:wait()
        local added = kit.elsewhere(nil, function(a, b) return a + b end, three, 4):get()
        local command = mw.exec { "true" }
        return failed, added, kit.elsewhere(mw.with { timeout = 0.2 }, kit.for_ever):error(),
          command:get().exit_code
      end):get()
      assert.same({ "error", "flaky", 3 }, { failure.kind, failure.name, failure.attempts })
      assert.matches("attempt 3", failure.message)
      assert.matches("stealing_spec.lua", failure.traceback)
      assert.matches("kit.lua", failure.submitted)
      assert.same({ 7, "timeout", 0 }, { sum, late.kind, ran })
    end)
  end)

  it("may be commands with files", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local path = os.getenv("TMPDIR") .. "/mark-out"
      assert.equal(0, pool:submit(function()
        local future = mw.exec { "echo", "5", stdout = path }
        assert(probe.await_mark("out") == 5)
        return future:get().exit_code
      end):get())
    end)
  end)

  it("stay within their parent's groups", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 3 }
      local workers = pool:workers()
      for i = 2, 3 do workers[i]:join("red", i) end
      local values = pool:with { groups = "red" }:submit(function()
        local function value() return mw.current().groups.red end
        return { value(), kit.elsewhere(nil, value):get() }
      end):get()
      table.sort(values)
      assert.same({ 2, 3 }, values)
    end)
  end)

  it("go to the groups that they ask for, even if all of their members wait", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 3 }
      for i, worker in ipairs(pool:workers()) do worker:join(i) end
      local function visit(route)
        local rest = { table.unpack(route, 2) }
        local onward = rest[1] and mw.with { groups = rest[1] }:map(visit, { rest })[1]
        return mw.current().worker .. (onward or "")
      end
      local futures = {}
      for i, route in ipairs { { 1, 2, 3, 1 }, { 2, 1, 1, 3 }, { 3, 2, "none", 1 } } do
        futures[i] = pool:with { groups = i }:submit(function()
          probe.mark("begun")
          probe.await_mark("begun", 3)
          return visit(route)
        end)
      end
      assert.same({ "1231", "2113" }, { futures[1]:get(), futures[2]:get() })
      assert.equal("3221", futures[3]:get())
      assert.same({ 3, 2 }, { pool:with { groups = 1 }:submit(function()
        local function worker() return mw.current().worker end
        local actor <close> = mw.with { groups = 2 }:actor(function() return { id = worker } end)
        return mw.with { groups = 3 }:submit(worker, mw.submit(worker)):get(), actor:id():get()
      end):get() })
    end)
  end)

  it("do not send the master a shared value that it has", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local large = pool:share(("x"):rep(1 << 20))
      assert.equal((1 << 20) + 3, pool:submit(function()
        local small = mw.share("abc")
        return kit.elsewhere(nil, function() return #large:get() + #small:get() end):get()
      end):get())
      assert.is_true(pool:stats().bytes_received < 1 << 19)
    end)
  end)

  it("see the bounds of the pool and of a driver", function()
    scenario.run(function()
      local state, _, bound = mw.drive {
        workers = 2, bound = { min = 10 }, state = {},
        setup = function(d) d:add(4) end,
        work = function(task)
          return kit.elsewhere(nil, function() return mw.current().bound:offer(task) end):get()
        end,
        on_result = function(d, _, improved) d.state.improved = improved end,
      }
      assert.same({ true, 4 }, { state.improved, bound:get() })
    end)
  end)

  it("stay in place if they use what only their parent's process has", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local function slowly(fn) return function(x) return mw.sleep(0.005) or fn(x) end end
      local items = probe.range(8)
      local sums, best = pool:submit(function()
        rawset(_G, "OFFSET", 10)
        local limit = mw.with {}:bound { max = 0 }
        mw.map(slowly(function(x) return limit:offer(x) end), items)
        return mw.map(slowly(load("return ... + OFFSET")), items), limit:get()
      end):get()
      assert.same({ 18, 8, 1 }, { sums[8], best, pool:stats().submitted })
    end)
  end)

  it("come back if another worker cannot decode them", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      assert.same({ 1, 2, 3, 4, 5, 6 }, pool:submit(function()
        local Point = { __index = { x = 0 } }
        mw.register("point", Point)
        local points = {}
        for i = 1, 6 do points[i] = setmetatable({ x = i }, Point) end
        return mw.map(function(point) return mw.sleep(0.02) or point.x end, points)
      end):get())
      assert.equal(0, pool:stats().failed)
    end)
  end)

  it("run though their parent only polls for them, or never looks", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:submit(function()
        mw.submit(probe.mark, "polled")
        while not probe.marks("polled")[1] do mw.sleep(0.01) end
        mw.submit(probe.mark, "forgotten")
      end):get()
      assert.equal(1, #probe.marks("forgotten"))
    end)
  end)
end)

local kit = require "spec.driver.kit"
local mw = require "mw"

kit.drive_on_each_transport("a driver", function(drive)
  it("takes in each result once, as the results add tasks", function()
    local state, stats, bound = drive {
      workers = 2,
      state = { sum = 0 },
      setup = kit.adding { { 1, 1024 } },
      work = function(range)
        local first, last = range[1], range[2]
        if first == last then return first end
        return 0, { first, (first + last) // 2 }, { (first + last) // 2 + 1, last }
      end,
      on_result = function(d, _, sum, ...)
        d.state.sum = d.state.sum + sum
        for _, half in ipairs { ... } do d:add(half) end
      end,
    }
    assert.same({ sum = 1024 * 1025 // 2 }, state)
    assert.same({ 2047, 2047, 0, 0, 1 },
      { stats.submitted, stats.done, stats.failed, stats.cancelled, stats.cycles })
    assert.is_nil(bound)
  end)

  it("gives on_result the very task that was added, and all its results", function()
    local task, seen = { n = 1 }, nil
    drive {
      setup = function(d) d:add(task); task.n = 2 end,
      work = function(copy) return nil, copy.n, nil end,
      on_result = function(_, ...) seen = table.pack(...) end,
    }
    assert.equal(task, seen[1])
    assert.same({ task, nil, 1, nil, n = 4 }, seen)
  end)

  it("takes false as a task and as a state", function()
    assert.same({ false }, (drive { setup = kit.adding { false }, on_result = kit.collect }))
    assert.is_false((drive { state = false }))
  end)

  it("returns the state that a callback has put in place of the first", function()
    assert.equal(7, (drive {
      state = 1,
      setup = kit.adding { 2, 4 },
      on_result = function(d, _, n) d.state = d.state + n end,
    }))
  end)

  it("reads the captures of work once, before setup", function()
    local factor = 2
    assert.same({ 10 }, (drive {
      work = function(n) return factor * n end,
      setup = function(d) factor = 3; d:add(5) end,
      on_result = kit.collect,
    }))
  end)

  it("calls on_cycle whenever the queue has drained, and ends when it adds nothing", function()
    local drained_at = {}
    local _, stats = drive {
      workers = 2,
      setup = kit.adding(kit.range(10)),
      on_cycle = function(d)
        local counts = d:counts()
        assert.same({ 0, 0 }, { counts.queued, counts.running })
        table.insert(drained_at, counts.done)
        if #drained_at < 4 then kit.adding(kit.range(10))(d) end
      end,
    }
    assert.same({ 10, 20, 30, 40 }, drained_at)
    assert.equal(4, stats.cycles)
  end)

  it("can take its first tasks from on_cycle", function()
    assert.same({ "first" }, (drive {
      on_cycle = function(d) return #d.state == 0 and d:add("first") end,
      on_result = kit.collect,
    }))
  end)

  it("counts each task as queued, running, done, failed or pruned", function()
    local function check(d)
      local counts = d:counts()
      assert.equal(20, counts.queued + counts.running + counts.done + counts.failed + counts.pruned)
      assert.is_true(counts.running <= 2)
      d.state = counts
    end
    assert.same({ queued = 0, running = 0, done = 14, failed = 1, pruned = 5 }, (drive {
      workers = 2,
      order = { lowest = tonumber },
      setup = function(d) kit.adding(kit.range(20))(d); d:prune(16); check(d) end,
      work = function(n) return n == 7 and error("seven") end,
      on_result = check, on_failure = check, on_cycle = check,
    }))
  end)

  it("calls nothing more once stopped, and drops the open tasks", function()
    local state, stats = drive {
      setup = kit.adding(kit.range(100)),
      on_result = function(d, n)
        if n == 3 then d:stop(); d:add(0) end
        table.insert(d.state, n)
      end,
      on_cycle = function() error("a cycle after the stop") end,
    }
    assert.same({ 1, 2, 3 }, state)
    assert.same({ 101, 3, 98, 0 },
      { stats.submitted, stats.done, stats.cancelled, stats.unfinished })
  end)

  for _, callback in ipairs { "setup", "on_worker", "on_cycle" } do
    it("can be stopped in " .. callback, function()
      local options = { setup = callback == "on_worker" and kit.adding { 1 } or nil }
      options[callback] = function(d) d:add(2); d:stop() end
      assert.equal(0, select(2, drive(options)).done)
    end)
  end

  it("runs inside a coroutine, whose callbacks may yield", function()
    local results = coroutine.wrap(function()
      drive { setup = kit.adding { "a", "b" }, on_result = function(_, t) coroutine.yield(t) end }
    end)
    assert.same({ "a", "b" }, { results(), results(), (results()) })
  end)

  it("lets callbacks use its pool, and tasks submit tasks", function()
    assert.same({ 12 }, (drive {
      setup = kit.adding { 3 },
      work = function(n) return mw.submit(function() return 4 * n end):get() end,
      on_result = function(d, _, n) d.state[1] = d.pool:submit(math.abs, -n):get() end,
    }))
  end)
end)

describe("a driver that is stopped", function()
  it("does not wait for an endless task", function()
    local _, stats = mw.drive {
      workers = 1,
      bound = { max = 0 },
      work = function() mw.current().bound:offer(1); mw.sleep(999) end,
      setup = function(d)
        d:add(1)
        d.pool:wait_for(1)
        kit.await_bound(d.bound, 1)
        assert.same({ queued = 0, running = 1, done = 0, failed = 0, pruned = 0 }, d:counts())
        d:stop()
      end,
    }
    assert.equal(1, stats.cancelled)
  end)
end)

describe("a driver with a backlog of results", function()
  it("keeps its workers supplied between slow callbacks", function()
    mw.drive {
      workers = 1,
      bound = { max = 0 },
      work = function(n) mw.current().bound:offer(n) end,
      setup = function(d) d:add(1); d:add(2); d.pool:submit(os.time):get() end,
      on_result = function(d, n)
        if n == 1 then d:add(3); mw.sleep(0.01) end
        if n == 2 then kit.await_bound(d.bound, 3) end
      end,
    }
  end)
end)

describe("an inline driver", function()
  it("shows its tasks, with their lines and locals, to a debug hook", function()
    local output = kit.script [[
      local function work(n)
        local doubled = 2 * n
        return doubled
      end
      debug.sethook(function(_, line)
        local is_ours = debug.getinfo(2, "S").source == debug.getinfo(1, "S").source
        if is_ours and line == 3 then print(debug.getlocal(2, 2)) end
      end, "l")
      mw.drive { transport = "inline", work = work, setup = function(d) d:add(21) end }]]
    assert.equal("doubled\t42\n", output)
  end)
end)

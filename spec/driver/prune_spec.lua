local kit = require "spec.driver.kit"
local mw = require "mw"

kit.drive_on_each_transport("pruning", function(drive)
  for sense, kept in pairs { lowest = { 1, 2, 3 }, highest = { 10, 9, 8, 7, 6, 5 } } do
    it(("drops and counts the tasks no better than a key, %s first"):format(sense), function()
      local state, stats = drive {
        order = { [sense] = tonumber },
        setup = function(d)
          assert.same({ nil, 0 }, { d:best_key(), d:prune(4) })
          kit.adding(kit.shuffled(10, 4))(d)
          assert.same({ 10 - #kept, 0, kept[1] }, { d:prune(4), d:prune(4), d:best_key() })
        end,
        on_result = kit.collect,
      }
      assert.same(kept, state)
      assert.same({ 10 - #kept, 10 - #kept }, { stats.pruned, stats.cancelled })
    end)
  end

  it("tells apart integer keys that are equal as floats", function()
    local large = 1 << 60
    assert.same({ large }, (drive {
      order = { lowest = tonumber },
      setup = function(d) kit.adding { large + 1, large } (d); d:prune(large + 1) end,
      on_result = kit.collect,
    }))
  end)

  it("drops a result that has arrived but has not been taken in", function()
    assert.same({ 1 }, (drive {
      order = { lowest = tonumber },
      setup = kit.adding { 1, 2, 3 },
      on_result = function(d, n)
        table.insert(d.state, n)
        d.pool:with { priority = -1 }:submit(os.time):get()
        assert.same({ 4, 2, 2 }, { d.pool:stats().done, d:best_key(), d:prune(2) })
      end,
    }))
  end)

  it("agrees with a plain list through random adds, cancels, prunes and reorders", function()
    local open, sign, steps = {}, 1, 0
    local function prune(d, key)
      local dropped = 0
      for task in pairs(open) do
        if sign * task.key >= sign * key then open[task], dropped = nil, dropped + 1 end
      end
      assert.equal(dropped, d:prune(key))
    end
    local function key_of(task) return task.key end
    local function step(d)
      local lot, task = math.random(100), { key = math.random(-50, 50) }
      if lot <= 85 then
        open[task] = d:add(task)
      elseif lot <= 92 then
        assert.is_true(d:add(task):cancel())
      elseif lot <= 98 then
        prune(d, task.key)
      else
        sign = -sign
        d:reorder { [sign == 1 and "lowest" or "highest"] = key_of }
      end
      local best
      for each in pairs(open) do best = math.min(best or math.huge, sign * each.key) end
      assert.equal(best and sign * best, d:best_key())
    end
    local function some_steps(d)
      for _ = 1, math.min(10, 2000 - steps) do steps = steps + 1; step(d) end
    end
    math.randomseed(5)
    drive {
      workers = 2,
      order = { lowest = key_of },
      on_cycle = some_steps,
      on_result = function(d, task)
        assert.is_false(open[task]:cancel())
        open[task] = nil
        some_steps(d)
      end,
    }
    assert.is_nil(next(open))
  end)
end)

describe("a task that has been sent to a worker", function()
  -- The task 0 holds up the only worker, with 1 to 5 sent ahead, while `steer` is called. Returns
  -- what the worker then ran, the tasks whose results were taken in, and the statistics.
  local function behind_a_running_task(steer)
    local handles, ran = {}, nil
    local state, stats = mw.drive {
      workers = 1,
      order = { lowest = tonumber },
      bound = { max = 0 },
      init = function() return {} end,
      setup = function(d) for _ = 1, 20 do d:add(-1) end end,
      work = function(n, log)
        if n > 0 then table.insert(log, n) end
        if n == 0 then
          mw.current().bound:offer(1)
          kit.await_bound(mw.current().bound, 2)
        end
      end,
      on_result = function(d, n) return n >= 0 and table.insert(d.state, n) end,
      on_failure = function(d, _, failure) table.insert(d.state, failure.kind) end,
      on_cycle = function(d)
        if handles[0] then
          ran = d.pool:submit(function() return mw.current().data end):get()
          return
        end
        for n = 0, 5 do handles[n] = d:add(n) end
        kit.dispatch(d)
        kit.await_bound(d.bound, 1)
        steer(d, handles)
        d:add(-1, { priority = -1 }) -- so that there is another cycle
        kit.dispatch(d)
        d.bound:offer(2)
      end,
    }
    return ran, state, stats
  end

  it("is recalled when the queue is re-ranked", function()
    local ran, _, stats = behind_a_running_task(function(d) d:reorder { highest = tonumber } end)
    assert.same({ 5, 4, 3, 2, 1 }, ran)
    assert.is_true(stats.recalled > 0)
  end)

  it("is overtaken by a better one", function()
    assert.same({ 0.5, 1, 2, 3, 4, 5 }, (behind_a_running_task(function(d) d:add(0.5) end)))
  end)

  it("never starts once it is pruned or cancelled", function()
    local ran, taken = behind_a_running_task(function(d, handles)
      assert.same({ 2, true, 0 }, { d:prune(4), handles[1]:cancel(), d:best_key() })
    end)
    assert.same({ { 2, 3 }, { 0, 2, 3 } }, { ran, taken })
  end)

  it("has its result dropped if it is pruned as it runs", function()
    local ran, taken, stats = behind_a_running_task(function(d) assert.equal(6, d:prune(0)) end)
    assert.same({ {}, {}, 6, 21 }, { ran, taken, stats.pruned, stats.done })
  end)

  it("is recalled on joining a group that its worker is not in, unless it has started", function()
    local ran, taken = behind_a_running_task(function(_, handles)
      handles[0]:join("elsewhere")
      handles[1]:join("elsewhere")
    end)
    assert.same({ { 2, 3, 4, 5 }, { 0, 2, 3, 4, 5, "unschedulable" } }, { ran, taken })
  end)

  it("is ended if it is pruned and would never finish", function()
    local state, stats = mw.drive {
      workers = 1,
      order = { lowest = tonumber },
      bound = { max = 0 },
      work = function(n)
        if n == 9 then mw.current().bound:offer(1); mw.sleep(999) end
        return n
      end,
      setup = function(d)
        d:add(9)
        d.pool:wait_for(1)
        kit.await_bound(d.bound, 1)
        assert.same({ 9, 1 }, { d:best_key(), d:prune(9) })
        d:add(1)
      end,
      on_result = kit.collect,
      on_lost = function() error("a restart was taken for a loss") end,
    }
    assert.same({ { 1 }, 0 }, { state, stats.workers_lost })
  end)
end)

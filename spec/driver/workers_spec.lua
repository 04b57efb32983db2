local kit = require "spec.driver.kit"
local mw = require "mw"

kit.drive_on_each_transport("a driver's worker", function(drive)
  it("is benchmarked, meets on_worker once, and has its data before init and any task", function()
    local met = {}
    local state = drive {
      workers = 2,
      benchmark = function() return 10 * mw.current().worker end,
      on_worker = function(d, worker)
        assert.same({ {}, "starting", {} }, { worker.groups, worker.state, d.state })
        table.insert(met, worker.id)
        worker:join(worker.id)
        return worker.benchmark + 1
      end,
      init = function(data) return { data } end,
      setup = function(d)
        d.pool:wait_for(2)
        for id = 1, 2 do d:add(id, { groups = id }) end
      end,
      work = function(_, data) return data[1], data == mw.current().data end,
      on_result = function(d, id, ...) d.state[id] = { ... } end,
    }
    assert.same({ { 1, 2 }, { { 11, true }, { 21, true } } }, { kit.sorted(met), state })
  end)

  it("can be given tasks of its own by on_worker", function()
    assert.same({ 1, 2 }, kit.sorted((drive {
      workers = 2,
      setup = function(d) d.pool:wait_for(2) end,
      on_worker = function(d, worker) worker:join(worker.id); d:add(0, { groups = worker.id }) end,
      work = function() return mw.current().worker end,
      on_result = kit.collect,
    })))
  end)

  it("can hand a group, with a new value, to another in mid-run", function()
    local state = drive {
      workers = 2,
      groups = "block",
      setup = function(d)
        d.pool:wait_for(2)
        d.pool:workers()[1]:join("block", 0)
        d:add(1)
      end,
      work = function() return { mw.current().worker, mw.current().groups.block } end,
      on_result = function(d, n, result)
        table.insert(d.state, result)
        if n == 4 then return end
        d:add(n + 1)
        d.pool:workers()[result[1]]:leave("block")
        d.pool:workers()[3 - result[1]]:join("block", n)
      end,
    }
    assert.same({ { 1, 0 }, { 2, 1 }, { 1, 2 }, { 2, 3 } }, state)
  end)

  it("receives a group's value once, however many tasks use it", function()
    local size = 200000
    local state, stats = drive {
      on_worker = function(_, worker) worker:join("block", ("x"):rep(size)) end,
      setup = kit.adding(kit.range(50), { groups = "block" }),
      work = function() return #mw.current().groups.block end,
      on_result = kit.collect,
    }
    assert.same({ 50, size }, { #state, state[50] })
    assert.is_true(stats.bytes_sent < 2 * size)
  end)

  it("can be added in mid-run, and serves a group that had no member", function()
    assert.same({ 1, 2 }, (drive {
      on_worker = function(_, worker) worker:join(worker.id) end,
      setup = kit.adding { 1 },
      work = function() return mw.current().worker end,
      on_result = function(d, n, worker)
        table.insert(d.state, worker)
        if n == 1 then d.pool:resize(2); d:add(2, { groups = 2 }) end
      end,
    }))
  end)

  it("has its groups' values handed on when the pool shrinks", function()
    assert.same({ 101, 102 }, kit.sorted((drive {
      workers = 2,
      on_worker = function(_, worker) worker:join(worker.id, 100 + worker.id) end,
      setup = function(d)
        d.pool:wait_for(2)
        d.pool:resize(1)
        for id = 1, 2 do d:add(id, { groups = id }) end
      end,
      work = function(id) return mw.current().groups[id] end,
      on_result = kit.collect,
    })))
  end)
end)

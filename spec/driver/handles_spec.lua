local kit = require "spec.driver.kit"
local mw = require "mw"

local function where() return mw.current().worker end

local function note(d, task, result) d.state[task] = result end

local function join_own_id(_, worker) worker:join(worker.id) end

kit.drive_on_each_transport("a task's handle", function(drive)
  it("cancels the task unheard, once", function()
    local state, stats = drive {
      setup = function(d)
        local doomed = d:add("doomed")
        d:add("kept")
        assert.equal("mw.task 1 (waiting)", tostring(doomed))
        assert.same({ true, false }, { doomed:cancel(), doomed:cancel() })
        assert.equal("mw.task 1 (over)", tostring(doomed))
      end,
      on_result = kit.collect,
    }
    assert.same({ { "kept" }, 1, 0 }, { state, stats.cancelled, stats.pruned })
  end)

  it("answers false once the task is over, and after the run", function()
    local handles = {}
    local function is_over(handle)
      assert.same({ false, false, false }, { handle:join(1), handle:leave(1), handle:cancel() })
    end
    drive {
      setup = function(d) handles = { d:add(1), d:add(2) } end,
      on_result = function(d) is_over(handles[1]); d:stop() end,
    }
    is_over(handles[2])
  end)

  it("moves the task between groups", function()
    assert.same({ joined = 2, moved = 1, either = 2 }, (drive {
      workers = 2, work = where, on_worker = join_own_id, on_result = note,
      setup = function(d)
        assert.is_true(d:add("joined"):join(2))
        local moved = d:add("moved", { groups = 2 })
        assert.same({ true, true }, { moved:leave(2), moved:join(1) })
        d:add("either", { groups = "nobody's" }):join(2)
      end,
    }))
  end)

  it("lets a task that leaves its last group run anywhere, whatever the default", function()
    assert.same({ 1 }, (drive {
      groups = "nobody's",
      setup = function(d) d:add(1):leave("nobody's") end,
      on_result = kit.collect,
    }))
  end)

  it("changes neither other tasks nor the options that were passed", function()
    local shared = { groups = { 1 } }
    assert.same({ a = 2, b = 1 }, (drive {
      workers = 2, work = where, on_worker = join_own_id, on_result = note,
      setup = function(d)
        local a = d:add("a", shared)
        d:add("b", shared)
        a:join(2)
        a:leave(1)
      end,
    }))
    assert.same({ groups = { 1 } }, shared)
  end)

  it("joins a group in time in the callback that added the task, though others idle", function()
    local state = drive {
      workers = 2, work = where, on_worker = join_own_id,
      setup = function(d) d.pool:wait_for(2); d:add(1):join(2) end,
      on_result = function(d, n, worker)
        d.state[n] = worker
        if n == 6 then return end
        local handle = d:add(n + 1)
        mw.sleep(0.005) -- time for a wrong start
        handle:join(2)
      end,
    }
    assert.same({ 2, 2, 2, 2, 2, 2 }, state)
  end)
end)

local await = require "spec.support.await"
local kit = require "spec.driver.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

kit.on_each_transport("a pool's bound", function(pool)
  it("starts at its limit with no witness, and takes only strict improvements", function()
    local least, most = pool:bound { min = 10 }, pool:bound { max = 10 }
    assert.same({ 10, n = 2 }, table.pack(least:best()))
    assert.same({ false, false, true, false },
      { least:offer(11, "a"), least:offer(10, "b"), least:offer(9, "c"), least:offer(9.0, "d") })
    assert.same({ false, false, true }, { most:offer(9), most:offer(10), most:offer(11, "e") })
    assert.same({ { 9 }, { 9, "c" }, { 11, "e" } },
      { { least:get() }, { least:best() }, { most:best() } })
    assert.equal("mw.bound (max 11)", tostring(most))
  end)

  it("has the best of all offers, with its witness, once the tasks are done", function()
    local least, most = pool:bound { min = math.huge }, pool:bound { max = -math.huge }
    pool:map(function(n) least:offer(n, { n }); most:offer(n, { -n }) end, kit.shuffled(2000, 7))
    assert.same({ { 1, { 1 } }, { 2000, { -2000 } } }, { { least:best() }, { most:best() } })
  end)

  it("keeps integers and floats apart, and compares them exactly", function()
    local bound = pool:bound { max = math.mininteger }
    local function offer(value) return bound:offer(value), bound:get() end
    for _, value in ipairs { -0.0, 1, 1.5, 2.0 ^ 53, (1 << 53) + 1, math.maxinteger, 2.0 ^ 63 } do
      local improved, seen = pool:submit(offer, value):get()
      local shown = ("%q"):format(value)
      assert.is_true(improved)
      assert.same({ shown, shown }, { ("%q"):format(seen), ("%q"):format(bound:get()) })
    end
  end)

  it("keeps a copy of its witness, and none if the best offer had none", function()
    local bound, tour = pool:bound { min = 10 }, { 1, 2 }
    bound:offer(9, tour)
    tour[1] = 0
    assert.same({ 9, { 1, 2 } }, { pool:submit(function() return bound:best() end):get() })
    bound:offer(8, false)
    assert.same({ 8, false }, { bound:best() })
    pool:submit(function() bound:offer(7) end):get()
    assert.same({ 7 }, { bound:best() })
  end)

  it("takes a large witness, and one with functions and shared values", function()
    local bound, shared = pool:bound { min = 10 }, pool:share { 4 }
    pool:submit(function() bound:offer(9, ("x"):rep(3 << 20)) end):get()
    assert.equal(3 << 20, #select(2, bound:best()))
    pool:submit(function() bound:offer(8, function() return shared:get()[1] end) end):get()
    assert.equal(4, select(2, bound:best())())
  end)

  it("travels as an argument, in a shared value and back as itself", function()
    local bound = pool:bound { min = 10 }
    local shared = pool:share { bound = bound }
    assert.equal(bound, pool:submit(function(given) given:offer(9); return given end, bound):get())
    assert.is_true(pool:submit(function() return shared:get().bound:offer(8) end):get())
    assert.equal(8, bound:get())
  end)

  it("is shared with nested tasks", function()
    local bound = pool:bound { min = 10 }
    assert.equal(3, pool:submit(function()
      mw.map(function(n) bound:offer(n, "nested") end, { 5, 3, 4 })
      return bound:get()
    end):get())
    assert.same({ 3, "nested" }, { bound:best() })
  end)

  it("keeps the offer of a task that then fails", function()
    local bound = pool:bound { min = 10 }
    pool:submit(function() bound:offer(1, "found"); error("later") end):wait()
    assert.same({ 1, "found" }, { bound:best() })
  end)
end)

describe("a bound", function()
  it("is refused by the workers of another pool", function()
    local pool <close> = mw.pool { workers = 1 }
    local other <close> = mw.pool { workers = 0 }
    local own, foreign = pool:bound { min = 10 }, other:bound { min = 10 }
    kit.contains("only with the pool that made it",
      kit.raised(function() pool:submit(function() foreign:offer(1) end):get() end))
    assert.same({ 10, 10 }, { own:get(), foreign:get() })
  end)

  it("brings a running task the improvements of the master and of other workers", function()
    local pool <close> = mw.pool { workers = 2 }
    local bound = pool:bound { max = 0 }
    local function relay(first)
      local heard = {}
      for n = first, 9, 3 do
        kit.await_bound(bound, n - 1)
        heard[#heard + 1] = select(2, bound:best()) or 0
        bound:offer(n, n)
      end
      return heard
    end
    pool:wait_for(2)
    local a, b = pool:submit(relay, 1), pool:submit(relay, 2)
    assert.same({ { 2, 5, 8 }, { 0, 3, 6 }, { 1, 4, 7 } }, { relay(3), a:get(), b:get() })
  end)

  it("keeps the witness of a worker that is then killed, and shows it to the rerun", function()
    local pool <close> = mw.pool { workers = 1 }
    local bound = pool:bound { max = 0 }
    local future = pool:submit(function()
      if bound:offer(5, { "tour" }) then mw.sleep(999) end
      return bound:best()
    end)
    kit.await_bound(bound, 5)
    probe.kill(pool:workers()[1].pid)
    assert.same({ { 5, { "tour" } }, { 5, { "tour" } } }, { { future:get() }, { bound:best() } })
  end)

  it("reaches workers that are restarted or come late, before their init", function()
    local bound
    local pool <close> = mw.pool {
      workers = 0,
      on_worker = function(worker) worker:join(worker.id); return bound end,
      init = function(data) return { data:best() } end,
    }
    local function at_start(id)
      return pool:with { groups = id }:submit(function() return mw.current().data end):get()
    end
    bound = pool:bound { min = 10 }
    bound:offer(9, "a")
    pool:resize(1)
    assert.same({ 9, "a" }, at_start(1))
    bound:offer(8, "b")
    pool:resize(2)
    assert.same({ 8, "b" }, at_start(2))
    local pid = pool:workers()[1].pid
    pool:reload()
    await("the restart", function() return pool:workers()[1].pid ~= pid end)
    assert.same({ 8, "b" }, at_start(1))
  end)

  it("can still be read and improved once its pool is closed and dropped", function()
    local pool = mw.pool { workers = 1 }
    local bound = pool:bound { min = 10 }
    pool:submit(function() bound:offer(9, "kept") end):get()
    pool:close()
    pool = nil -- luacheck: ignore 311
    collectgarbage()
    collectgarbage()
    assert.same({ 9, "kept" }, { bound:best() })
    assert.same({ true, 8 }, { bound:offer(8), bound:get() })
  end)
end)

kit.drive_on_each_transport("a driver's bound", function(drive)
  it("is in d.bound, in tasks and nested tasks, and is returned", function()
    local state, _, bound = drive {
      bound = { min = math.huge },
      setup = function(d) d.bound:offer(50, "guess"); d:add(40) end,
      work = function(n)
        local before = { mw.current().bound:best() }
        mw.submit(function() mw.current().bound:offer(n, "nested") end):get()
        return before
      end,
      on_result = function(d, _, before) d.state = { before, d.bound:get(), d.bound } end,
    }
    assert.same({ { 50, "guess" }, 40 }, { state[1], state[2] })
    assert.equal(state[3], bound)
    assert.same({ 40, "nested" }, { bound:best() })
  end)

  it("is absent unless asked for", function()
    assert.same({ "nil" }, (drive {
      setup = kit.adding { 1 },
      work = function() return type(mw.current().bound) end,
      on_result = kit.collect,
    }))
  end)

  it("leads a branch and bound to the optimum in any order", function()
    local weights, values, capacity = kit.shuffled(12, 8), kit.shuffled(12, 9), 30
    local optimum = 0
    for subset = 0, (1 << 12) - 1 do
      local weight, value = 0, 0
      for i = 1, 12 do
        local taken = subset >> (i - 1) & 1
        weight, value = weight + taken * weights[i], value + taken * values[i]
      end
      if weight <= capacity then optimum = math.max(optimum, value) end
    end
    local function work(node)
      local bound, i = mw.current().bound, node.depth + 1
      bound:offer(node.value, node)
      if i > 12 or node.hope <= bound:get() then return end
      return { depth = i, weight = node.weight, value = node.value, hope = node.hope - values[i] },
        node.weight + weights[i] <= capacity and {
          depth = i, weight = node.weight + weights[i], value = node.value + values[i],
          hope = node.hope,
        } or nil
    end
    for _, order in ipairs { "fifo", "lifo", { highest = function(node) return node.hope end } } do
      local _, _, bound = drive {
        workers = 2, order = order, bound = { max = 0 }, work = work,
        setup = kit.adding { { depth = 0, weight = 0, value = 0, hope = 78 } },
        on_result = function(d, _, ...)
          kit.adding { ... } (d)
          if order.highest then d:prune(d.bound:get()) end
        end,
      }
      local value, witness = bound:best()
      assert.same({ optimum, optimum }, { value, witness.value })
    end
  end)
end)

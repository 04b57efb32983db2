local kit = require "spec.api.kit"
local mw = require "mw"

kit.on_each_transport("a shared value", function(pool)
  it("is there for captures, arguments, items, other shares and the master", function()
    local shared = pool:share { answer = 42 }
    local outer = pool:share { shared }
    local function open(handle) return handle:get().answer end
    assert.equal(42, pool:submit(function() return open(shared) end):get())
    assert.equal(42, pool:submit(open, shared):get())
    assert.same({ 42, 42 }, pool:map(open, { shared, shared }))
    assert.equal(42, pool:submit(function() return open(outer:get()[1]) end):get())
    assert.equal(42, open(shared))
  end)

  it("is the value as it was when shared", function()
    local list = { 1 }
    local shared = pool:share(list)
    list[1] = 2
    assert.same({ 1 }, pool:submit(function() return shared:get() end):get())
  end)

  it("may be nil, false or a function", function()
    local none, no = pool:share(nil), pool:share(false)
    local double = pool:share(function(x) return 2 * x end)
    assert.same({ nil, false, 6 },
      { pool:submit(function() return none:get(), no:get(), double:get()(3) end):get() })
  end)

  it("outlives its handle while a task needs it", function()
    local future = pool:submit(function(handle) return handle:get() end, pool:share("kept"))
    collectgarbage()
    assert.equal("kept", future:get())
  end)

  it("can be returned, encoded and passed to a nested task", function()
    local shared = pool:share("text")
    assert.equal("text", pool:submit(function() return shared end):get():get())
    assert.equal("text", mw.decode(mw.encode(shared)):get())
    assert.equal("text", pool:submit(function()
      return mw.submit(function() return shared:get() end):get()
    end):get())
  end)
end)

describe("a shared value", function()
  local SIZE = 1 << 20

  it("reaches each worker once, and is decoded once", function()
    local pool <close> = mw.pool { workers = 2 }
    local shared, copies = pool:share { ("x"):rep(SIZE) }, {}
    pool:wait_for(2)
    for _, worker in ipairs(pool:workers()) do worker:join(worker.id) end
    for round = 1, 10 do
      for _, worker in ipairs(pool:workers()) do
        local copy = pool:with { groups = worker.id }:submit(function()
          return ("%p"):format(shared:get()), round
        end):get()
        copies[worker.id] = copies[worker.id] or copy
        assert.equal(copies[worker.id], copy)
      end
      collectgarbage()
    end
    assert.equal(2, pool:stats().bytes_sent // SIZE)
  end)

  it("reaches a worker that starts later, and another pool's", function()
    local pool <close> = mw.pool { workers = 0 }
    local other <close> = mw.pool { workers = 1 }
    local shared = pool:share("late")
    local function task() return shared:get() end
    pool:resize(1)
    assert.same({ "late", "late" }, { pool:submit(task):get(), other:submit(task):get() })
  end)
end)

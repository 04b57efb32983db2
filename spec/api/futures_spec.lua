local await = require "spec.support.await"
local kit = require "spec.api.kit"
local mw = require "mw"
local signals = require "spec.api.signals"
local transports = require "spec.support.transports"

local function echo(...) return ... end
local function add(a, b) return a + b end
local function failure_of(future) return kit.raised(future.get, future) end

kit.on_each_transport("a future", function(pool, transport)
  it("gives the same results every time", function()
    local future = pool:submit(function() return {}, nil, 3 end)
    local first = table.pack(future:get())
    assert.same({ {}, nil, 3, n = 3 }, first)
    assert.is_true(rawequal(first[1], (future:get())))
    assert.same({ "done", true, false }, { future:state(), future:wait(0), future:cancel() })
    assert.is_nil(future:error())
  end)

  it("raises its failure, which wait does not", function()
    local future = pool:submit(error, "oops")
    assert.is_true(future:wait())
    assert.equal("failed", future:state())
    assert.is_true(rawequal(future:error(), failure_of(future)))
    assert.same({ "error", "oops", "oops", 1 }, { future:error().kind, future:error().message,
      future:error().value, future:error().attempts })
  end)

  it("is replaced by its first result among the arguments", function()
    local pair, none = pool:submit(echo, 1, 2), pool:submit(echo)
    assert.same({ "a", 1, nil, 1, n = 4 },
      table.pack(pool:submit(echo, "a", pair, none, pair):get()))
    assert.equal(11, pool:submit(add, pair, 10):get())
  end)

  it("may end a long chain of dependencies", function()
    local total = pool:submit(echo, 0)
    for i = 1, 500 do total = pool:submit(add, total, i) end
    assert.equal(500 * 501 // 2, total:get())
  end)

  it("passes its failure down a chain of any length", function()
    local last = pool:with { name = "root" }:submit(error, "oops")
    for _ = 1, 20000 do last = pool:submit(echo, last) end
    local failure = failure_of(last)
    assert.same({ "dependency", "error", "oops" },
      { failure.kind, failure.cause.kind, failure.cause.value })
    kit.contains("'root'", failure.message)
    assert.equal("dependency", failure_of(pool:submit(echo, last)).kind)
  end)

  it("can be cancelled before it starts, with what depends on it", function()
    local idle <close> = mw.pool { workers = 0, transport = transport }
    local first = idle:submit(echo)
    local second = idle:submit(echo, first)
    assert.equal("waiting", first:state())
    assert.is_true(first:cancel())
    assert.same({ "cancelled", "cancelled", "dependency" },
      { first:state(), failure_of(first).kind, failure_of(second).kind })
  end)

  it("need not be kept for its task to run", function()
    local flags <close> = signals.new()
    pool:submit(function() flags:raise("ran") end)
    collectgarbage()
    await("the task", function() return pool:poll() or flags:is_raised("ran") end)
  end)

  it("can be awaited inside a coroutine", function()
    assert.equal(3, coroutine.wrap(function() return pool:submit(add, 1, 2):get() end)())
  end)

  it("cannot be a dependency on another pool", function()
    local other <close> = mw.pool { workers = 0 }
    local future = pool:submit(echo)
    kit.contains("another pool", kit.raised(other.submit, other, echo, future))
    kit.contains("another pool", kit.raised(other.with, other, { after = future }))
    kit.contains("another pool", kit.raised(other.map, other, echo, { future }))
  end)
end)

describe("a future of a running task", function()
  it("is pending past a timeout, and goes on", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 1 }
    local future = flags:occupy(pool, "go")
    local queued = pool:submit(echo)
    await("the state", function() return future:state() == "running" end)
    assert.equal("waiting", queued:state())
    assert.is_false(future:wait(0.01))
    assert.is_nil(future:error())
    assert.equal("pending", kit.raised(future.get, future, 0).kind)
    flags:raise("go")
    assert.equal("go", future:get())
    queued:get()
  end)

  it("can be cancelled, and the pool goes on", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 1 }
    local future = flags:occupy(pool, "never")
    assert.is_true(future:cancel())
    assert.same({ "cancelled", 3 }, { future:state(), pool:submit(add, 1, 2):get() })
  end)
end)

for _, transport in ipairs(transports) do
  describe(("a future that outlives its pool (%s)"):format(transport), function()
    it("keeps its outcome", function()
      local done, left = (function()
        local pool = mw.pool { workers = 1, transport = transport }
        local first = pool:submit(echo, { 1 })
        first:get()
        local second = pool:submit(mw.sleep, 1000)
        assert.equal(1, pool:close())
        assert.equal("cancelled", failure_of(second).kind)
        return first, second
      end)()
      collectgarbage()
      collectgarbage()
      assert.same({ "done", "cancelled", { 1 } }, { done:state(), left:state(), done:get() })
      kit.contains("done", done)
    end)

    it("keeps the pool alive until then", function()
      local future = mw.pool { workers = 1, transport = transport }:submit(echo, 1)
      collectgarbage()
      collectgarbage()
      assert.equal(1, future:get())
    end)
  end)
end

local await = require "spec.support.await"
local kit = require "spec.api.kit"
local mw = require "mw"
local signals = require "spec.api.signals"
local transports = require "spec.support.transports"
local uv = require "spec.support.uv"

local function echo(...) return ... end

for _, transport in ipairs(transports) do
  -- Nothing can finish on it before `resize`.
  local function held_pool() return mw.pool { workers = 0, transport = transport } end

  describe(("on_done (%s)"):format(transport), function()
    it("calls each callback once, in order, by the end of the wait", function()
      local pool <close> = held_pool()
      local calls, future = {}, pool:submit(echo, 7)
      for i = 1, 2 do future:on_done(function(done) calls[#calls + 1] = { i, done:get() } end) end
      pool:resize(1)
      future:wait()
      assert.same({ { 1, 7 }, { 2, 7 } }, calls)
      future:on_done(function() calls = "at once" end)
      pool:poll()
      assert.equal("at once", calls)
    end)

    it("hears of failure, cancellation and closing, for futures that nobody keeps", function()
      local pool, states = held_pool(), {}
      local function note(future) states[#states + 1] = future:state() end
      pool:submit(echo):on_done(note):cancel()
      pool:submit(error):on_done(note)
      collectgarbage()
      pool:resize(1)
      await("the callbacks", function() return pool:poll() or #states == 2 end)
      pool:submit(mw.sleep, 1000):on_done(note)
      pool:close()
      assert.same({ "cancelled", "failed", "cancelled" }, states)
    end)

    it("may submit and wait", function()
      local pool <close> = held_pool()
      local total = 0
      for i = 1, 300 do
        pool:submit(echo, i):on_done(function(done)
          local value = pool:submit(echo, done):get()
          total = total + value
        end)
      end
      pool:resize(1)
      await("the callbacks", function() return pool:poll() or total == 300 * 301 // 2 end)
    end)

    it("raises a callback's error in the wait, after the others have run", function()
      local pool <close> = held_pool()
      local future, ran = pool:submit(echo, 1), false
      future:on_done(function() error("broken", 0) end):on_done(function() ran = true end)
      pool:resize(1)
      assert.equal("broken", kit.raised(future.get, future))
      assert.same({ true, 1 }, { ran, future:get() })
    end)

    it("can be driven by an event loop that watches pool:fd()", function()
      local pool <close> = mw.pool { workers = 1, transport = transport, on_worker = tostring }
      local watcher, results = uv.new_poll(pool:fd()), {}
      watcher:start("r", function() pool:poll() end)
      for i = 1, 20 do pool:submit(echo, i):on_done(function(done) results[i] = done:get() end) end
      await("the results", function() return #results == 20 end)
      pool:poll()
      local woken = false
      watcher:start("r", function() woken = true end)
      uv.run("nowait")
      watcher:close()
      uv.run("nowait")
      assert.is_false(woken)
    end)
  end)

  describe(("as_completed (%s)"):format(transport), function()
    it("yields every index once, whatever the outcome or the pool", function()
      local pool <close> = mw.pool { workers = 1, transport = transport }
      local other <close> = mw.pool { workers = 1 }
      local twice, early = other:submit(echo), pool:submit(echo)
      early:wait()
      local futures, states = table.pack(twice, pool:submit(error), early, twice), {}
      for index, future in mw.as_completed(futures) do
        assert.is_true(future == futures[index] and not states[index])
        states[index] = future:state()
      end
      assert.same({ "done", "failed", "done", "done" }, states)
      assert.is_nil(mw.as_completed {}())
    end)

    it("ends even if no worker can come", function()
      local pool <close> = held_pool()
      local kinds = {}
      for index, future in mw.as_completed { pool:submit(echo), pool:submit(echo) } do
        kinds[index] = future:error().kind
      end
      assert.same({ "unschedulable", "unschedulable" }, kinds)
    end)
  end)
end

describe("on processes", function()
  it("as_completed yields in the order of finishing", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 3 }
    local futures = { flags:occupy(pool, "1"), flags:occupy(pool, "2"), flags:occupy(pool, "3") }
    local step = mw.as_completed(futures)
    for _, index in ipairs { 2, 3, 1 } do
      flags:raise(tostring(index))
      assert.equal(index, (step()))
    end
    assert.is_nil(step())
  end)

  it("tasks flow while the script computes, but callbacks wait for a poll", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 1 }
    local called = false
    local first = flags:occupy(pool, "go"):on_done(function() called = true end)
    local second = pool:submit(flags.raise, flags, first)
    flags:raise("go")
    await("the dependent task", function() return second:state() == "done" end)
    assert.is_false(called)
    pool:poll()
    assert.is_true(called)
  end)
end)

local kit = require "spec.api.kit"
local mw = require "mw"

local Counter = {}
Counter.__index = Counter

local function counter(start) return setmetatable({ count = start or 0 }, Counter) end

function Counter:add(amount)
  self.count = self.count + amount
  return self.count, amount
end

function Counter:close() return self.count end
function Counter.call(_, fn, ...) return fn(...) end
function Counter.ask(_, other, ...) return other:ask(...):get() end

-- Stands at the end of a chain of `ask`.
local function oracle() return { ask = function() return 42 end } end

local function specs(pool)
  it("run in order, on one object", function()
    local a <close> = pool:actor(counter, 10)
    local futures = {}
    for i = 1, 1000 do futures[i] = a:add(i) end
    for i, future in ipairs(futures) do
      assert.same({ 10 + i * (i + 1) // 2, i }, { future:get() })
    end
    assert.equal(500510, a:close():get())
  end)

  it("keep their order when they depend on futures", function()
    local a <close> = pool:actor(counter, pool:submit(math.abs, -1))
    local first = a:add(pool:submit(function() return mw.sleep(0.02) or 10 end))
    local skipped, second = a:add(pool:submit(error, "no")), a:add(100)
    local third = a:add(first)
    assert.same({ 11, 111, 122 }, { first:get(), second:get(), (third:get()) })
    assert.equal("dependency", skipped:error().kind)
    assert.equal(122, pool:submit(math.abs, third):get())
  end)

  it("fail alone, with a traceback", function()
    local a <close> = pool:with { retries = 3 }:actor(counter)
    local failed, unknown, yielded = a:add("x"), a:subtract(1), a:call(coroutine.yield)
    local unsendable = a:call(coroutine.running)
    assert.equal(1, (a:add(1):get()))
    assert.same({ "error", 1 }, { failed:error().kind, failed:error().attempts })
    kit.contains("calls_spec.lua", failed:error().traceback)
    kit.contains("calls_spec.lua", failed:error().submitted)
    assert.not_matches("visits.lua", failed:error().traceback)
    kit.contains("has no method 'subtract'", unknown:error())
    kit.contains("attempt to yield", yielded:error())
    kit.contains("it is a coroutine", unsendable:error())
  end)

  it("show why the constructor failed", function()
    local a <close> = pool:actor(function() error("no licence") end)
    local function call() return a:add(1):get() end
    assert.matches("constructor.*no licence", kit.raised(call).message)
    kit.contains("no licence", kit.raised(function() pool:submit(call):get() end))
    local empty <close> = pool:actor(function() end)
    kit.contains("must return an object, not nil", kit.raised(function() empty:f():get() end))
  end)

  it("can be made by tasks, which can wait for them", function()
    local a <close> = pool:actor(counter)
    local totals = pool:map(function(proxy)
      return proxy:add(mw.submit(math.abs, proxy:call(math.abs, -1))):get()
    end, { a, a, a, a, a, a })
    table.sort(totals)
    assert.same(kit.range(6), totals)
    assert.equal(9, pool:submit(function()
      mw.map(function(step) return a:add(a:call(math.abs, step)):get() end, { -1, -2 })
      local polled = a:close()
      repeat until polled:state() == "done"
      return polled:get()
    end):get())
  end)

  it("can be made by actors, in any order that has no cycle", function()
    local a <close>, b, last = pool:actor(counter), pool:actor(counter), pool:actor(oracle)
    local futures = {}
    for i = 1, 20, 2 do futures[i], futures[i + 1] = a:ask(last), b:ask(a, last) end
    for _, future in ipairs(futures) do assert.equal(42, future:get()) end
  end)

  it("cannot be awaited by a method of the same actor", function()
    local a <close> = pool:actor(counter)
    kit.contains("its own actor", kit.raised(function() a:ask(a):get() end))
    a:call(function() a:add(a:add(2)) end):get()
    assert.equal(4, a:close():get())
  end)

  it("are not held up by tasks that wait for them", function()
    local eager = pool:with { priority = 1 }
    local a <close> = pool:actor(counter, pool:submit(function() return mw.sleep(0.02) or 0 end))
    a:add(pool:with { priority = -1 }:submit(math.abs, -5))
    local function read() return a:close():get() end
    assert.same({ 5, 5, 5 }, eager:map(read, { 1, 2, 3 }))
  end)

  it("can be made by constructors", function()
    local first = pool:actor(counter)
    local second = pool:actor(function()
      return counter(first:call(function() return mw.sleep(0.01) or 1 end):get())
    end)
    local third = pool:actor(function() return counter((second:add(1):get())) end)
    first:call(function() third:add(1) end):get()
    assert.equal(3, third:close():get())
  end)

  it("can be awaited by constructors that await each other, however they are placed", function()
    for turns = 0, 15 do
      local function pause(bit) for _ = 1, turns >> bit & 1 do pool:poll() end end
      local first <close> = pool:actor(counter)
      if turns & 8 > 0 then first:add(0):get() end
      pause(0)
      local second <close> = pool:actor(function()
        return counter(first:call(function() return mw.sleep(0.002) or 1 end):get())
      end)
      pause(1)
      local third <close> = pool:actor(function() return counter((second:add(1):get())) end)
      pause(2)
      assert.equal(3, (third:add(1):get()))
    end
  end)

  it("can be awaited by a task while they wait for a command", function()
    local command = pool:with { priority = -1 }:exec { "echo", "7", inputs = { "LICENSE" } }
    local a <close> = pool:actor(function(result) return counter(tonumber(result.stdout)) end,
      command)
    assert.equal(8, pool:submit(function() return (a:add(1):get()) end):get())
  end)

  it("may have tasks and actors of their own", function()
    local a <close> = pool:actor(counter)
    local sum, made = a:call(function()
      local first, inner = mw.submit(math.abs, -1), mw.actor(counter, 5)
      return inner:add(1):get() + first:get() + mw.map(math.abs, { -2 })[1], inner
    end):get()
    assert.same({ 9, 6 }, { sum, made:close():get() })
  end)

  it("are finished before the actor is closed, and refused after", function()
    local a = pool:actor(counter)
    local earlier
    do
      local _ <close> = a
      earlier = a:add(1)
    end
    assert.equal(1, (earlier:get()))
    kit.contains("has been closed", kit.raised(function() a:add(1):get() end))
  end)

  it("are refused if they make no sense", function()
    local a <close> = pool:actor(counter)
    kit.contains("bad argument #1 to 'actor'", kit.raised(pool.actor, pool, 5))
    kit.contains("bad self", kit.raised(a.add, 1))
    kit.contains("cannot set field 'count'", kit.raised(function() a.count = 1 end))
    kit.contains("argument #1", kit.raised(a.add, a, io.stdout))
  end)
end

for _, options in ipairs {
  { workers = 1 }, { workers = 3 }, { workers = 1, transport = "inline" },
  { workers = 2, transport = "inline" }, { workers = 3, transport = "inline" },
} do
  local subject = ("an actor's calls (%d, %s)"):format(options.workers, options.transport or "shm")
  describe(subject, function()
    local pool = mw.pool { transport = options.transport, workers = 0 }
    lazy_setup(function() pool:resize(options.workers) end)
    teardown(function() pool:close() end)
    specs(pool)
  end)
end

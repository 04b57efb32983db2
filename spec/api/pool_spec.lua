local await = require "spec.support.await"
local kit = require "spec.api.kit"
local mw = require "mw"
local program = require "spec.support.program"
local signals = require "spec.api.signals"
local transports = require "spec.support.transports"
local uv = require "spec.support.uv"

local function echo(...) return ... end

local function await_size(pool, count)
  await(count .. " workers", function() return pool:poll() or #pool:workers() == count end)
end

for _, transport in ipairs(transports) do
  local function pool_of(workers) return mw.pool { workers = workers, transport = transport } end

  describe(("a pool (%s)"):format(transport), function()
    it("describes its workers as their tasks see them", function()
      local pool <close> = pool_of(1)
      local current = pool:submit(mw.current):get()
      local worker = pool:workers()[1]
      assert.same({ worker.id, worker.host, worker.pid, worker.site, 1, {} },
        { current.worker, current.host, current.pid, current.site, current.attempt, worker.groups })
      assert.equal(transport == "inline", worker.pid == uv.os_getpid())
      assert.is_true(rawequal(worker, pool:workers()[1]))
      assert.equal("idle", worker.state)
      assert.is_nil(mw.current())
    end)

    it("says whether enough workers are ready", function()
      local pool <close> = pool_of(2)
      assert.same({ true, true, false, false },
        { pool:wait_for(0), pool:wait_for(2), pool:wait_for(3, 0.01), pool:wait_for(3) })
    end)

    it("grows and shrinks, to nothing and back", function()
      local pool <close> = pool_of(1)
      pool:resize(3)
      assert.is_true(pool:wait_for(3))
      local before = pool:workers()
      pool:resize(0)
      await_size(pool, 0)
      assert.equal("gone", before[1].state)
      assert.is_false(before[1]:join("late"))
      local future = pool:submit(echo, 1)
      pool:resize(1)
      assert.same({ 1, 0 }, { future:get(), pool:stats().workers_lost })
    end)

    it("counts its tasks", function()
      local pool <close> = pool_of(0)
      pool:submit(echo):cancel()
      pool:resize(1)
      pool:map(echo, kit.range(10))
      pool:with { retries = 2 }:submit(error):wait()
      local stats = pool:stats()
      assert.is_true(stats.bytes_sent > 0 and stats.bytes_received > 0)
      for name, count in pairs { submitted = 12, done = 10, failed = 1, cancelled = 1, retried = 2,
        unfinished = 0, requeued = 0, reused = 0, workers_lost = 0, pattern = "load-balancing" } do
        assert.equal(count, stats[name], name)
      end
    end)

    it("cancels what is left when closed, and takes no more", function()
      local pool = pool_of(0)
      local view, future = pool:with {}, pool:submit(echo)
      assert.same({ 1, 0, "cancelled" }, { pool:close(), pool:close(), future:state() })
      for _, verb in ipairs { "submit", "map", "imap", "with", "share", "resize", "reload" } do
        kit.contains("the pool is closed", kit.raised(pool[verb], pool, echo, {}))
      end
      kit.contains("the pool is closed", kit.raised(view.submit, view, echo))
      assert.same({ {}, false, 1 }, { pool:workers(), pool:wait_for(1), pool:stats().cancelled })
    end)
  end)
end

describe("a pool of processes", function()
  it("has a worker for each usable CPU by default", function()
    local pool <close> = mw.pool()
    assert.is_true(#pool:workers() >= 1 and #pool:workers() <= #uv.cpu_info())
  end)

  it("lets a worker that must go finish its task", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 1 }
    local future = flags:occupy(pool, "go")
    pool:reload()
    pool:resize(0)
    flags:raise("go")
    assert.same({ "go", 0 }, { future:get(), pool:stats().requeued })
    await_size(pool, 0)
  end)

  it("grows from min to max with the work, and no further", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = { min = 1, max = 3 } }
    pool:wait_for(1)
    assert.equal(1, #pool:workers())
    for i = 1, 3 do flags:occupy(pool, "task " .. i) end
    assert.is_false(pool:submit(echo):wait(0.02))
    assert.equal(3, #pool:workers())
    pool:close()
  end)

  it("starts no worker until there is work if min is 0", function()
    local pool <close> = mw.pool { workers = { max = 1 } }
    assert.same({}, pool:workers())
    assert.equal(1, pool:submit(echo, 1):get())
  end)

  it("stops its workers when it is collected", function()
    local pid = mw.pool { workers = 1 }:submit(mw.current):get().pid
    await("the worker's end", function() return collectgarbage() and not uv.kill(pid, 0) end)
  end)

  it("starts its workers by `command`, as words or as a line", function()
    local serve = "STARTED_BY = 'command' require('mw').serve()"
    local line = ("exec %q -e %q"):format(program.LUA, serve)
    for _, command in ipairs { { program.LUA, "-e", serve }, line } do
      local pool <close> = mw.pool { workers = 1, command = command }
      assert.equal("command", pool:submit(load "return STARTED_BY"):get())
    end
  end)

  it("takes lost_after and on_suspend", function()
    for _, policy in ipairs { "reassign", "wait" } do
      local pool <close> = mw.pool { workers = 1, lost_after = math.huge, on_suspend = policy }
      assert.equal(1, pool:submit(echo, 1):get())
    end
  end)
end)

describe("the default pool", function()
  it("serves submit, map, imap, with and share", function()
    assert.equal("3\t1\t2\ta\t5\n", (kit.script [[
      local shared = mw.share(5)
      local _, first = mw.imap(math.abs, { -2 })()
      print(mw.submit(math.abs, -3):get(), mw.map(math.abs, { -1 })[1], first,
        select(2, mw.with { keep_going = true }:map(error, { "a" }))[1].value,
        mw.submit(function() return shared:get() end):get())
    ]]))
  end)
end)

describe("mw.sleep", function()
  it("lasts at least as long as asked, by mw.clock", function()
    local start = mw.clock()
    mw.sleep(0.02)
    mw.sleep(-1)
    assert.is_true(mw.clock() - start >= 0.02)
  end)
end)

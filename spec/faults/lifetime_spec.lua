local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("no process, thread, descriptor or folder outlives a pool", function()
  for _, case in ipairs {
    { "that is closed", "local pool = ... pool:close()" },
    { "that goes out of scope", "local pool <close> = ..." },
    { "that an error unwinds", "pcall(function(p) local _ <close> = p error() end, ...)" },
  } do
    local how, ending = table.unpack(case)
    it(how .. " with idle, busy and starting workers", function()
      scenario.run(function()
        mw.pool { workers = 1 }:close() -- a sanitizer starts a thread of its own with the first
        local before = probe.holdings()
        local pool = mw.pool { workers = 2 }
        pool:fd()
        pool:wait_for(2)
        local busy = pool:submit(probe.sleep_in_shell)
        local job = probe.await_mark("job")
        pool:resize(3)
        load(ending)(pool)
        probe.expect_no_more_than(before)
        assert.equal("cancelled", busy:state())
        probe.await_end(job)
      end)
    end)
  end

  it("that is collected", function()
    scenario.run(function()
      mw.pool { workers = 1 }:close()
      local before = probe.holdings()
      assert.same({ 1, 2 }, mw.pool { workers = 2 }:map(math.abs, { -1, -2 }))
      await("its collection", function()
        collectgarbage()
        return #probe.holdings().children == 0
      end)
      probe.expect_no_more_than(before)
    end)
  end)

  for _, case in ipairs {
    { "", 0 }, { "os.exit(3)", 3 }, { "os.exit(3, true)", 3 }, { "error('oops')", 1 },
    { "coroutine.wrap(os.exit)(3)", 3 },
    { "(...):submit(math.abs, 1):on_done(function() os.exit(3) end):wait()", 3 },
  } do
    local ending, status = table.unpack(case)
    it(("whose script ends with %q"):format(ending), function()
      local running <close> = scenario.start(function()
        local pool = mw.pool { workers = 2 }
        pool:wait_for(2)
        for _, worker in ipairs(pool:workers()) do probe.mark("worker", worker.pid) end
        pool:submit(probe.sleep_in_shell)
        probe.await_mark("job")
        load(ending)(pool)
      end)
      await("the master to end", function() return running.child.status end)
      for i = 1, 2 do assert.is_false(probe.is_alive(running:await_mark("worker", i))) end
      assert.equal(status, running:finish().status)
    end)
  end
end)

describe("a pool that is dropped", function()
  it("lives until its tasks have finished, and no longer", function()
    local run = scenario.run(function()
      do
        local pool = mw.pool { workers = 1 }
        for _ = 1, 3 do pool:submit(function() probe.mark("done", probe.await_mark("go")) end) end
      end
      for _ = 1, 5 do collectgarbage() end
      probe.mark("go")
      probe.await_mark("done", 3)
      await("its collection", function()
        collectgarbage()
        return #probe.holdings().children == 0
      end)
    end)
    assert.equal("", run.stderr)
  end)

  it("still serves a future that is kept", function()
    scenario.run(function()
      local future = mw.pool { workers = 1 }:submit(function() return probe.await_mark("go") end)
      for _ = 1, 5 do collectgarbage() end
      probe.mark("go", 42)
      assert.equal(42, future:get())
    end)
  end)
end)

describe("an idle worker whose pool closes", function()
  it("flushes the files that its tasks left open", function()
    scenario.run(function()
      local pool = mw.pool { workers = 1 }
      pool:submit(function()
        package.loaded.log = io.open(os.getenv("TMPDIR") .. "/mark-log", "w"):write("42\n")
      end):get()
      pool:close()
      assert.same({ 42 }, probe.marks("log"))
    end)
  end)
end)

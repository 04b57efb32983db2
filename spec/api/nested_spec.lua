local kit = require "spec.api.kit"
local mw = require "mw"

local function echo(...) return ... end

kit.on_each_transport("a task's own tasks", function(pool)
  it("complete however deeply they nest", function()
    local function fibonacci(n)
      if n < 2 then return n end
      return mw.submit(fibonacci, n - 1):get() + mw.map(fibonacci, { n - 2 })[1]
    end
    assert.same({ 55, 55, 55 }, pool:map(fibonacci, { 10, 10, 10 }))
  end)

  it("have dependencies, imap, options and shares", function()
    assert.same({ 5, 6, 2, "s" }, pool:submit(function()
      local sum, shared = 0, mw.share("s")
      for _, value in mw.imap(echo, { 1, 2, 3 }) do sum = sum + value end
      local failed = mw.with { retries = 1, groups = "any" }:submit(error)
      return { mw.submit(math.abs, mw.submit(echo, -5)):get(), sum, failed:error().attempts,
        mw.submit(function() return shared:get() end):get() }
    end):get())
  end)

  it("work on copies, and refuse what cannot travel", function()
    local length, problem = pool:submit(function()
      local list = { 1 }
      mw.submit(table.remove, list):get()
      return #list, select(2, pcall(mw.submit, echo, { log = io.stdout }))
    end):get()
    assert.equal(1, length)
    kit.contains("'log' in argument #1", problem)
  end)

  it("know a worker of the pool as theirs", function()
    local inner = pool:submit(function()
      return mw.submit(function() return mw.current().pid, mw.current().worker end):get()
    end)
    local pid, id = inner:get()
    local pids = {}
    for _, worker in ipairs(pool:workers()) do pids[worker.id] = worker.pid end
    assert.equal(pid, pids[id])
  end)

  it("have finished once they are looked at", function()
    assert.same({ "done", "x", 3 }, pool:submit(function()
      local seen = { mw.submit(echo):state(), mw.submit(error, "x"):error().value }
      mw.submit(echo, 3):on_done(function(future) seen[3] = future:get() end)
      return seen
    end):get())
  end)

  it("pass a failure up as the parent's value", function()
    local future = pool:submit(function() return mw.submit(error, { code = 7 }):get() end)
    local failure = kit.raised(future.get, future)
    assert.same({ "error", { code = 7 } }, { failure.value.kind, failure.value.value })
    kit.contains("code = 7", failure)
  end)

  it("end with a parent that times out", function()
    local future = pool:with { timeout = 0.05 }:submit(function()
      mw.submit(function() while true do os.time() end end):wait()
    end)
    assert.equal("timeout", kit.raised(future.get, future).kind)
  end)
end)

local await = require "spec.support.await"
local kit = require "spec.actor.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("an actor", function()
  it("lives where its groups say, and otherwise apart from other actors and from tasks", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 3 }
      pool:wait_for(3)
      local workers = pool:workers()
      workers[2]:join("red")
      local red = pool:with { groups = "red" }:actor(kit.counter)
      assert.equal(workers[2].pid, red:pid():get())
      local other = pool:actor(kit.counter)
      assert.equal(workers[1].pid, other:pid():get())
      assert.equal(workers[3].id, pool:submit(mw.current):get().worker)
      local homeless = pool:with { groups = "blue" }:actor(kit.counter)
      assert.equal("unschedulable", kit.failure(homeless:add(1)).cause.kind)
    end)
  end)

  it("fails its calls once it is lost", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      local a = pool:actor(kit.counter)
      local fatal, queued = a:call(os.exit, 3), a:add(1)
      local from_task = pool:submit(function() return kit.failure(a:add(1)) end):get()
      for _, failure in ipairs { kit.failure(fatal), kit.failure(queued), from_task } do
        assert.equal("crash", failure.kind)
        assert.matches("the actor was lost: its worker exited", failure.message)
      end
    end)
  end)

  it("is built again as often as `retries` allows, and no call runs twice", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      local a = pool:with { retries = 2 }:actor(kit.counter, pool:submit(math.abs, -10))
      assert.equal(11, a:add(1):get())
      local fatal = a:call(function() probe.mark("fatal") os.exit(3) end)
      assert.equal(12, a:add(2):get())
      assert.same({ "crash", 1 }, { kit.failure(fatal).kind, #probe.marks("fatal") })
      local pid = a:pid():get()
      probe.freeze(pid)
      local unstarted = a:add(3)
      pool:poll()
      probe.kill(pid)
      assert.equal(13, unstarted:get())
      probe.kill(a:pid():get())
      await("the loss", function() return pool:stats().workers_lost == 3 end)
      assert.matches("was lost", kit.failure(a:add(1)).message)
    end)
    assert.matches("built again", run.stderr)
  end)

  it("is lost to a timeout, a reload, a silence and the departure of its worker", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      local function expect_loss(actor, why)
        await("the loss", function() return kit.failure(actor:add(1)) end)
        assert.matches("the actor was lost: " .. why, kit.failure(actor:add(1)).message)
      end
      pool:submit(kit.counter):get() -- loads the class, which must not count toward the timeout
      local timed = pool:with { timeout = 0.5 }:actor(kit.counter)
      assert.equal("timeout", kit.failure(timed:call(mw.sleep, 999)).kind)
      expect_loss(timed, ".*timeout")
      local reloaded = pool:actor(kit.counter)
      reloaded:add(1):get()
      local last = reloaded:add(1)
      pool:reload()
      assert.equal(2, last:get())
      expect_loss(reloaded, "its worker was restarted")
      local retired = pool:actor(kit.counter)
      retired:add(1):get()
      pool:resize(0)
      expect_loss(retired, "its worker left")
      local impatient <close> = mw.pool { workers = 1, lost_after = 1 }
      local frozen = impatient:actor(kit.counter)
      local pid = frozen:pid():get()
      probe.freeze(pid)
      expect_loss(frozen, "its worker fell silent")
      probe.thaw(pid)
    end)
  end)

  it("outlasts a cancelled call, and a pool that shrinks", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 2 }
      pool:wait_for(2)
      pool:workers()[2]:join("newest")
      local a = pool:with { groups = "newest" }:actor(kit.counter)
      local running = a:call(function() probe.mark("running") probe.await_mark("go") end)
      local queued = a:add(pool:with { after = running }:submit(math.abs, 1))
      probe.await_mark("running")
      assert.same({ "running", "waiting" }, { running:state(), queued:state() })
      assert.is_true(queued:cancel() and running:cancel())
      probe.mark("go")
      pool:resize(1)
      await("one worker", function() return #pool:workers() == 1 end)
      assert.equal(5, a:add(5):get())
    end)
  end)

  it("is freed when its only proxy is collected, but not if that has travelled", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      local function mortal(name)
        return setmetatable(kit.counter(), {
          __index = kit.Counter, __gc = function() probe.mark(name) end,
        })
      end
      pool:actor(mortal, "alone"):add(1):get()
      local keeper = pool:actor(function(kept)
        return { get = function() return kept end }
      end, pool:actor(mortal, "kept"))
      await("its end", function()
        collectgarbage()
        pool:submit(collectgarbage):get()
        return probe.marks("alone")[1]
      end)
      assert.equal(1, keeper:get():get():add(1):get())
      assert.same({}, probe.marks("kept"))
    end)
  end)

  it("is never answered for by a checkpoint, nor is a task that holds it", function()
    scenario.run(function()
      for run = 1, 2 do
        local pool <close> = mw.pool { workers = 1, checkpoint = os.getenv("TMPDIR") .. "/c.mw" }
        local a <close> = pool:actor(kit.counter)
        a:call(probe.mark, "called"):get()
        assert.equal(1, pool:submit(function() return a:add(1):get() end):get())
        assert.equal(2, pool:submit(function(proxy) return proxy:add(1):get() end, a):get())
        assert.same({ 3, run }, { a:add(1):get(), #probe.marks("called") })
        assert.equal(0, pool:stats().reused)
      end
    end)
  end)

  it("answers while its worker is a member of a team, which may have tasks of its own", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 2 }
      local a = pool:actor(kit.counter)
      local host = a:pid():get()
      assert.same({ 5, 5 }, pool:team(2, function(comm)
        local own = mw.current().pid ~= host and a:add(mw.submit(math.abs, -5)):get() or 0
        return comm:allreduce(own, function(x, y) return x + y end)
      end):get())
    end)
  end)

  it("that waits in a circle is no silent wait #plain", function()
    local running <close> = scenario.start(function()
      local pool <close> = mw.pool { workers = 2 }
      local a, b = pool:actor(kit.counter), pool:actor(kit.counter)
      local stuck = a:call(function() b:call(function() a:add(1):get() end):get() end)
      probe.await_mark("told")
      assert.is_false(stuck:wait(0))
    end)
    await("a message", function() return running.child.stderr:find("wait for each other") end)
    running:mark("told")
    running:succeed()
  end)

  it("is sent the globals that the task which makes it has set", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 2 }
      assert.is_true(pool:wait_for(2))
      for i, worker in ipairs(pool:workers()) do worker:join(i) end
      local constructor = load("return require('spec.actor.kit').counter(START)")
      assert.equal(8, pool:with { groups = 1 }:submit(function()
        rawset(_G, "START", 7)
        return mw.with { groups = 2 }:actor(constructor):add(1):get()
      end):get())
    end)
  end)

  it("is made again after a resume by a task that returned it", function()
    scenario.run(function()
      for run = 1, 3 do
        local pool <close> = mw.pool { workers = 1, checkpoint = os.getenv("TMPDIR") .. "/c.mw" }
        local made = pool:map(function(x) return { x > 1 and mw.actor(kit.counter) } end, { 1, 2 })
        assert.equal(1, made[2][1]:add(1):get())
        assert.equal(run > 1 and 1 or 0, pool:stats().reused)
      end
    end)
  end)
end)

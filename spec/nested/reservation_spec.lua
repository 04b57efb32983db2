-- A team or a large task keeps idle workers for itself while it waits for a busy one. The task on
-- that one may need them.
local actors = require "spec.actor.kit"
local kit = require "spec.nested.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local remote = require "spec.remote.kit"
local rivals = require "spec.nested.rivals"
local scenario = require "spec.support.scenario"

describe("a worker that is kept for a later task", function()
  it("runs a child for its group, with the child's timeout", function()
    remote.run_each(rivals.KINDS, function()
      assert.equal(2, rivals.run(function()
        return mw.with { groups = { "far" }, timeout = 60 }:submit(rivals.worker):get()
      end))
    end)
  end)

  it("builds an actor for a task", function()
    remote.run_each(rivals.KINDS, function()
      assert.equal(2, rivals.run(function()
        return mw.with { groups = { "far" } }:actor(actors.counter):call(rivals.worker):get()
      end))
    end)
  end)

  it("runs what an actor's callers wait behind, though its host's memory is taken", function()
    remote.run_each(rivals.KINDS, function()
      assert.equal(3, rivals.run(function(actor) return actor:add(1):get() end,
        function(pool, actor)
          actor:add(pool:with { groups = { "far" }, memory = "2G" }:submit(rivals.worker))
        end))
    end)
  end)

  it("runs a child again that has killed another", function()
    remote.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local parent = pool:submit(function()
        return kit.elsewhere(nil, function()
          if mw.current().attempt > 1 then return "again" end
          probe.mark("begun")
          probe.await_mark("rival")
          os.exit(1)
        end):get()
      end)
      probe.await_mark("begun")
      local team = pool:with { priority = 1 }:team(2, os.clock)
      pool:poll()
      probe.mark("rival")
      assert.equal("again", remote.get(parent))
      assert.equal(2, #remote.get(team))
    end)
  end)
end)

describe("a worker that seems to be of no use", function()
  it("runs a child for its group while it waits in a collective", function()
    remote.run(function()
      local pool <close> = kit.pool { workers = 3, on_worker = function(worker)
        worker:join(worker.id == 1 and "near" or "far")
        if worker.id == 3 then worker:join("rare") end
      end }
      local actor = pool:with { groups = { "near" } }:actor(actors.counter)
      local function ask() return mw.with { groups = { "rare" } }:submit(rivals.worker):get() end
      assert.same({ 3, 3 }, remote.get(pool:with { groups = { "far" } }:team(2, function(comm)
        return comm:broadcast(comm.rank == 1 and actor:call(ask):get())
      end)))
    end)
  end)

  it("runs a child on its parent's cores, though another host is busy", function()
    remote.run(function()
      local key = remote.key()
      local pool <close> = mw.pool {
        workers = 1, listen = "tcp://127.0.0.1:0", key_file = key,
        on_worker = function(worker) worker:join(worker.id) end,
      }
      pool:with { groups = { 1 } }:submit(probe.await_mark, "over")
      pool:wait_for(1)
      local host <close> =
        remote.start_mw { "worker", pool.address, "--slots", 2, "--key-file", key }
      assert(pool:wait_for(3))
      assert.equal(3, remote.get(pool:with { groups = { 2 }, cores = 2 }:submit(function()
        return mw.with { groups = { 3 } }:submit(rivals.worker):get()
      end)))
      probe.mark("over")
      host:kill("sigterm")
      host:finish()
    end)
  end)
end)

describe("an actor that no worker can build", function()
  it("fails a team of which one member calls it", function()
    remote.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local actor = pool:with { groups = { "absent" } }:actor(actors.counter)
      local team = pool:team(2, function(comm)
        return comm:broadcast(comm.rank == 1 and actors.failure(actor:add(1)).cause.kind)
      end)
      assert.same({ "unschedulable", "unschedulable" }, team:get(60))
    end)
  end)

  it("is spared by a wait for another actor", function()
    local running <close> = scenario.start(function()
      local pool <close> = kit.pool { workers = 1 }
      local other = pool:actor(actors.counter)
      other:pid():get()
      local actor = pool:with { groups = { "late" } }:actor(actors.counter)
      local caller = pool:submit(function() return actor:add(7):get() end)
      probe.await_mark("told")
      other:pid():get()
      pool:workers()[1]:join("late")
      assert.equal(7, caller:get())
    end)
    remote.await_message(running.child, "waiting for actors")
    running:mark("told")
    running:succeed()
  end)

  it("fails the tasks that call it", function()
    remote.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local actor = pool:with { groups = { "absent" } }:actor(actors.counter)
      local failure = pool:submit(function() return actors.failure(actor:add(1)) end):get(60)
      assert.same({ "dependency", "unschedulable" }, { failure.kind, failure.cause.kind })
      assert.matches("absent", failure.cause.message)
    end)
  end)
end)

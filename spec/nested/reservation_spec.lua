-- A team or a large task keeps idle workers for itself while it waits for a busy one. The task on
-- that one may need them.
local actors = require "spec.actor.kit"
local kit = require "spec.nested.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local remote = require "spec.remote.kit"
local rivals = require "spec.nested.rivals"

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

describe("an actor that no worker can build", function()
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

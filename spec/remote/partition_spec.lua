local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"
local probe = require "spec.support.probe"

local it = lan.where_possible(it, pending)

local ADDRESS = "tcp://10.77.0.1:7000"

-- The first worker to come holds item 1 until it is told.
local SCRIPT = [[
  local pool <close> = mw.pool { listen = "tcp://*:7000" }
  local function task(n)
    probe.mark("began")
    if n == 1 then probe.await_mark("go") end
    probe.mark("item", n)
    probe.mark("ended")
    return n * n
  end
  local sum = 0
  for n, square in pool:with { ordered = false }:imap(task, probe.range(50)) do
    probe.mark("result", n)
    sum = sum + square
  end
  probe.mark("summed")
  local host = pool:with { groups = "far" }:submit(mw.current):get().host
  print(sum, host, pool:stats().done, pool:stats().workers_lost)]]

describe("a partition that heals", function()
  it("within lost_after loses nothing and repeats nothing", function()
    lan.run(function()
      local head, far = lan.host("head"), lan.host("far")
      local master = head:master(SCRIPT, { "--lost-after", 12 })
      local station = far:mw { "worker", ADDRESS, "--slots", 1, "--group", "far" }
      far:await_mark("began")
      far:unplug()
      far:mark("go")
      kit.await_message(station, "the master does not answer")
      assert.same({ { 1 }, {} }, { far:marks("item"), head:marks("result") })
      far:plug()
      assert.equal("42925\tfar\t51\t0\n", kit.expect(0, master).stdout)
      assert.same({ probe.range(50), probe.range(50) }, { far:marks("item"), head:marks("result") })
      assert.not_matches("silent", master.stderr)
      assert.matches("the master is back\n$", kit.expect(0, station).stderr)
    end)
  end)

  it("after lost_after counts each result once, and the worker serves again", function()
    lan.run_each({ "done elsewhere", "still open" }, function()
      local head, far, near = lan.host("head"), lan.host("far"), lan.host("near")
      local master = head:master(SCRIPT, { "--lost-after", 1 })
      local stations = { far:mw { "worker", ADDRESS, "--slots", 1, "--group", "far" } }
      far:await_mark("began")
      far:unplug()
      far:mark("go")
      kit.await_message(master, "on far%) has been silent for 1 s; its tasks are reassigned")
      if kit.variant == "done elsewhere" then
        near:mark("go")
        stations[2] = near:mw { "worker", ADDRESS, "--slots", 1 }
        head:await_mark("summed")
        assert.same(probe.range(50), near:marks("item"))
      end
      far:plug()
      assert.equal("42925\tfar\t51\t1\n", kit.expect(0, master).stdout)
      assert.same(probe.range(50), head:marks("result"))
      assert.same(stations[2] and { 1 } or probe.range(50), far:marks("item"))
      assert.matches("on far%) is back", master.stderr)
      for _, station in ipairs(stations) do kit.expect(0, station) end
    end)
  end)
end)

describe("a partition that outlasts --linger", function()
  it("makes the worker end its task and leave, while the run goes on", function()
    lan.run(function()
      local head, far, near = lan.host("head"), lan.host("far"), lan.host("near")
      local master = head:master(SCRIPT, { "--lost-after", 1 })
      local station = far:mw { "worker", ADDRESS, "--slots", 1, "--linger", 1 }
      local pid = far:await_mark("began")
      far:unplug()
      assert.matches("the master has not come back; leaving\n$", kit.expect(0, station).stderr)
      probe.await_end(pid)
      near:mark("go")
      kit.expect(0, near:mw { "worker", ADDRESS, "--slots", 1, "--group", "far" })
      assert.equal("42925\tnear\t51\t1\n", kit.expect(0, master).stdout)
    end)
  end)
end)

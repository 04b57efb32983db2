local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("a remote worker's set-up", function()
  it("is benchmark, then on_worker, then init, once for each slot", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open {
        benchmark = function() return mw.current().pid end,
        on_worker = function(worker) return { id = worker.id, score = worker.benchmark } end,
        init = function(data)
          probe.mark("init")
          return { data.id, data.score }
        end,
      }
      site:add { "--slots", 2 }
      assert.same({ true, true }, site.pool:map(function()
        probe.mark("began")
        probe.await_mark("began", 2)
        local own = mw.current()
        return own.data[1] == own.worker and own.data[2] == own.pid
      end, { 1, 2 }))
      assert.same(kit.sorted_marks("began"), kit.sorted_marks("init"))
    end, "^$")
  end)

  it("gives the same random numbers as a local worker's, with a seed", function()
    kit.run(function()
      local function draw() return math.random(1 << 40) end
      local site <close> = cluster.open { seed = 7 }
      local pool <close> = mw.pool { workers = 1, seed = 7 }
      site:add { "--slots", 2 }
      assert.same(pool:map(draw, probe.range(50)), site.pool:map(draw, probe.range(50)))
    end)
  end)
end)

describe("an init that raises", function()
  it("on one machine sends that station away with the error, and the others serve", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open {
        init = function() if os.getenv("LACKS_DATA") then error("no data here") end end,
      }
      local future = site.pool:submit(math.abs, -7)
      local broken = site:add({}, { env = { LACKS_DATA = "1" } })
      assert.matches("sent away by the master: .*no data here", kit.expect(1, broken).stderr)
      site:add()
      assert.equal(7, future:get())
    end, "workers cannot start on [^\n]*'init' failed: [^\n]*no data here")
  end)

  it("everywhere fails the tasks with its error, as does a command that cannot run", function()
    kit.run_each({ "no data here", "cannot run '/nowhere/lua'" }, function()
      local site <close> = cluster.open { init = function() error("no data here") end }
      local future = site.pool:submit(math.abs, -7)
      local station = site:add(kit.variant:find("lua") and { "--command", "/nowhere/lua" })
      assert.matches(kit.variant, kit.expect(1, station).stderr)
      future:wait()
      assert.equal("unschedulable", future:error().kind)
      assert.matches(kit.variant, future:error().message)
    end)
  end)
end)

describe("--group", function()
  it("draws a group's tasks to that station, and a number names an integer", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      local function place() return os.getenv("PLACE") end
      local early = site.pool:with { groups = "gpu" }:submit(place)
      site:add({ "--group", 7, "--group", ("long"):rep(50) }, { env = { PLACE = "plain" } })
      site:await_workers(1)
      site:add({ "--group", "gpu", "--group", "007" }, { env = { PLACE = "fancy" } })
      assert.equal("fancy", early:get())
      for group, expected in pairs { [7] = "plain", [("long"):rep(50)] = "plain", gpu = "fancy" } do
        local places = site.pool:with { groups = group }:map(place, probe.range(20))
        assert.equal(expected:rep(20), table.concat(places))
      end
      assert.same({ gpu = true, ["007"] = true }, site.pool:workers()[2].groups)
    end, 'tasks wait for group "gpu"')
  end)

  it("holds for the worker that replaces a crashed one, beside groups with values", function()
    kit.run(function()
      local site <close> = cluster.open {
        on_worker = function(worker) worker:join("block", worker.groups.gpu and { 1, 2 }) end,
      }
      site:add { "--group", "gpu" }
      local view = site.pool:with { groups = "gpu" }
      assert.same({ gpu = true, block = { 1, 2 } }, view:submit(function()
        if mw.current().attempt == 1 then os.exit(3) end
        return { gpu = mw.current().groups.gpu, block = mw.current().groups.block }
      end):get())
    end)
  end)
end)

describe("a bound", function()
  it("passes between running tasks on two stations, and to the master with its witness", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      local best = site.pool:bound { min = 100 }
      site:add()
      site:add()
      local function answer(heard, offer)
        probe.mark("began")
        while best:get() > heard do mw.sleep(0.002) end
        return best:offer(offer, { after = heard })
      end
      local last, first = site.pool:submit(answer, 50, 10), site.pool:submit(answer, 90, 50)
      probe.await_mark("began", 2)
      best:offer(90)
      assert.same({ true, true }, { first:get(), last:get() })
      assert.same({ 10, { after = 50 } }, { best:best() })
    end)
  end)
end)

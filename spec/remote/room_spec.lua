local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("a host runs no more at once than fit", function()
  for _, option in ipairs { "cores", "memory" } do
    it(("its %s, be it local or remote"):format(option), function()
      kit.run_each({ "local", "IPv4", "files" }, function()
        local site <close> = cluster.open { workers = kit.variant == "local" and 4 or 0 }
        if kit.variant ~= "local" then site:add { "--slots", 4, "--cores", 9, "--memory", "1G" } end
        local view = site.pool:with { [option] = site:await_workers(4)[1][option] // 2 }
        local futures = {}
        for n = 1, 5 do
          futures[n] = view:submit(function()
            probe.mark("began", n)
            probe.await_mark("end " .. n)
          end)
        end
        for n = 1, 4 do
          probe.await_mark("began", n + 1)
          assert.equal(2, site.pool:stats().running)
          assert.same(probe.range(n + 1), kit.sorted_marks("began"))
          probe.mark("end " .. n)
        end
        probe.mark("end 5")
        futures[5]:get()
      end)
    end)
  end
end)

describe("a task that says nothing", function()
  it("takes one of its host's cores", function()
    kit.run(function()
      local site <close> = cluster.open()
      site:add { "--slots", 3, "--cores", 1 }
      site:await_workers(3)
      local futures = {}
      for n = 1, 3 do futures[n] = site.pool:submit(probe.await_mark, "go") end
      assert.equal(1, site.pool:stats().running)
      probe.mark("go")
      for _, future in ipairs(futures) do future:get() end
    end)
  end)
end)

describe("a task that needs a whole host", function()
  it("runs alone there, and is not overtaken by small ones", function()
    kit.run(function()
      local site <close> = cluster.open()
      site:add { "--slots", 2 }
      site:await_workers(2)
      local function task(n)
        probe.mark("order", n)
        probe.await_mark("end " .. n)
        probe.mark("order", n)
      end
      site.pool:submit(task, 1)
      site.pool:with { cores = 2 }:submit(task, 2)
      local last = site.pool:submit(task, 3)
      for n = 1, 3 do
        probe.await_mark("order", 2 * n - 1)
        assert.equal(1, site.pool:stats().running)
        probe.mark("end " .. n)
      end
      last:get()
      assert.same({ 1, 1, 2, 2, 3, 3 }, probe.marks("order"))
    end)
  end)
end)

describe("a task that fits no host", function()
  it("waits for a larger one, with a warning, if the pool listens", function()
    local run = kit.run(function()
      local site <close> = cluster.open()
      site:add { "--cores", 8, "--memory", "1G" }
      site:add { "--cores", 2, "--memory", "8G" }
      site:await_workers(2)
      local future = site.pool:with { cores = 4, memory = "2G" }:submit(os.getenv, "PLACE")
      assert.equal(7, site.pool:submit(math.abs, -7):get())
      assert.is_false(future:wait(0.05))
      site:add({ "--cores", 4, "--memory", "2G" }, { env = { PLACE = "large" } })
      assert.equal("large", future:get())
    end)
    assert.matches("^mw: tasks wait for a host with more cores or memory[^\n]*\n$", run.stderr)
  end)

  it("fails as unschedulable, with what it needs, if no other can come", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 1 }
      for needs, options in pairs {
        ["100000 cores"] = { cores = 100000 },
        ["1099511627776000 bytes of memory"] = { memory = "1000T" },
        ["100000 cores and 1024 bytes of memory"] = { cores = 100000, memory = 1024 },
      } do
        local future = pool:with(options):submit(print)
        future:wait()
        assert.equal("unschedulable", future:error().kind)
        assert.matches("no worker's host has " .. needs .. "$", future:error().message)
      end
      assert.equal(7, pool:with { cores = 1, memory = "1K" }:submit(math.abs, -7):get())
    end)
  end)
end)

describe("pool:workers()", function()
  it("shows what a remote worker's host offers, and what is measured of it", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      site:add { "--cores", 3, "--memory", "512M", "--job", "17.4" }
      local worker = site:await_workers(1)[1]
      local own = site.pool:submit(mw.current):get()
      await("the link to be measured", function() return worker.bandwidth end)
      local facts = {}
      for name, value in pairs(worker) do facts[name] = value end
      for name, expected in pairs {
        id = own.worker, pid = own.pid, host = own.host, state = "idle", remote = true,
        job = "17.4", cores = 3, memory = 512 << 20, benchmark = facts.flops,
      } do assert.equal(expected, facts[name], name) end
      for _, name in ipairs { "free_memory", "flops", "round_trip", "bandwidth" } do
        assert(facts[name] > 0 and facts[name] < math.huge, name)
      end
      assert.is_true(facts.load >= 0)
    end)
  end)

  it("shows a local worker's host, and no link", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:wait_for(1)
      local worker = pool:workers()[1]
      assert.same({ false }, { worker.remote, worker.job, worker.round_trip, worker.bandwidth })
      assert.is_true(worker.cores >= 1 and worker.flops > 0 and worker.load >= 0)
      assert.is_true(worker.free_memory > 0 and worker.free_memory <= worker.memory)
    end)
  end)
end)

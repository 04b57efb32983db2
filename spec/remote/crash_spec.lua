local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"

describe("a task that crashes its remote worker", function()
  it("is blamed alone within a batch, with the status", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      site:add { "--slots", 2 }
      local function task(n)
        if n == 300 then os.exit(7) end
        if n == 700 then require("hazard").segfault() end
        return n
      end
      local view = site.pool:with { max_crashes = 1, keep_going = true }
      local results, failures = view:map(task, probe.range(1000))
      for n = 1, 1000 do assert.equal(n ~= 300 and n ~= 700 and n or nil, results[n]) end
      assert.same({ "crash", "crash" }, { failures[300].kind, failures[700].kind })
      assert.matches("status 7", failures[300].message)
      assert.matches("signal 11", failures[700].message)
      assert.same({ 2, 2 }, { site.pool:stats().failed, site.pool:stats().workers_lost })
      site:await_workers(2)
    end, "worker %d+ %(pid %d+ on [^\n]*status 7")
  end)
end)

describe("a remote task's error", function()
  it("arrives with its value, traceback and host, after its retries", function()
    kit.run(function()
      local site <close> = cluster.open()
      site:add()
      local future = site.pool:with { retries = 2 }:submit(function() error { code = 7 } end)
      future:wait()
      local failure = future:error()
      assert.same({ "error", { code = 7 }, 3 }, { failure.kind, failure.value, failure.attempts })
      assert.equal(site.pool:workers()[1].host, failure.host)
      assert.matches("crash_spec%.lua:%d+", failure.traceback)
    end)
  end)
end)

describe("a remote task that will not end", function()
  it("is stopped by its timeout, with all its processes", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      site:add { "--slots", 3 }
      site:await_workers(3)
      local view = site.pool:with { timeout = 0.3 }
      for _, future in ipairs {
        view:submit(function() while true do end end),
        view:submit(function() require("hazard").block(999) end),
        view:submit(probe.sleep_in_shell),
      } do
        future:wait()
        assert.equal("timeout", future:error().kind)
      end
      for _, job in ipairs(probe.marks("job")) do probe.await_end(job) end
      assert.same({ 1, 2, 3 }, site.pool:map(math.abs, { -1, -2, -3 }))
      assert.equal(0, site.pool:stats().workers_lost)
    end, "^$")
  end)

  it("is stopped by a cancel, and its worker serves on", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open()
      site:add()
      local future = site.pool:submit(probe.sleep_in_shell)
      local job = probe.await_mark("job")
      future:cancel()
      probe.await_end(job)
      assert.equal("cancelled", future:state())
      assert.equal(1, site.pool:submit(function() return mw.current().worker end):get())
    end, "^$")
  end)
end)

describe("a station that is killed", function()
  it("takes its workers and their children with it, and their tasks run elsewhere", function()
    cluster.on_each_link(function()
      local site <close> = cluster.open { lost_after = 1 }
      local station = site:add { "--linger", 0 }
      local future = site.pool:with { max_crashes = 1 }:submit(function()
        if #probe.marks("job") == 0 then probe.sleep_in_shell() end
        return "again"
      end)
      local job, worker = probe.await_mark("job"), site.pool:workers()[1]
      station:kill("sigkill")
      station:finish()
      probe.await_end(worker.pid)
      probe.await_end(job)
      site:add()
      assert.equal("again", future:get())
      await("it to be forgotten", function() return worker.state == "gone" end)
      assert.same({ 1, 1 }, { site.pool:stats().workers_lost, #site.pool:workers() })
    end, "its tasks are reassigned")
  end)
end)

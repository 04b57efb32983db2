local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a task that names a group with no worker", function()
  it("draws a warning that lists the known groups, and runs on a later worker", function()
    local running <close> = scenario.start(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:wait_for(1)
      pool:workers()[1]:join("cpu")
      pool:workers()[1]:join(7)
      local future = pool:with { groups = "gpu" }:submit(function() return mw.current().worker end)
      probe.await_mark("warned")
      assert.equal("waiting", future:state())
      pool:resize(2)
      pool:workers()[2]:join("gpu")
      assert.equal(2, future:get())
    end)
    await("the warning", function() return running.child.stderr:find("\n") end)
    running:mark("warned")
    assert.matches("^mw: tasks wait for group .gpu.,[^\n]*known groups: .cpu., 7%)\n$",
      running:succeed().stderr)
  end)

  it("waits for a worker that on_worker has yet to see", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 2, on_worker = function(w) w:join(w.id) end }
      local future = pool:with { groups = 2 }:submit(function() return mw.current().worker end)
      assert.equal(2, future:get())
    end)
  end)

  it("fails as unschedulable if none can come, and so does what depends on it", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1, on_worker = function(w) w:join("cpu") end }
      local view = pool:with { groups = "gpu" }
      local future = view:submit(math.abs, 1)
      local dependent = pool:submit(math.abs, future)
      dependent:wait()
      assert.equal("unschedulable", future:error().kind)
      assert.equal("dependency", dependent:error().kind)
      assert.matches("gpu.*known groups: .cpu", future:error().message)
      assert.equal("unschedulable", select(2, pcall(view.map, view, math.abs, { 1, 2 })).kind)
      assert.equal(2, pool:submit(math.abs, -2):get())
    end)
  end)

  it("fails as unschedulable when the group's only worker dies under it", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      pool:workers()[1]:join("gpu")
      local future = pool:with { groups = "gpu" }:submit(os.exit, 1)
      future:wait()
      assert.equal("unschedulable", future:error().kind)
    end)
  end)
end)

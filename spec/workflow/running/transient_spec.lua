local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local site = require "spec.exec.site"

local on_hosts = hosts.where_possible(it, pending)

describe("a transient file", function()
  it("is made again by a rerun only if a task needs it", function()
    site.everywhere(function()
      local flow = flows.of {
        { "a", "head -c 1 in > a", inputs = "in", outputs = "a" },
        { "b", "mkdir b; cat a a > b/f; date +%N > stamp", inputs = "a",
          outputs = { "b", "stamp" } },
        { "c", "cat b/f", inputs = "b", stdout = "c" },
        { "d", "cat", stdin = "a", stdout = "d" },
        { "unread", stdout = "unread" },
      }
      flow:transient { "a", "b", "unread" }
      disk.write("in", "12")
      assert.same({ "a b c d unread", "" }, { flows.ran(flow), flows.ran(flow) })
      local files = disk.tree()
      assert.same({ ["in"] = "12", c = "11", d = "1", stamp = files.stamp }, files)
      os.remove("c")
      assert.same({ "a b c", "" }, { flows.ran(flow), flows.ran(flow) })
      assert.same(files, disk.tree())
      disk.write("in", "13")
      assert.equal("a", flows.ran(flow))
      disk.write("in", "2")
      assert.equal("a b c d", flows.ran(flow))
      assert.same({ "22", "2", false }, { disk.read("c"), disk.read("d"), disk.exists("a") })
    end)
  end)

  it("comes to the master for a monitor, until its readers are done", function()
    site.everywhere(function()
      local flow, seen = flows.of {
        { "a", "echo text", stdout = "a" }, { "b", "cat", stdin = "a", stdout = "b" },
      }, nil
      flow:transient "a"
      flow:monitor("a", function() seen = disk.read("a") end)
      assert.same({ "a b", "" }, { flows.ran(flow), flows.ran(flow) })
      assert.same({ "text\n", { b = "text\n" } }, { seen, disk.tree() })
    end)
  end)

  it("may be read with its folder, or in part, and its readers are then reused too", function()
    site.everywhere(function()
      local flow = flows.of {
        { "a", "cat in", inputs = "in", stdout = "d/a" },
        { "all", "cat d/*", inputs = "d", stdout = "all" },
        { "e", "mkdir e; cp in e/f", inputs = "in", outputs = "e" },
        { "part", "cat e/f", inputs = "e/f", stdout = "part" },
      }
      flow:transient { "d/a", "e" }
      disk.write("in", "1")
      disk.write("d/b", "b")
      assert.equal("a all e part", flows.ran(flow))
      assert.same({ ["in"] = "1", d = "directory", ["d/b"] = "b", all = "1b", part = "1" },
        disk.tree())
      assert.equal("", flows.ran(flow))
      disk.write("d/b", "c")
      assert.same({ "a all", "1c" }, { flows.ran(flow), disk.read("all") })
      disk.write("in", "2")
      flows.ran(flow)
      assert.same({ "2c", "2", "" }, { disk.read("all"), disk.read("part"), flows.ran(flow) })
    end)
  end)

  it("fails its reader if it cannot be made again", function()
    kit.run(function()
      local flow = flows.of {
        { "a", "first try", stdout = "a" }, { "b", stdin = "a", stdout = "b" },
      }
      flow:transient "a"
      flows.ran(flow)
      os.remove("b")
      local failure = flows.run(flow).tasks.b.failure
      assert.equal("dependency", failure.kind)
      assert.matches("its input 'a' could not be made again: .*status 1", failure.message)
    end)
  end)

  on_hosts("goes between hosts but not to the master, and is removed after its readers", function()
    kit.run(function()
      local grid <close> = flows.grid()
      local alpha = grid:add("alpha")
      grid:add("beta")
      local master = grid:start_flow({
        { "make", "seq 400000", stdout = "t", groups = "alpha" },
        { "near", "wc -l", stdin = "t", stdout = "near", groups = "alpha" },
        { "far", "mark far; await go; wc -c < t", inputs = "t", stdout = "far", groups = "beta",
          after = "near" },
        { "hold", "await end", after = "far" },
      }, { "t" })
      disk.await_mark("far")
      assert.equal(2688895, select(2, next(alpha:files("kept"))))
      for name, size in pairs(disk.sizes(kit.path(""), "")) do
        assert(size < 1000000 or name:find("^alpha/") or name:find("^beta/"), name)
      end
      disk.mark("go")
      await("it to be removed", function() return not next(alpha:files("kept")) end)
      disk.mark("end")
      kit.expect(0, master)
      assert.same({ near = "400000\n", far = "2688895\n" }, disk.tree())
      for _, host in ipairs(grid.hosts) do host:expect_clean_end() end
    end)
  end)

  on_hosts("is made again, from its own inputs on, when its host is lost or leaves", function()
    kit.run_each({ "killed", "evicted" }, function()
      local grid <close> = flows.grid()
      local alpha = grid:add("alpha")
      local master = grid:start_flow({
        { "a", "echo text", stdout = "a" }, { "b", "cat a a", inputs = "a", stdout = "b" },
        { "gate", "mark gate; await go", after = "b" },
        { "c", "cat b", inputs = "b", after = "gate", stdout = "c" },
        { "d", "cat b", inputs = "b", after = "gate", stdout = "d" },
      }, { "a", "b" }, { lost_after = 1 })
      disk.await_mark("gate")
      if kit.variant == "killed" then alpha:kill() else alpha.station:kill("sigterm") end
      alpha.station:finish()
      disk.mark("go")
      grid:add("beta", { slots = 2 })
      kit.expect(0, master)
      assert.equal("a a b b c d gate gate", disk.take_sorted_notes())
      assert.same({ c = "text\ntext\n", d = "text\ntext\n" }, disk.tree())
    end)
  end)
end)

local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"
local site = require "spec.exec.site"
local uv = require "spec.support.uv"

describe("a rerun", function()
  it("follows the contents of files, and ends where they are as before", function()
    site.everywhere(function()
      local flow = flows.of {
        { "a", "head -c 1 in > a", inputs = "in", outputs = "a" },
        { "b", "mkdir b; cat a d/* > b/f; echo said", inputs = { "a", "d" }, outputs = "b" },
        { "c", "cat", stdin = "b/f", stdout = "c" },
      }
      disk.write("in", "12")
      disk.write("d/1", "x")
      assert.equal("a b c", (flows.order(flow)))
      disk.write("in", "12")
      local order, outcome = flows.order(flow)
      assert.same({ "", 3, true, "said\n" },
        { order, outcome.stats.reused, outcome.tasks.b.reused, outcome.tasks.b.result.stdout })
      for _, case in ipairs {
        { "in", "13", "a" }, { "in", "23", "a b c" }, { "d/2", "y", "b c" }, { "a", "spoilt", "a" },
        { "b/extra", "", "b" }, { "c", false, "c" }, { "b/f", false, "b" },
      } do
        if case[2] then disk.write(case[1], case[2]) else os.remove(case[1]) end
        assert.equal(case[3], (flows.order(flow)), case[1])
      end
      assert.same({ "2xy", "" }, { disk.read("c"), (flows.order(flow)) })
      assert.equal("a b c", (flows.order(flow, { resume = "fresh" })))
    end)
  end)

  it("does a task whose command, names or version have changed, and those after it", function()
    kit.run(function()
      local a = { "a", "echo > a", outputs = "a" }
      local function run(options)
        return (flows.order(flows.of {
          a, { "b", stdout = "b", after = "a" }, { "c", stdout = "c", inputs = "a", cost = 0.5 },
        }, options))
      end
      assert.same({ "a b c", "" }, { run(), run() })
      disk.write("in", "")
      for _, change in ipairs {
        { 2, "echo >a" }, { "version", 2 }, { "env", { A = 1 } }, { "input", "text" },
        { "inputs", "in" }, { "inputs", { other = "in" } }, { "stderr", "log" },
      } do
        a[change[1]] = change[2]
        assert.same({ "a b", "" }, { run(), run() }, change[1])
      end
      a.priority, a.retries, a.timeout, a.nice = 3, 1, 100, 1
      assert.equal("", run())
      assert.equal("b c", run { version = "new" })
    end)
  end)

  it("does a task with no output, unless a checkpoint is named", function()
    kit.run(function()
      local flow, options = flows.of { { "a" } }, { checkpoint = "../own.mw", folder = "../own" }
      assert.same({ "a", "a" }, { flows.order(flow), (flows.order(flow)) })
      assert.same({ "a", "" }, { flows.order(flow, options), (flows.order(flow, options)) })
      assert.is_true(disk.exists("../own/tasks.tsv") and not disk.exists("../own/checkpoint"))
      assert.is_true(disk.exists(".mw/script.lua/checkpoint"))
      flows.order(flow, { name = "mine" })
      assert.is_true(disk.exists(".mw/mine/checkpoint"))
    end)
  end)

  it("goes by the contents of a file, whatever its size and its time of modification", function()
    kit.run(function()
      local flow = flows.of {
        { "large", inputs = "large", stdout = "1" }, { "small", inputs = "small", stdout = "2" },
      }
      local function write(byte, time)
        for name, size in pairs { large = 1 << 20, small = (1 << 20) - 1 } do
          assert(uv.fs_utime(disk.write(name, byte:rep(size)), time, time))
        end
        return (flows.order(flow))
      end
      assert.same({ "large small", "large small", "" },
        { write("a", 1000), write("b", 1000), write("b", 2000) })
    end)
  end)

  it("does what a killed master had not finished", function()
    kit.run(function()
      disk.enter()
      disk.write("flow.adl", [[
        task a sh -c "note a; echo 1" > a
        task b sh -c "note b; cat a; mark b; await go; echo 2" > b -i a]])
      local master = kit.start_mw { "run", "--workers", 1, "flow.adl" }
      disk.await_mark("b")
      await("a's record", function()
        return kit.mw({ "inspect", ".mw/flow.adl/checkpoint" }).stdout:find("results +1 stored")
      end)
      master:kill("sigkill")
      master:finish()
      assert.is_false(disk.exists("b"))
      disk.mark("go")
      kit.expect(0, kit.mw { "run", "--workers", 1, "flow.adl" })
      assert.same({ "a b b", "1\n2\n" }, { disk.take_sorted_notes(), disk.read("b") })
    end)
  end)
end)

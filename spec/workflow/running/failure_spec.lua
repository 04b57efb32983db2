local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local site = require "spec.exec.site"

describe("a task that keeps failing", function()
  it("abandons the run, and ends the tasks that are running", function()
    site.in_processes(function()
      local outcome = flows.run(flows.of {
        { "bad", "await slow; exit 3", retries = 1 }, { "child", after = "bad" },
        { "slow", "mark slow; sleep 999", stdout = "slow", cost = 5 }, { "next", after = "slow" },
      }, { workers = 3 })
      assert.equal("bad=failed child=failed next=cancelled slow=cancelled", flows.states(outcome))
      assert.same({ false, "task 'bad' failed", false },
        { outcome.ok, outcome.why, outcome.stopped })
      local bad, stats = outcome.tasks.bad, outcome.stats
      assert.same({ "exit", 2, 3 },
        { bad.failure.kind, bad.failure.attempts, bad.result.exit_code })
      assert.same({ 4, 0, 2, 2 }, { stats.submitted, stats.done, stats.failed, stats.cancelled })
      probe.await_end(disk.await_mark("slow"))
      assert.same({ "bad bad slow", {} }, { disk.take_sorted_notes(), disk.tree() })
    end)
  end)

  it("fails only its descendants with keep_going, and a rerun does only those", function()
    site.everywhere(function()
      local flow = flows.of {
        { "bad", "! first try", stdout = "bad" }, { "child", inputs = "bad", stdout = "child" },
        { "heir", after = { "good", "child" }, stdout = "heir" },
        { "good", stdout = "good" },
      }
      local outcome = flows.run(flow, { keep_going = true })
      assert.equal("bad=failed child=failed good=done heir=failed", flows.states(outcome))
      local failure = outcome.tasks.heir.failure
      assert.same({ false, "dependency", "bad" }, { outcome.ok, failure.kind, failure.cause.name })
      assert.same({ "bad good", "bad child heir" },
        { disk.take_sorted_notes(), (flows.order(flow)) })
    end)
  end)

  it("takes its timeout and retries from the run, unless it has its own", function()
    kit.run(function()
      local tasks = flows.run(flows.of {
        { "slow", "sleep 999" }, { "own", "false", retries = 0, timeout = 100 },
        { "nowhere", groups = "none" },
      }, { keep_going = true, timeout = 0.05, retries = 1 }).tasks
      assert.same({ "timeout", 2 }, { tasks.slow.failure.kind, tasks.slow.failure.attempts })
      assert.same({ "exit", 1 }, { tasks.own.failure.kind, tasks.own.failure.attempts })
      assert.equal("unschedulable", tasks.nowhere.failure.kind)
    end)
  end)
end)

describe("a workflow's folder", function()
  it("has what each task printed, why it failed, and a table of all", function()
    site.everywhere(function()
      local flow = flows.of {
        { "quiet", stdout = "q" }, { "../odd", "echo out; echo err >&2", outputs = {} },
        { "long", "seq 400000; seq 300000 >&2" },
        { "bad", "first try || exit 0; echo tried; echo why >&2; exit 3" },
        { "child", after = "bad" },
      }
      local outcome = flows.run(flow, { keep_going = true })
      local logs = disk.tree(outcome.logs)
      assert.same({ 2688895, 1988895 }, { #logs["long.out"], #logs["long.err"] })
      assert.is_true(logs["long.out"] == outcome.tasks.long.result.stdout)
      logs["long.out"], logs["long.err"] = nil, nil
      assert.same({
        ["..%2Fodd.out"] = "out\n", ["..%2Fodd.err"] = "err\n", ["bad.out"] = "tried\n",
        ["bad.err"] = "why\nmw: its shell exited with status 3\n",
      }, logs)
      local function rows()
        local text = disk.read(".mw/script.lua/tasks.tsv"):gsub("%d+%.%d%d%d", "T")
        local host = outcome.tasks.quiet.result.host:gsub("%p", "%%%0")
        return (text:gsub(host .. "\tlocal\n", "H\n"))
      end
      assert.equal("task\tstate\treused\texit_code\tseconds\tcpu_seconds\thost\tsite\n"
        .. "quiet\tdone\tno\t0\tT\tT\tH\n../odd\tdone\tno\t0\tT\tT\tH\nlong\tdone\tno\t0\tT\tT\tH\n"
        .. "bad\tfailed\tno\t3\tT\tT\tH\nchild\tfailed\tno\t\t\t\t\t\n", rows())
      flows.order(flow)
      assert.matches("\nquiet\tdone\tyes\t0\tT\tT\tH\n.*\nbad\tdone\tno\t0\t", rows())
      assert.is_nil(disk.read(outcome.logs .. "/bad.err"))
      assert.equal("out\n", disk.read(outcome.logs .. "/..%2Fodd.out"))
    end)
  end)
end)

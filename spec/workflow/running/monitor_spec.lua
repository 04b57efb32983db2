local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local site = require "spec.exec.site"

describe("a monitor", function()
  it("finds its task's outputs in place, and no task is handed out until it returns", function()
    site.everywhere(function()
      local tasks = { { "watched", "echo text | tee out", outputs = "out", priority = 1 } }
      for i = 1, 5 do tasks[i + 1] = { "other" .. i } end
      local flow, seen = flows.of(tasks), {}
      flow:monitor({ "watched", "other3" }, function(_, task)
        mw.sleep(0.1)
        seen[#seen + 1] = { task.name, task.state, task.outputs, task.result.stdout,
          disk.read("out"), disk.take_sorted_notes() }
      end)
      assert.equal("other4 other5", (flows.order(flow)))
      assert.same({
        { "watched", "done", { "out" }, "text\n", "text\n", "watched" },
        { "other3", "done", {}, "", "text\n", "other1 other2 other3" },
      }, seen)
    end)
  end)

  it("lets running tasks go on, and is not called for a failure", function()
    site.in_processes(function()
      local flow, calls = flows.of {
        { "a", "await b" }, { "b", "mark b; await go; mark on" }, { "bad", "false", after = "b" },
      }, 0
      flow:monitor({ "a", "bad" }, function()
        calls = calls + 1
        disk.mark("go")
        disk.await_mark("on")
      end)
      assert.equal("a=done b=done bad=failed", flows.states(flows.run(flow, { workers = 2 })))
      assert.equal(1, calls)
    end)
  end)

  it("stops all, running tasks too, and that holds until its task is stale", function()
    site.in_processes(function()
      local flow, calls = flows.of {
        { "slow", "first try || exit 0; mark slow; sleep 999", stdout = "slow", cost = 9 },
        { "search", "await slow; cat in", inputs = "in", stdout = "found" },
        { "later", after = "search", stdout = "later" },
      }, 0
      flow:monitor("search", function(run)
        calls = calls + 1
        if disk.read("found") == "key" then run:stop() end
      end)
      disk.write("in", "key")
      for _, expected in ipairs { "search slow", "" } do
        local outcome = flows.run(flow, { workers = 2 })
        assert.equal("later=cancelled search=done slow=cancelled", flows.states(outcome))
        assert.same({ true, true, 1, expected },
          { outcome.ok, outcome.stopped, calls, disk.take_sorted_notes() })
        probe.await_end(disk.await_mark("slow"))
      end
      disk.write("in", "nothing")
      local outcome = flows.run(flow, { workers = 2 })
      assert.same({ "later=done search=done slow=done", false, 2 },
        { flows.states(outcome), outcome.stopped, calls })
    end)
  end)

  it("stops one task and what depends on it, in a rerun too", function()
    site.everywhere(function()
      local flow = flows.of {
        { "a", stdout = "a", priority = 1 }, { "b", stdout = "b" },
        { "child", inputs = "b", stdout = "child" }, { "free", stdout = "free" },
      }
      flow:monitor("a", function(run) run:stop("b") end)
      for _, expected in ipairs { "a free", "" } do
        local order, outcome = flows.order(flow)
        assert.same({ expected, true, "a=done b=cancelled child=cancelled free=done" },
          { order, outcome.stopped, flows.states(outcome) })
      end
    end)
  end)

  it("has stopped nothing if all had finished", function()
    kit.run(function()
      local flow = flows.of { { "a", stdout = "a" }, { "b", after = "a", stdout = "b" } }
      flow:monitor("b", function(run)
        run:stop("a")
        run:stop()
      end)
      for _ = 1, 2 do
        local outcome = flows.run(flow)
        assert.same({ "a=done b=done", false }, { flows.states(outcome), outcome.stopped })
      end
    end)
  end)

  it("redoes one task and what depends on it, or all", function()
    site.everywhere(function()
      local flow, calls = flows.of {
        { "apart", stdout = "apart", priority = 1 }, { "a", stdout = "a" },
        { "b", "cat", stdin = "a", stdout = "b" }, { "c", inputs = "b", stdout = "c" },
        { "d", inputs = "c", stdout = "d" },
      }, 0
      flow:transient { "a" }
      flow:monitor("c", function(run)
        calls = calls + 1
        if calls <= 3 then run:redo(({ "c", "b" })[calls]) end
      end)
      assert.equal("apart a b c c a b c apart a b c d", (flows.order(flow)))
      assert.same({ "", 4, false }, { flows.order(flow), calls, disk.exists("a") })
    end)
  end)

  it("ends a running task that it redoes", function()
    site.in_processes(function()
      local flow = flows.of {
        { "a", "await slow" },
        { "slow", "first try && mark slow && sleep 999; echo 2", stdout = "s" },
      }
      flow:monitor("a", function(run) run:redo("slow") end)
      flows.order(flow, { workers = 2 })
      probe.await_end(disk.await_mark("slow"))
      assert.equal("2\n", disk.read("s"))
    end)
  end)

  it("has its error raised, and is called again by a rerun", function()
    kit.run(function()
      local flow, control = flows.of { { "a", stdout = "a" }, { "b", after = "a" } }, nil
      local action = function() error { code = 7 } end
      flow:monitor("a", function(run)
        control = run
        action(run)
      end)
      assert.same({ false, { code = 7 } }, { pcall(flows.run, flow) })
      assert.error_matches(function() control:stop() end, "only while the monitor is running")
      action = function(run) run:redo("nobody") end
      assert.error_matches(function() flows.run(flow) end, "name of a task expected.*nobody")
      action = function() end
      assert.equal("a b", (flows.order(flow)))
      assert.error_matches(function() control:stop() end, "only while the monitor is running")
    end)
  end)
end)

describe("a program as a monitor", function()
  it("runs on the master, learns what is done, and gives orders in a file", function()
    local runs = site.everywhere(function()
      local flow = flows.of {
        { "a", stdout = "a" }, { "b", inputs = "a", stdout = "b" }, { "c", after = "b", cost = 3 },
        { "d", after = "b", cost = 2 }, { "e", after = "b" }, { "f", after = "e", cost = 0.1 },
      }
      flow:monitor({ "b", "d", "e" }, { shell = [[
        echo $MW_TASK: $(cat tasks_done.emp)
        if first 1; then echo 1 REDO b; elif first 2; then echo 1 REDO ALL
        elif first 3; then printf '2\r\nCONTINUE ALL\r\nstop c\r\n'
        elif first 4; then :; else echo 1 STOP ALL; fi > emp_response.emp]] })
      local order, outcome = flows.order(flow)
      assert.equal("a b b a b d e", order)
      assert.equal("a=done b=done c=cancelled d=done e=done f=cancelled", flows.states(outcome))
      assert.same({ a = "", b = "" }, disk.tree())
    end)
    for _, run in ipairs(runs) do
      assert.equal("b: a b\nb: a b\nb: a b\nd: a b d\ne: a b d e\n", run.stdout)
    end
  end)

  it("abandons the run if it fails, or its reply makes no sense", function()
    kit.run(function()
      for line, why in pairs {
        ["echo broken >&2; exit 4"] = "the monitor of task 'a' failed: .*status 4:\nbroken",
        ["echo 2 STOP ALL"] = "emp_response.emp: a count and that many orders",
        ["echo 1 HALT ALL"] = "CONTINUE, STOP or REDO expected, got 'HALT'",
        ["echo 2 STOP b REDO nobody"] = "there is no task 'nobody'",
      } do
        local flow = flows.of { { "a", stdout = "a" }, { "b", after = "a" } }
        flow:monitor("a", { shell = "exec > emp_response.emp; " .. line })
        local outcome = flows.run(flow)
        assert.same({ false, false, "a=done b=cancelled" },
          { outcome.ok, outcome.stopped, flows.states(outcome) })
        assert.matches(why, outcome.why)
      end
      assert.equal("a", disk.take_sorted_notes())
    end)
  end)
end)

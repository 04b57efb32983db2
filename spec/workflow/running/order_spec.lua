local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local mw = require "mw"
local site = require "spec.exec.site"

local on_hosts = hosts.where_possible(it, pending)

describe("a task of a workflow", function()
  it("waits for those that write its inputs, in or around a folder, and for `after`", function()
    site.everywhere(function()
      local order, outcome = flows.order(flows.of {
        { "last", after = "stream", priority = 5 },
        { "stream", "cat", stdin = "printed", priority = 4 },
        { "within", "cat e/all", inputs = "e/all", stdout = "printed", priority = 3 },
        { "around", "mkdir e; cat d/* > e/all", inputs = "d", outputs = "e", priority = 2 },
        { "two", "cat d/1 d/1 > d/2", inputs = "./d/../d/1", outputs = "d/2", priority = 1 },
        { "one", "printf x > d/1", outputs = "d/1" },
      })
      assert.equal("one two around within stream last", order)
      assert.equal("xxx", outcome.tasks.stream.result.stdout)
      assert.same({ { "e" }, { "printed" } },
        { outcome.tasks.around.outputs, outcome.tasks.within.outputs })
      assert.same({ true, false, 6, 6 },
        { outcome.ok, outcome.stopped, outcome.stats.submitted, outcome.stats.done })
    end)
  end)

  it("runs beside those that it does not wait for, though both use /dev/null", function()
    site.in_processes(function()
      flows.order(flows.of {
        { "a", "mark a; await b", stdout = "/dev/null" },
        { "b", "mark b; await a", stdin = "/dev/null", stderr = "/dev/null" },
      }, { workers = 2 })
    end)
  end)

  it("is named by its number unless it has a name", function()
    kit.run(function()
      disk.enter()
      local flow = mw.workflow()
      assert.is_true(flows.run(flow).ok)
      assert.equal("1", flow:task { "echo", "one" })
      assert.equal("2", flow:task { command = { "echo", "two" }, after = 1 })
      assert.equal("two\n", flows.run(flow).tasks["2"].result.stdout)
    end)
  end)
end)

describe("ready tasks go", function()
  it("by priority, and then by the longest path that follows them", function()
    site.everywhere(function()
      local order = flows.order(flows.of {
        { "lazy", priority = -1, cost = 100 },
        { "alone" },
        { "two" }, { "2b", after = "two", priority = -2 },
        { "three" }, { "3b", after = "three", priority = -2 },
        { "3c", after = "3b", priority = -2 },
        { "costly" }, { "cb", after = "costly", cost = 9, priority = -2 },
        { "urgent", priority = 1 },
      })
      assert.equal("urgent costly three two alone lazy cb 3b 2b 3c", order)
    end)
  end)

  on_hosts("to the host that has made their inputs, among equals", function()
    kit.run(function()
      local grid <close> = flows.grid()
      local tasks = {}
      for _, name in ipairs { "alpha", "beta" } do
        grid:add(name)
        local other = name == "alpha" and "beta" or "alpha"
        table.insert(tasks, { name, "touch " .. name, outputs = name, groups = name })
        table.insert(tasks, { "hold-" .. name, after = { "alpha", "beta" }, groups = name,
          priority = 1, ("mark %s; await %s"):format(name, other) })
      end
      for i, name in ipairs { "alpha", "alpha", "beta", "beta" } do
        table.insert(tasks, { "read" .. i, inputs = name, after = { "alpha", "beta" },
          ("first $SPEC_HOST && note first:%s:$SPEC_HOST; mark on-$SPEC_HOST;"):format(name)
            .. "await on-alpha; await on-beta" })
      end
      -- The pause lets all the readers be queued before the first is handed out.
      kit.expect(0, grid:start_flow(tasks, {}, { monitored = { "alpha", "beta" } }))
      assert.matches("first:alpha:alpha first:beta:beta", disk.take_sorted_notes())
    end)
  end)
end)

local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"
local mw = require "mw"
local sites = require "spec.workflow.partition.sites"

describe("a workflow over several sites", function()
  it("keeps each lane of transient files in one site, and survives a killed site", function()
    kit.run_each({ "calm", "killed" }, function()
      local grid <close> = sites.start { a = 2, b = 2, c = 2 }
      local tasks, transients, expected = {}, {}, {}
      local function add(name, line, inputs)
        table.insert(tasks, { name, line, inputs = inputs, stdout = name, after = "gate" })
        transients[#transients + 1] = not name:find("^last") and name or nil
      end
      -- Listed so that neighbours belong to different lanes.
      for _, head in ipairs { "x1", "x2", "x3", "y2", "y3", "y1" } do
        add(head, ("mark head; %s; echo %s"):format(sites.await("head", 6), head))
      end
      for i = 1, 3 do
        add("join" .. i, "cat x* y*", { "x" .. i, "y" .. i })
        add("upper" .. i, "tr a-z A-Z < join" .. i, "join" .. i)
        add("last" .. i, "cat upper*", "upper" .. i)
        expected["last" .. i] = ("X%d\nY%d\n"):format(i, i)
      end
      local flow, victim = grid:flow(tasks), nil
      flow:transient(transients)
      if kit.variant == "killed" then
        flow:task { "true", name = "where", inputs = "join1" }
        flow:task { shell = "cat join1", name = "later", inputs = "join1", after = "where" }
        flow:monitor("where", function(_, task)
          victim = task.result.site
          grid:kill(victim)
        end)
      end
      local outcome = grid:run(flow, { lost_after = kit.variant == "killed" and 2 or nil })
      assert.same(expected, disk.tree())
      if victim then
        assert.equal("x1\ny1\n", outcome.tasks.later.result.stdout)
        assert.are_not.equal(victim, outcome.tasks.later.result.site)
        return assert.is_true(outcome.stats.workers_lost >= 2)
      end
      local used = {}
      for i = 1, 3 do
        local site = outcome.tasks["x" .. i].result.site
        for _, name in ipairs { "y", "join", "upper", "last" } do
          assert.equal(site, outcome.tasks[name .. i].result.site, name .. i)
        end
        assert.matches(("\nlast%d\t[^\n]*\t%s\n"):format(i, site),
          disk.read(".mw/script.lua/tasks.tsv"))
        used[site] = true
      end
      assert.same({ a = true, b = true, c = true }, used)
    end)
  end)

  it("gives a stuck site's tasks, with their files and monitors, to one that joins late", function()
    kit.run(function()
      local grid <close> = sites.start { a = 1, b = 1 }
      local tasks, names, monitored = {}, {}, 0
      for i = 1, 8 do
        names[i] = "t" .. i
        local line = "if first \"$SITE\" && [ \"$SITE\" != c ]; then %s; fi; cat in; mark done"
        tasks[i] = {
          names[i], line:format(sites.await("done", 6)), inputs = "in", stdout = names[i],
          after = "gate",
        }
      end
      local flow = grid:flow(tasks)
      disk.write("in", "text")
      flow:monitor("gate", function() grid:add("c", 1) end)
      flow:monitor(names, function() monitored = monitored + 1 end)
      local outcome, counts = grid:run(flow), { a = 0, b = 0, c = 0 }
      for _, name in ipairs(names) do
        local site = outcome.tasks[name].result.site
        counts[site] = counts[site] + 1
        assert.equal("text", disk.read(name))
      end
      assert.is_true(counts.c >= 6)
      assert.equal(8, monitored)
      assert.equal("gate hello1 hello2 t1 t2 t3 t4 t5 t6 t7 t8", disk.take_sorted_notes())
    end)
  end)

  it("runs each task where its groups and cores are, and retries at another site", function()
    kit.run(function()
      local grid <close> = sites.start { a = 1, b = 2 }
      local tasks = {
        { "in a", groups = "a", stdout = "1", after = "gate" },
        { "wide", cores = 2, inputs = "1", stdout = "2" },
        { "a again", groups = { "a", "nobody" }, inputs = "2" },
        { "hopeless", "mark tried; false", retries = 3, after = "gate" },
      }
      for i = 1, 6 do table.insert(tasks, { i, '[ "$SITE" = a ]', retries = 1, after = "gate" }) end
      local outcome = grid:run(grid:flow(tasks), { keep_going = true, graph = "independent" })
      for name, site in pairs { ["in a"] = "a", wide = "b", ["a again"] = "a" } do
        assert.equal(site, outcome.tasks[name].result.site, name)
      end
      for i = 1, 6 do assert.equal("done", outcome.tasks[tostring(i)].state) end
      assert.same({ 4, 4 }, { #disk.marks("tried"), outcome.tasks.hopeless.failure.attempts })
      assert.is_true(outcome.stats.retried > 3)
    end)
  end)

  it("runs a DAG with an inner one and a final node", function()
    kit.run(function()
      local grid <close> = sites.start { a = 1, b = 1 }
      disk.write("job.sh", ("#!/bin/sh\nmark node; %s; note $1\n"):format(sites.await("node", 2)),
        "755")
      disk.write("job.sub", "executable = job.sh\narguments = $(JOB)\ngetenv = true\nqueue\n")
      disk.write("small.dag", "JOB s job.sub\n")
      disk.write("large.dag", "JOB l job.sub\nJOB m job.sub\nJOB n job.sub\nJOB o job.sub\n")
      disk.write("top.dag", "JOB t job.sub\nSUBDAG EXTERNAL small small.dag\n"
        .. "SUBDAG EXTERNAL large large.dag\nPARENT t CHILD large\nFINAL f job.sub\n")
      assert.is_true(grid:run(mw.workflow.load("top.dag")).ok)
      assert.equal("f l m n o s t", disk.take_sorted_notes())
    end)
  end)

  it("refuses an unknown hint", function()
    assert.error_matches(function() mw.workflow():run { graph = "loose" } end,
      "bad option 'graph' to 'run'.*loosely%-coupled")
  end)

  it("names the master's own site", function()
    kit.run_each({ "shm", "inline" }, function()
      assert.equal("local", flows.run(flows.of { { "a" } }).tasks.a.result.site)
    end)
  end)
end)

require "mw"
local api = require "spec.api.kit"
local cjson = require "cjson"
local folder = require "spec.support.folder"
local kit = require "spec.report.kit"

local function job(command, count)
  return ("executable = /bin/sh\narguments = \"-c '%s'\"\nqueue %d\n"):format(command, count or 1)
end

local function step(name, from, to, ...)
  return { "step", to, from = from, name = name, state = "done", parents = { ... } }
end

local function ran(name, from, to, worker)
  return kit.task(from, to, worker or 1, { name = name })
end

local function page_of(events)
  return (kit.page_of(kit.lines { kit.START, table.unpack(events) }))
end

-- The names of a trace's events of one category, and its last count of tasks.
local function traced(log, category)
  local names, counts = {}, nil
  for _, event in ipairs(cjson.decode((kit.page_of(log, "--trace"))).traceEvents) do
    if event.cat == category then names[#names + 1] = event.name end
    if event.name == "tasks" then counts = event.args end
  end
  return names, counts
end

-- The seconds of the critical path's steps, by name.
local function weights(log)
  local seconds = {}
  for _, event in ipairs(cjson.decode((kit.page_of(log, "--trace"))).traceEvents) do
    if event.cat == "step" then seconds[event.name] = event.args.seconds end
  end
  return seconds
end

describe("a workflow's report", function()
  it("counts no success in a real node that failed", function()
    local log = kit.log_of_dag {
      ["main.dag"] = "JOB A a.sub\nRETRY A 2\n", ["a.sub"] = job "sleep 0.1; exit 1",
    }
    local page = kit.page_of(log)
    assert.matches("0 steps done 1 failed .* 3 attempts belonged to a step that failed",
      kit.text_of(page))
    assert.is_nil(kit.parts_of(page).working)
    assert.matches("Run 2 main.dag .- 0 0 1 ended", kit.text_of(kit.page_of(log .. log)))
    local attempts, counts = traced(log, "attempt")
    assert.same({ "A (failed)", "A (failed)", "A (failed)" }, attempts)
    assert.same({ 0, 1 }, { counts.done, counts.failed })
    assert.same({ "failed: A" }, (traced(log, "failure")))
  end)

  it("takes none of a real node's several jobs for a retry", function()
    local log = kit.log_of_dag { ["main.dag"] = "JOB A a.sub\n", ["a.sub"] = job("sleep 0.1", 3) }
    assert.same({ "A", "A", "A" }, (traced(log, "task")))
  end)

  it("knows a retry by its submission after the job before it", function()
    local function outcomes(submitted_at)
      return (traced(kit.lines {
        kit.START, { "sample", 1, submitted = 2 }, ran("A", 0, 10), { "sample", 10, submitted = 2 },
        { "sample", submitted_at, submitted = 3 }, ran("A", 10.01, 20), step("A", 0, 20),
      }, "attempt"))
    end
    assert.same({ "A (retried)" }, outcomes(10.1))
    assert.same({}, outcomes(15))
  end)

  it("leads the critical path through real sub-DAGs", function()
    local log = kit.log_of_dag {
      ["main.dag"] = "JOB P a.sub\nSUBDAG EXTERNAL S s.dag\nJOB Q a.sub\n"
        .. "PARENT P CHILD S\nPARENT S CHILD Q\n",
      ["s.dag"] = "SUBDAG EXTERNAL T t.dag\nJOB B a.sub\nPARENT T CHILD B\n",
      ["t.dag"] = "JOB A a.sub\n", ["a.sub"] = job "true",
    }
    assert.same({ "P", "S+T+A", "S+T", "S+B", "S", "Q" }, kit.critical_steps(kit.page_of(log)))
    local seconds = weights(log)
    assert.same({ 0, 0 }, { seconds.S, seconds["S+T"] })
  end)

  it("does not take a plus in a name for an inner graph", function()
    local page = page_of {
      step("c", 0, 5), ran("c+x", 5, 6), step("c+x", 5, 6, "c"),
      { "failure", 7, kind = "exit", name = "x" },
      { "step", 7, name = "S+x", state = "failed", message = "its own trouble" },
    }
    assert.same({ "c", "c+x" }, kit.critical_steps(page))
    assert.matches("step S%+x its own trouble", kit.text_of(page))
  end)

  it("weighs a real step that ran again for its transient file", function()
    local dir <close> = folder.new()
    local source = [[
      local flow = mw.workflow()
      flow:task { name = "make", shell = "sleep 0.1; echo >a", outputs = { "a" } }
      flow:task { name = "use", shell = "cp a b", inputs = { "a" }, outputs = { "b" } }
      flow:transient { "a" }
      flow:run { workers = 1 }
    ]]
    assert.equal(0, kit.run_in(dir, source).status)
    assert(os.remove(dir:file("b")) and os.remove(dir:file("run.jsonl")))
    assert.equal(0, kit.run_in(dir, source).status)
    local log = dir:read("run.jsonl")
    api.contains('"state": "reused"', log)
    assert.is_true(weights(log).make >= 0.1)
  end)

  it("adds up the turns of a step that was redone, and counts jobs side by side once", function()
    api.contains("has 2 steps and takes 9 s", kit.text_of(page_of {
      ran("a", 0, 3), step("a", 0, 3), ran("a", 3, 7), step("a", 3, 7),
      ran("b", 7, 9), ran("b", 7, 9, 2), step("b", 7, 9, "a"),
    }))
  end)

  it("tells a wait for a worker from a script after the job", function()
    api.contains("spent 1 s before they reached a worker, and 5 s between or after their jobs",
      kit.text_of(page_of { ran("a", 1, 3), step("a", 0, 8) }))
  end)
end)

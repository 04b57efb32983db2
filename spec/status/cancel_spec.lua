local api = require "spec.api.kit"
local folder = require "spec.support.folder"
local kit = require "spec.status.kit"
local remote = require "spec.remote.kit"

local function is_running(status) return status.stats.running > 0 end

describe("mw cancel", function()
  it("cancels the running, the waiting and all later tasks", function()
    local run <close> = kit.start [[
      local pool <close> = mw.pool { workers = 1, log = "log" }
      local first = pool:submit(gate)
      local second = pool:submit(print, first)
      ready()
      second:wait()
      print(first:state(), second:state(), select(2, pcall(first.get, pool:submit(print))).message)
    ]]
    run:await_status("a task", is_running)
    assert.matches("^cancelled script.lua .* with 2 tasks open\n$",
      remote.expect(0, run:mw("cancel", run.pid)).stdout)
    local child = remote.expect(0, run.child)
    api.contains("cancelled\tcancelled\tits run was cancelled by `mw cancel`\n", child.stdout)
    assert.equal(1, api.count("has cancelled this run", child.stderr))
    api.contains("This run was cancelled by mw cancel.", run:mw("report", "log", "-o", "-").stdout)
  end)

  it("cancels only the tasks of one name, and says if there is none", function()
    local run <close> = kit.start [[
      local pool <close> = mw.pool { workers = 1, listen = "tcp://127.0.0.1:0" }
      local stuck = pool:with { name = "stuck" }
      local a, b, other =
        stuck:submit(mw.sleep, 1e6), stuck:submit(mw.sleep, 1e6), pool:submit(gate)
      ready(pool.address)
      other:wait()
      print(a:state(), b:state(), other:state())
    ]]
    api.contains("no task named 'stuc'",
      remote.expect(1, run:mw("cancel", run.pid, "--task", "stuc")).stderr)
    api.contains("cancelled 2 tasks",
      remote.expect(0, run:mw("cancel", run.told, "--task", "stuck")).stdout)
    local status = run:await_status("the other", function(status) return status.workers[1].task end)
    remote.expect(0, run:mw("cancel", run.pid, "--task", status.workers[1].task.at))
    api.contains("\ncancelled\tcancelled\tcancelled\n", remote.expect(0, run.child).stdout)
  end)

  it("ends a map even if that keeps going", function()
    local run <close> = kit.start [[
      local view = mw.with { keep_going = true }
      ready()
      for _ in view:imap(gate, function() return 1 end) do end
    ]]
    run:await_status("a task", is_running)
    remote.expect(0, run:mw("cancel", run.pid))
    api.contains("task failed (cancelled)", remote.expect(1, run.child).stderr)
  end)

  it("leaves a driver to be resumed, though it has on_failure", function()
    local dir <close> = folder.new()
    local source = [[
      print(mw.drive {
        workers = 1, checkpoint = "sum.mw", checkpoint_every = { tasks = 1 }, state = { sum = 0 },
        setup = function(d) for i = 1, 10 do d:add(i) end end,
        on_worker = function() ready() end,
        work = function(i) return i, i == 5 and gate() end,
        on_result = function(d, _, i) d.state.sum = d.state.sum + i end,
        on_failure = function() end,
      }.sum)
    ]]
    local first <close> = kit.start(source, dir)
    first:await_status("four results", function(status) return status.stats.done == 4 end)
    remote.expect(0, first:mw("cancel", first.pid))
    remote.expect(1, first.child)
    dir:write("gate", "")
    local second <close> = kit.start(source, dir)
    api.contains("\n55\n", remote.expect(0, second.child).stdout)
  end)

  it("ends a workflow with no retry, and calls its finally", function()
    local run <close> = kit.start [[
      local flow = mw.workflow()
      flow:task { name = "a", shell = "echo >> tries; sleep 999; echo > a", outputs = { "a" },
        retries = 5 }
      flow:task { name = "b", shell = "true", inputs = { "a" } }
      flow:finally(function(outcome) print(outcome.ok, outcome.why, outcome.tasks.b.state) end)
      flow:run { workers = 1, on_worker = function() ready() end }
    ]]
    run:await_status("the task", is_running)
    remote.expect(0, run:mw("cancel", run.pid))
    api.contains("\nfalse\tthe run was cancelled by `mw cancel`\tcancelled\n",
      remote.expect(0, run.child).stdout)
  end)

  it("holds for a pool that is made later, and for a workflow's final command", function()
    local run <close> = kit.start [[
      local flow = mw.workflow()
      flow:task { name = "a", shell = "true" }
      flow:finally(function() ready() end)
      flow:finally { "sleep", "999" }
      print(flow:run { workers = 1 }.ok)
      mw.pool { workers = 1 }:map(math.abs, { 1 })
    ]]
    remote.expect(0, run:mw("cancel", run.pid))
    api.contains("task failed (cancelled)", remote.expect(1, run.child).stderr)
    api.contains("\nfalse\n", run.child.stdout)
  end)

  it("does not guess among several runs", function()
    local source = [[
      local future =
        mw.pool { workers = 1, name = "twin" .. require("luv").os_getppid() }:submit(gate)
      ready("twin" .. require("luv").os_getppid())
      future:get()
    ]]
    local one <close> = kit.start(source)
    local other <close> = kit.start(source)
    local errors = remote.expect(2, one:mw("cancel", one.told)).stderr
    api.contains("(pid " .. one.pid, errors)
    api.contains("(pid " .. other.pid, errors)
    one:finish(0)
    other:finish(0)
  end)
end)

local api = require "spec.api.kit"
local await = require "spec.support.await"
local folder = require "spec.support.folder"
local log = require "spec.log.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local remote = require "spec.remote.kit"
local transports = require "spec.support.transports"

local function logged(options, body)
  local dir <close> = folder.new()
  options.log = dir:file "log"
  do
    local pool <close> = mw.pool(options)
    body(pool, dir)
  end
  return dir:read "log"
end

describe("the log", function()
  for _, transport in ipairs(transports) do
    it(("counts each of many tiny tasks once, in few lines (%s)"):format(transport), function()
      local text = logged({ workers = 2, transport = transport }, function(pool)
        pool:map(math.abs, api.range(100000))
        for i = 1, 5000 do pool:submit(math.abs, i) end
        await("the tasks", function() return pool:poll() or pool:stats().unfinished == 0 end)
      end)
      local events, summaries = log.events(text), log.events(text, "tasks")
      assert.same({ "start", 1 }, { events[1].event, events[1].format })
      assert.same({ "end", 105000 }, { events[#events].event, events[#events].done })
      assert.equal(105000, log.sum(summaries, "count"))
      assert.is_true(#summaries < 5000)
      for _, each in ipairs(summaries) do
        assert.is_true(each.from <= each.time)
        if each.spread then assert.equal(each.count, log.sum(each.spread, 2)) end
      end
    end)
  end

  it("tells of a crash, the worker's end, the second attempt and the replacement", function()
    local text = logged({ workers = 1 }, function(pool)
      pool:with { name = "fragile" }:submit(function()
        if mw.current().attempt == 1 then os.exit(3) end
      end):get()
    end)
    local workers, attempt = log.events(text, "worker"), log.events(text, "attempt")[1]
    assert.same({ "ready", "died", "ready", "left" }, log.column(workers, "state"))
    assert.same({ 1, 1, 2, 2 }, log.column(workers, "worker"))
    api.contains("status 3", workers[2].reason)
    assert.same({ "crash", "fragile", 1 }, { attempt.outcome, attempt.name, attempt.worker })
    local success = log.events(text, "tasks")[1]
    assert.same({ 2, 2, "fragile" }, { success.attempt, success.worker, success.name })
  end)

  it("does not count the result of a worker that returns too late", function()
    local text = logged({ workers = 1, lost_after = 0.5 }, function(pool, dir)
      pool:wait_for(1)
      local gate, begun, first = dir:file "gate", dir:file "begun", pool:workers()[1]
      local pid = first.pid
      local future = pool:submit(function()
        assert(io.open(begun, "w")):close()
        while mw.current().pid == pid and not io.open(gate) do mw.sleep(0.01) end
      end)
      await("it to run", function() return dir:read "begun" end)
      probe.freeze(pid)
      future:get()
      dir:write("gate", "")
      probe.thaw(pid)
      await("it to return", function() return first.state == "idle" or first.state == "gone" end)
    end)
    assert.equal(1, log.sum(log.events(text, "tasks"), "count"))
    assert.equal("lost", log.events(text, "attempt")[1].outcome)
  end)

  it("has each member of a team as a success", function()
    local text = logged({ workers = 3 }, function(pool) pool:team(3, function() end):get() end)
    assert.same({ 3, {} },
      { log.sum(log.events(text, "tasks"), "count"), log.events(text, "attempt") })
  end)

  it("has an inline pool's tasks one after another", function()
    local tasks = log.events(logged({ workers = 3, transport = "inline" }, function(pool)
      pool:wait_for(3)
      pool:map(mw.sleep, { 0.03, 0.03, 0.03 })
    end), "tasks")
    table.sort(tasks, function(a, b) return a.from < b.from end)
    assert.equal(3, #tasks)
    for i = 2, 3 do assert.is_true(tasks[i].from >= tasks[i - 1].time - 1e-5) end
  end)

  it("has each failure with its traceback, as text whatever its bytes", function()
    local text = logged({ workers = 1 }, function(pool)
      local first = pool:with { name = 'a "b"\n\255é', retries = 1 }:submit(error, "\0\27\200</")
      pool:submit(print, first):wait()
    end)
    local own, inherited = table.unpack(log.events(text, "failure"))
    assert.same({ "error", 'a "b"\nÿé', 2, "\0\27È</" },
      { own.kind, own.name, own.attempts, own.message })
    api.contains("stack traceback", own.traceback)
    assert.same({ "dependency", own.name }, { inherited.kind, inherited.cause })
    assert.equal(2, log.sum(log.events(text, "attempt"), "count"))
  end)

  it("has only the first thousand failures of a kind, and counts all", function()
    local text = logged({ workers = 2 }, function(pool)
      pool:with { keep_going = true }:map(error, api.range(1200))
    end)
    assert.equal(1000, #log.events(text, "failure"))
    assert.equal(1200, log.events(text, "end")[1].failed)
  end)

  it("writes integers as integers", function()
    local text = logged({ workers = 1 }, function(pool) pool:map(math.abs, api.range(2000000)) end)
    api.contains('"submitted": 2000000,', text:match("[^\n]*\n$"))
    assert.equal('{"n": 9007199254740993}', require("mw.json").encode { n = (1 << 53) + 1 })
  end)

  it("is written while the script computes", function()
    logged({ workers = 1 }, function(pool, dir)
      pool:with { name = "seen" }:submit(math.abs, 1)
      await("the task's line", function() return dir:read("log"):find('"seen"') end)
    end)
  end)

  it("is appended to by each run, past a torn line, and lists the tasks that missed", function()
    local dir <close> = folder.new()
    for _ = 1, 2 do
      local run = program.run_lua([[
        require "mw".with { deadline = 0, name = "late" }:submit(math.abs, 1):get()
        os.exit(0)
      ]], { env = { MW_LOG = dir:file "log" } })
      assert.equal(0, run.status, run.stderr)
      dir:write("log", dir:read "log" .. '{"event": "to')
    end
    local text = dir:read("log"):gsub('{"event": "to\n', "")
    assert.same({ "late", "late" }, log.column(log.events(text, "missed"), "name"))
    assert.same({ 1, 1 }, log.column(log.events(text, "end"), "missed"))
  end)

  it("has a workflow's steps with their parents", function()
    local dir <close> = folder.new()
    api.script([[
      assert(require("luv").chdir(...))
      local flow = mw.workflow()
      flow:task { name = "a", shell = "echo > a", outputs = { "a" } }
      flow:task { name = "b", shell = "exit 4", inputs = { "a" }, outputs = { "b" } }
      flow:task { name = "c", shell = "true", inputs = { "a", "b" } }
      flow:run { workers = 1, log = "log" }
    ]], dir.path)
    local steps = log.events(dir:read "log", "step")
    assert.same({ "done", "failed", "skipped" }, log.column(steps, "state"))
    assert.same({ {}, { "a" }, { "a", "b" } }, log.column(steps, "parents"))
    assert.same({ "exit" }, log.column(log.events(dir:read "log", "failure"), "kind"))
  end)

  it("does not end the run if it cannot be written", function()
    local output, errors = api.script [[
      print(mw.pool { log = "/dev/full" }:map(math.abs, { -1 })[1])
    ]]
    assert.equal("1\n", output)
    assert.equal(1, api.count("cannot write log '/dev/full'", errors))
  end)

  it("on standard output lets the script end with its reader #plain", function()
    local dir <close> = folder.new()
    local script = dir:write("a.lua", [[
      local pool = require("mw").pool { workers = 0, log = "/dev/stdout" }
      while io.write(("x"):rep(999), "\n") do pool:poll() end
    ]])
    local run =
      program.run({ "sh", "-c", '"$0" "$1" | head -1', program.LUA, script }, { cwd = dir.path })
    assert.equal("start", log.events(run.stdout)[1].event)
  end)

  it("is refused if its path holds something else, or cannot be made", function()
    local dir <close> = folder.new()
    local script = dir:write("script.lua", "print(1)\n")
    api.contains("it holds something else", api.raised(mw.pool, { log = script }))
    assert.equal("print(1)\n", dir:read "script.lua")
    api.contains("cannot open log", api.raised(mw.pool, { log = dir:file "no/log" }))
    local same = { log = dir:file "a", checkpoint = dir:file "a" }
    api.contains("the checkpoint has that path", api.raised(mw.pool, same))
    script = dir:write("pool.lua", "require('mw').pool()")
    local run = remote.expect(1, remote.mw { "run", "--log", dir:file "no/log", script })
    assert.matches("^mw: [^\n]*cannot open log[^\n]*\n$", run.stderr)
  end)
end)

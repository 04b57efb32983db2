local api = require "spec.api.kit"
local kit = require "spec.status.kit"
local log = require "spec.log.kit"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local remote = require "spec.remote.kit"
local uv = require "spec.support.uv"

local function has_running(count)
  return function(status) return status.stats.running == count and status.progress end
end

local WAITING = [[
  local pool <close> =
    mw.pool { workers = 2, name = "n" .. select(2, require("mw.core").identity()) }
  pool:wait_for(2)
  pool:with { name = "broken" }:submit(error, "a\27[2Jb\nmore"):wait()
  local counter = pool:actor(function() return { wait = gate } end)
  counter:wait()
  local call, held = counter:wait(), pool:with { name = "held" }:submit(gate)
  pool:with { name = "after" }:submit(print, held)
  pool:with { name = "gpu", groups = "gpu" }:submit(print)
  pool:with { name = "huge", cores = 100000 }:submit(print)
  pool:with { name = "team" }:team(2, print)
  for _ = 1, 30 do pool:with { name = "queued" }:submit(gate) end
  ready()
  call:get()
]]

describe("mw status", function()
  it("says why each task waits, and what each worker is on", function()
    local run <close> = kit.start(WAITING)
    local status = run:await_status("both to be busy", function(status)
      return status.workers[1].task and status.workers[2].task
    end)
    local waits = kit.waits(status)
    assert.equal("1 dependency: it waits for task 'held'", waits.after)
    assert.equal('1 group: no ready worker is in group "gpu" (known groups: none)', waits.gpu)
    assert.equal("1 room: no host has 100000 cores", waits.huge)
    assert.equal("1 team: its team needs 2 free workers at once", waits.team)
    assert.matches("^30 busy: ", waits.queued)
    assert.equal(status.stats.unfinished - 2, log.sum(status.waiting, "count"))
    api.contains("actor", table.concat(log.column(status.waiting, "reason"), " "))
    assert.same({ "busy", "busy" }, log.column(status.workers, "state"))
    assert.same({ "broken", "a\27[2Jb\nmore" },
      { status.failures[1].name, status.failures[1].message })

    local text = remote.expect(0, run:mw("status", "n" .. run.pid)).stdout
    assert.matches("\n +1  after +it waits for task 'held'\n", text)
    assert.matches("broken +error +a\\027%[2Jb\n", text)
    assert.is_nil(text:find("\27"))
    api.contains("(pid " .. run.pid, run:mw("status").stdout)
    run:finish(0)
  end)

  it("counts the whole of a map, also what has not been read from its list", function()
    local run <close> = kit.start [[
      local list = {}
      for i = 1, 500000 do list[i] = i end
      local pool <close> = mw.pool { workers = 1 }
      ready()
      pool:map(function(i) return i == 1 and gate() end, list)
    ]]
    local status = run:await_status("the map", has_running(1))
    assert.same({ "map", 0, 500000 },
      { status.progress[1].kind, status.progress[1].done, status.progress[1].total })
    assert.equal(499999, log.sum(status.waiting, "count"))
    run:finish(0)
  end)

  it("answers while the script computes, and says that there is no worker", function()
    local run <close> = kit.start [[
      local pool <close> = mw.pool { workers = 0 }
      for i = 1, 3000 do pool:with { name = "task " .. i }:submit(print) end
      ready()
      gate()
    ]]
    local status = run:status()
    assert.is_nil(status.progress)
    assert.equal("1 workers: the pool has no workers", kit.waits(status)["task 1"])
    assert.same({ 3000, 1001 }, { log.sum(status.waiting, "count"), #status.waiting })
    local text = run:mw("status", run.pid).stdout
    assert.matches("the script is busy elsewhere\n.*\nand 2981 more\n$", text)
    assert.equal(1001,
      api.count("the pool has no workers", run:mw("status", "--all", run.pid).stdout))
    run:finish(0)
  end)

  it("says which parents and throttles hold a workflow's tasks back", function()
    local run <close> = kit.start [[
      local function write(name, text) assert(io.open(name, "w")):write(text):close() end
      write("wait.sh", "until [ -e gate ]; do sleep 0.01; done")
      write("wait.sub", "executable = /bin/sh\narguments = wait.sh\nqueue\n")
      write("a.dag", "JOB a wait.sub\nJOB b wait.sub\nJOB c wait.sub\nPARENT a b CHILD c\n"
        .. "CATEGORY a one\nCATEGORY b one\nMAXJOBS one 1\n")
      local flow = mw.workflow.load("a.dag")
      assert(flow:run { workers = 2, on_worker = function() ready() end }.ok)
    ]]
    local status = run:await_status("a task", has_running(1))
    assert.same({
      b = "1 throttle: its category may run only 1 at once",
      c = "1 dependency: it waits for tasks 'a', 'b'",
    }, kit.waits(status))
    assert.same({ "workflow", 3 }, { status.progress[1].kind, status.progress[1].total })
    run:finish(0)
  end)

  for _, listen in ipairs { "tcp://127.0.0.1:0", "files://shared" } do
    it(("reaches a run at %s with its key, and with no other"):format(listen), function()
      local run <close> = kit.start(([[
        local pool <close> = mw.pool { workers = 0, listen = %q }
        local future = pool:with { name = "lonely" }:submit(print)
        ready(pool.address)
        gate()
        print(future:state())
      ]]):format(listen))
      local status = run:status(run.told)
      assert.same({ tonumber(run.pid), run.told, 0 },
        { status.pid, status.address, #status.workers })
      api.contains("start one with: mw worker", kit.waits(status).lonely)
      local other = remote.write(run.dir:file "other", ("not the key "):rep(4), "600")
      for _, verb in ipairs { "status", "cancel" } do
        local refused = remote.expect(1, run:mw(verb, run.told, "--key-file", other))
        assert.same({ "", true }, { refused.stdout, refused.stderr:find("key") ~= nil })
      end
      api.contains("\nwaiting\n", run:finish(0).stdout)
    end)
  end

  it("is closed to another user of the machine #plain", function()
    if uv.getuid() ~= 0 then return pending("only root can be another user") end
    local run <close> = kit.start(WAITING)
    local function inquire(user)
      return remote.expect(0, program.run { "python3", "-c", table.concat({
        "import os, socket, sys",
        "os.setuid(int(sys.argv[1]))",
        "s = socket.socket(socket.AF_UNIX)",
        "s.connect('\\0mw/0/%s/1' % sys.argv[2])",
        "try: s.send(b'S'); s.shutdown(socket.SHUT_WR); print(s.recv(7).decode())",
        "except OSError: print()",
      }, "\n"), user, run.pid }).stdout
    end
    assert.same({ "\n", '{"pid":\n' }, { inquire("65534"), inquire("0") })
    run:finish(0)
  end)

  it("says what is wrong with a run that is stopped, gone or misnamed", function()
    local run <close> = kit.start(WAITING)
    probe.freeze(run.child.pid)
    for _, verb in ipairs { "status", "cancel" } do
      api.contains("does not answer",
        remote.expect(1, run:mw(verb, run.pid, "--timeout", "0.1")).stderr)
    end
    probe.thaw(run.child.pid)
    assert.equal("running", run:status().state)
    run:finish(0)
    api.contains("you have no run '" .. run.pid, remote.expect(1, run:mw("status", run.pid)).stderr)
    api.contains("bad address", remote.expect(2, run:mw("status", "tcp://nowhere")).stderr)
  end)
end)

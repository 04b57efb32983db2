local await = require "spec.support.await"
local folder = require "spec.support.folder"
local kit = require "spec.clusters.kit"
local probe = require "spec.support.probe"
local program = require "spec.support.program"

local GROUP = " -- -$(cat $TMPDIR/mw-job-%s/pid)"
local ssh = {
  name = "ssh",
  options = { hosts = "full" },
  queue = "grep -las '^/bin/sh.-s.[0-9a-f]\\{16\\}' /proc/[0-9]*/cmdline || true",
  cancel = "kill -s KILL" .. GROUP,
  suspend = "kill -s STOP" .. GROUP,
  continue = "kill -s CONT" .. GROUP,
  vacate = "kill -s TERM" .. GROUP,
}

local WHERE = [[function() return package.searchpath("mw.core", package.cpath) end]]

describe("by ssh", function()
  it("the TSP example is exact while jobs are killed, stopped and told to end", function()
    kit.disturbed_search(ssh)
  end)

  it("a killed run's workers serve the next", function() kit.killed_search(ssh, 3, 3) end)

  it("a killed run with no checkpoint leaves nothing", function()
    local dir <close> = folder.new()
    local master <close> = kit.start(ssh, dir, { hosts = "full,bare", linger = "1h" }, [[
      local pool = mw.pool { launch = launcher }
      pool:wait_for(2)
      print("ready")
      mw.sleep(999)
    ]])
    master:await_output("ready")
    local key = kit.shell("cat $HOME/.config/mw/key"):match("%S+")
    local visible = kit.shell("cat /proc/[0-9]*/cmdline /proc/[0-9]*/environ 2>&1 || true")
    assert.matches("--key-file=", visible, 1, true)
    assert.not_matches(key, visible, 1, true)
    assert.equal("700\n600\n", kit.shell("cd /run/bare/tmp/mw-job-*; stat -c %a . key"))
    master:kill("sigkill")
    await("the jobs to end", function() return kit.shell(ssh.queue) == "" end)
    await("their files to go", function() return #probe.list("/run/bare/tmp") == 0 end)
    kit.expect_nothing_left(ssh, dir)
  end)

  it("a host that has mwlua is sent no bundle", function()
    assert.not_matches("mw%-bundle", kit.ask_worker(ssh, {}, WHERE))
  end)

  it("a host with nothing is sent the bundle, and keeps none of it", function()
    assert.matches("^/tmp/mw%-bundle%-", kit.ask_worker(ssh, { hosts = "bare" }, WHERE))
    assert.same({}, probe.list("/run/bare/tmp"))
  end)

  it("the user's own bundle brings a C module", function()
    local dir <close> = folder.new()
    kit.shell("mw bundle --module lfs -o " .. dir:file("mine"))
    assert.equal("directory", kit.ask_worker(ssh, { hosts = "bare", bundle = dir:file("mine") },
      [[function() return require("lfs").attributes("/", "mode") end]]))
  end)

  it("a host that is down leaves the work to the others", function()
    local dir <close> = folder.new()
    local master <close> = kit.start(ssh, dir,
      { hosts = { "down", "full" }, workers = { min = 0, max = 2 } },
      "local pool <close> = mw.pool { launch = launcher } print(pool:submit(math.abs, -1):get())")
    assert.equal("1\n", kit.succeed(ssh, dir, master))
    assert.matches("ssh down: gave up, .*Connection refused", master.stderr)
  end)

  it("a job that dies at its start is quoted", function()
    assert.matches("ended before it joined %(it exited with status 3%): no such module",
      kit.refusal(ssh, { preamble = "echo no such module >&2; exit 3" }))
  end)
end)

describe("a bundled worker", function()
  it("serves from a root folder with no Lua and no C library", function()
    local dir <close> = folder.new()
    kit.shell("mw bundle -o /run/bare/mw")
    dir:write("helper.lua", "return { twice = function(x) return 2 * x end }")
    local master <close> = program.start_lua([[
      local mw, helper = require "mw", require "helper"
      local pool <close> =
        mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", key_file = "/run/bare/key" }
      print(pool.address)
      print(pool:submit(function(x) return helper.twice(x), io.open("/usr") end, 21):get())
    ]], { cwd = dir.path })
    local worker = program.run { "env", "-i", (kit.shell("command -v chroot"):gsub("\n", "")),
      "/run/bare", "/mw", "worker", master:await_output("(%S+)\n"), "--key-file", "/key" }
    assert.equal(0, worker.status, worker.stderr)
    assert.matches("\n42\tnil\t", master:finish().stdout)
    assert.same({}, probe.list("/run/bare/tmp"))
  end)
end)

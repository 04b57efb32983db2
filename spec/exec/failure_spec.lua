local disk = require "spec.exec.disk"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local site = require "spec.exec.site"

local on_hosts = hosts.where_possible(it, pending)

describe("a command fails", function()
  it("with an exit code that it does not accept, and keeps its result", function()
    site.everywhere(function()
      local s <close> = site.open()
      local failure = s:fail("exit", "exited with status 3:\nno good$",
        { shell = "echo so far; echo no good >&2; exit 3", name = "third" })
      local result = failure.value
      assert.same({ 3, "so far\n", "no good\n" },
        { result.exit_code, result.stdout, result.stderr })
      assert.same({ "third", 1, result.host, s.pool:workers()[1].id },
        { failure.name, failure.attempts, failure.host, failure.worker })
      assert.matches("spec/exec/site.lua:%d+$", failure.submitted)
      assert.equal(3, s:run { shell = "exit 3", accept = 3 }.exit_code)
      assert.equal(1, s:run { "false", accept = { 0, 1 } }.exit_code)
      s:fail("exit", "'true' exited with status 0$", { "true", accept = { 1 } })
    end)
  end)

  it("when a signal kills it, though its worker lives on", function()
    site.everywhere(function()
      local s <close> = site.open()
      for name, number in pairs { TERM = 15, KILL = 9, INT = 2, PIPE = 13, HUP = 1 } do
        local result =
          s:fail("exit", "killed by signal " .. number, { shell = "kill -" .. name .. " $$" }).value
        assert.same({ 128 + number, number }, { result.exit_code, result.signal })
      end
      s:fail("exit", "signal 15", { shell = "kill 0" })
      assert.equal(9, s:run { shell = "kill -9 $$", accept = 137 }.signal)
      assert.equal(0, s.pool:stats().workers_lost)
    end)
  end)

  it("when its program cannot be run", function()
    site.everywhere(function()
      local s <close> = site.open()
      s:fail("error", "cannot run 'no%-such%-program': No such file", { "no-such-program" })
      s:fail("error", "cannot run './text': Permission denied",
        { "./text", inputs = disk.write("text", "echo") })
      s:fail("error", "cannot run 'true': Argument list too long", { "true", ("x"):rep(4 << 20) })
      s:fail("exit", "status 127.*no%-such%-program", { shell = "no-such-program" })
      assert.equal(0, s:run { "true" }.exit_code)
    end)
  end)

  -- Under ThreadSanitizer, so large a result outlasts the deadline on a remote link.
  it("when it prints more than 64 MiB; of its errors the last MiB is kept #plain", function()
    site.in_processes(function()
      local s <close> = site.open()
      s:fail("error", "limit of 64 MiB; give it a file as 'stdout'", { "cat", "/dev/zero" })
      local failure =
        s:fail("exit", "\n499999\n500000$", { shell = "seq 500000 >&2; exit 1" })
      assert.equal(1 << 20, #failure.value.stderr)
      assert.equal("\n500000\n", failure.value.stderr:sub(-8))
      assert.is_true(#failure.message < 4000)
      if kit.variant == "remote" then return end
      assert.equal(64 << 20, #s:run { "head", "-c", 64 << 20, "/dev/zero" }.stdout)
      s:fail("error", "limit of 64 MiB", { "head", "-c", (64 << 20) + 1, "/dev/zero" })
    end)
  end)

  it("only after its retries, each of which starts afresh", function()
    site.everywhere(function()
      local s <close> = site.open()
      local failure = s:fail("exit", "status 1", { shell = "note try; false", retries = 2 })
      assert.same({ 3, "try try try" }, { failure.attempts, disk.take_sorted_notes() })
      s:run { shell = "echo line >> out; ! first try", outputs = "out", retries = 1 }
      assert.same({ out = "line\n" }, disk.tree())
    end)
  end)
end)

describe("a retry", function()
  on_hosts("goes to another host, though the first has a free worker", function()
    kit.run(function()
      local s <close> = site.listen()
      s:add("alpha", { slots = 2 })
      s:add("beta", { slots = 2 })
      for round = 1, 3 do
        local result = s:run { shell = "note $SPEC_HOST; ! first " .. round, retries = 1 }
        local notes = disk.take_notes()
        assert.same({ 2, result.host }, { #notes, notes[2] })
        assert.not_equal(notes[1], notes[2])
      end
    end)
  end)
end)

local disk = require "spec.exec.disk"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local site = require "spec.exec.site"

-- A child, one that ignores TERM, and one in a session of its own.
local TREE = [[
  sleep 999 & mark job $!
  (trap '' TERM; exec sleep 999) & mark job $!
  setsid sleep 999 & mark job $!
  echo so far; echo half > out; mark job; sleep 999]]

describe("a command ends with all its processes, and delivers nothing,", function()
  it("at its timeout, which keeps what it has printed", function()
    site.everywhere(function()
      local s <close> = site.open()
      -- On a busy machine the tree may need more time to grow.
      local timeout = 0.15
      local failure
      repeat
        timeout = 2 * timeout
        os.remove(disk.common("mark-job"))
        failure = s:fail("timeout", "ran past its timeout of",
          { shell = TREE, outputs = "out", timeout = timeout })
        for _, pid in ipairs(disk.marks("job")) do probe.await_end(pid) end
      until #disk.marks("job") == 4
      assert.equal("so far\n", failure.value.stdout)
      assert.same({}, disk.tree())
      local future = s.pool:with { timeout = 0.05, retries = 1 }:exec { "sleep", 999 }
      future:wait()
      assert.same({ "timeout", 2 }, { future:error().kind, future:error().attempts })
    end)
  end)

  it("when it is cancelled, or its pool closes", function()
    site.in_processes(function()
      local s <close> = site.open()
      local future = s.pool:exec { shell = TREE, outputs = "out" }
      disk.await_mark("job", 4)
      future:cancel()
      for _, pid in ipairs(disk.marks("job")) do probe.await_end(pid) end
      assert.equal("cancelled", future:error().kind)
      assert.equal("", s:run { "ls", "-A", inputs = {}, compile = { "true" } }.stdout)

      s.pool:exec { shell = TREE, outputs = "out" }
      disk.await_mark("job", 8)
      assert.equal(1, s.pool:close())
      for _, pid in ipairs(disk.marks("job")) do probe.await_end(pid) end
      assert.same({}, disk.tree())
    end)
  end)
end)

describe("a command's timeout", function()
  it("does not count the time that it takes to compile", function()
    site.in_processes(function()
      local s <close> = site.open()
      local future = s.pool:exec { "sleep", 999, compile = "sleep 0.2; note built", timeout = 0.05 }
      future:wait()
      assert.same({ "timeout", "built" }, { future:error().kind, disk.take_sorted_notes() })
    end)
  end)
end)

describe("what a program leaves running", function()
  it("is ended, and does not hold up its result", function()
    site.everywhere(function()
      local s <close> = site.open()
      assert.equal("done\n", s:run { shell = "sleep 999 & mark job $!; echo done" }.stdout)
      probe.await_end(disk.await_mark("job"))
      s:run { shell = "yes >&2 & mark job $!" }
      probe.await_end(disk.await_mark("job", 2))
    end)
  end)
end)

describe("many commands under a limit of 64 descriptors", function()
  it("leak none", function()
    site.in_processes(function()
      assert(require("hazard").limit_descriptors(64, 64))
      local s <close> = site.open()
      local is_full = kit.variant == "local" and not os.getenv("MW_SPEC_SANITIZER")
      if kit.variant == "local" then s.pool:resize(2) end
      disk.write("in", "text")
      local futures = {}
      for i = 1, is_full and 10000 or 200 do
        futures[i] = s.pool:exec(i > 200 and { "true" }
          or i % 2 == 0 and { "cp", "in", "out", inputs = "in", outputs = { out = "out/" .. i } }
          or { "cat", input = "text", stdout = "out/" .. i })
      end
      for _, future in ipairs(futures) do assert.equal(0, future:get().exit_code) end
      for i = 1, 200 do assert.equal("text", disk.read("out/" .. i)) end
      assert.same({ 0, 0 }, { s.pool:stats().workers_lost, s.pool:stats().retried })
    end)
  end)
end)

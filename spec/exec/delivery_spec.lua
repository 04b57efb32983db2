local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"
local site = require "spec.exec.site"
local uv = require "spec.support.uv"

local on_hosts = hosts.where_possible(it, pending)

describe("half an output never appears", function()
  it("when its program fails or is killed", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("out", "old")
      for _, ending in ipairs { "exit 1", "kill -9 $$" } do
        s:fail("exit", "", { shell = "echo half | tee out new; " .. ending,
          outputs = { "out", "new" }, stdout = "printed" })
      end
      assert.same({ out = "old" }, disk.tree())
    end)
  end)

  it("when another cannot be put in its place", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("a", "old")
      disk.write("b/precious", "kept")
      s:fail("error", "/b.*Is a directory", { "touch", "a", "b", outputs = { "a", "b" } })
      s:fail("error", "Not a directory", { "touch", "c", "d", outputs = { "c", d = "a/d" } })
      s.pool:close()
      assert.same({ a = "old", b = "directory", ["b/precious"] = "kept" }, disk.tree())
    end)
  end)

  it("when its worker is killed; the command ends, and runs again", function()
    site.in_processes(function()
      local s <close> = site.open()
      local future = s.pool:exec { outputs = "out", shell = [[
        echo half >> out; mark worker $PPID; mark shell; await go; echo whole >> out]] }
      local shell = disk.await_mark("shell")
      probe.kill(disk.await_mark("worker"))
      probe.await_end(shell)
      await("its second run", function()
        s.pool:poll()
        return disk.marks("shell")[2]
      end)
      assert.same({}, disk.tree())
      disk.mark("go")
      future:get()
      assert.same({ out = "half\nwhole\n" }, disk.tree())
    end)
  end)

  on_hosts("when its host dies while sending it", function()
    kit.run(function()
      local s <close> = site.listen { lost_after = 1 }
      local host, size = s:add("alpha"), 48 << 20
      local future = s.pool:exec { "head", "-c", size, "/dev/zero", stdout = "out" }
      await("a part to arrive", function() return next(disk.sizes(".", "")) end)
      host:kill()
      assert.is_true((uv.fs_stat("out") or { size = size }).size == size)
      s:add("beta")
      future:get()
      await("the part to go", function() return #probe.list(".") == 1 end)
      assert.same({ out = size }, disk.sizes(".", ""))
    end)
  end)
end)

describe("a frozen worker that is taken for lost, and returns,", function()
  it("does not fail its command if it has no successor", function()
    site.in_processes(function()
      local s <close> = site.open { lost_after = 0.5 }
      local future =
        s.pool:exec { shell = "mark worker $PPID; await go; echo text", stdout = "out" }
      local pid = disk.await_mark("worker")
      local frozen = s.pool:workers()[1]
      probe.freeze(pid)
      await("it to be lost", function() return frozen.state == "lost" end)
      disk.mark("go")
      probe.thaw(pid)
      future:get()
      assert.same({ out = "text\n" }, disk.tree())
    end)
  end)

  it("overwrites nothing that its successor has delivered, and serves again", function()
    site.in_processes(function()
      local s <close> = site.open { lost_after = 0.5 }
      local future = s.pool:exec { outputs = "out", stderr = "err", shell = [[
        if first try; then mark worker $PPID; await go; word=stale; else word=fresh; fi
        echo $word | tee out >&2]] }
      local pid = disk.await_mark("worker")
      local frozen = s.pool:workers()[1]
      probe.freeze(pid)
      if s.host then s:add("beta") else s.pool:resize(2) end
      future:get()
      disk.mark("go")
      probe.thaw(pid)
      await("it to return", function()
        s.pool:poll()
        return frozen.state == "idle"
      end)
      frozen:join("thawed")
      s:run { "true", groups = "thawed" }
      assert.same({ out = "fresh\n", err = "fresh\n" }, disk.tree())
    end)
  end)
end)

describe("a killed master", function()
  it("leaves no command, scratch folder or part of an output", function()
    local running <close> = scenario.start(function()
      local s = site.open { workers = 2 }
      s:run { "true", inputs = disk.write("in", "text"), compile = "cp in built" }
      s:run { outputs = "out", inputs = "in", shell = [[
        echo half > out; setsid sleep 999 & echo $$ > "$TMPDIR/mark-ready"; sleep 999]] }
    end)
    running:await_mark("ready")
    running.child:kill("sigkill")
    running:finish()
    assert.same({ ["in"] = "text" }, disk.tree(running.home:file("home/work")))
  end)
end)

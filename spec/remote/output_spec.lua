local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"

describe("what a remote task prints", function()
  it("reaches the master's own streams before the result does", function()
    local expected = {}
    for n = 1, 30 do expected[n] = ("task %d\nfrom C %d\nmaster %d\n"):format(n, n, n) end
    for _, run in ipairs(cluster.on_each_link(function()
      local site <close> = cluster.open()
      local station = site:add()
      for n = 1, 30 do
        print("master " .. site.pool:submit(function()
          print("task " .. n)
          require("hazard").printf(("from C %d\n"):format(n))
          if n == 9 then io.stderr:write("a warning\n") end
          return n
        end):get())
      end
      assert.equal("", station.stdout)
    end, "^a warning\n$")) do
      assert.equal(table.concat(expected), run.stdout)
    end
  end)

  it("arrives although the task then crashes", function()
    for _, run in ipairs(cluster.on_each_link(function()
      local site <close> = cluster.open()
      site:add()
      site.pool:with { max_crashes = 1 }:submit(function()
        print("last words")
        require("hazard").segfault()
      end):wait()
      print("after")
    end)) do
      assert.equal("last words\nafter\n", run.stdout)
    end
  end)

  it("waits in bounded memory for a slow reader, and comes in whole lines #plain", function()
    kit.run_each({ "IPv4", "files" }, function()
      local LINE, LINES = 1000, 30000
      local script = kit.write(kit.path("master.lua"), ([[
        local probe = require "spec.support.probe"
        local pool <close> = require("mw").pool { workers = 0 }
        io.stderr:write(pool.address, "\n")
        pool:map(function(letter)
          probe.mark("began")
          probe.await_mark("began", 2)
          for _ = 1, %d do print(letter:rep(%d)) end
        end, { "a", "b" })
        probe.await_mark("measured")]]):format(LINES, LINE - 1))
      local ends = uv.pipe()
      local master = kit.start_mw({
        "run", "--listen", cluster.address(), "--key-file", kit.key(), script,
      }, { stdout = ends.write })
      local station = cluster.start_station(kit.await_message(master, "(.-)\n"), { "--slots", 2 })
      for i = 1, 2 do
        local pid = probe.await_mark("began", 2) and probe.marks("began")[i]
        await("a full pipe", function()
          return kit.read(("/proc/%d/syscall"):format(pid)):find("^%d+ 0x1 ")
        end)
      end
      for _ = 1, 2 * LINES do
        local line = ""
        while #line < LINE do line = line .. uv.fs_read(ends.read, LINE - #line) end
        if line ~= line:sub(1, 1):rep(LINE - 1) .. "\n" then error("a line is mixed: " .. line) end
      end
      for _, each in ipairs { master, station } do
        assert.is_true(probe.peak_memory(each.pid) < LINES * LINE)
      end
      probe.mark("measured")
      kit.expect(0, master)
      kit.expect(0, station)
    end)
  end)
end)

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

  it("comes before the result even if it is more than the link carries at once", function()
    for _, run in ipairs(cluster.on_each_link(function()
      local site <close> = cluster.open()
      site:add()
      for _ = 1, 3 do
        site.pool:submit(function() io.write((("x"):rep(99) .. "\n"):rep(8000)) end):get()
        print("done")
      end
    end)) do
      assert(run.stdout == ((("x"):rep(99) .. "\n"):rep(8000) .. "done\n"):rep(3), "out of order")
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
      local ends = uv.pipe()
      local master = cluster.start_master(([[
        pool:map(function(letter)
          probe.mark("began")
          probe.await_mark("began", 2)
          for _ = 1, %d do print(letter:rep(%d)) end
        end, { "a", "b" })
        probe.await_mark("measured")]]):format(LINES, LINE - 1), {}, { stdout = ends.write })
      local station = cluster.start_station(master.address, { "--slots", 2 })
      probe.await_mark("began", 2)
      local function progress()
        local written = {}
        for i, pid in ipairs(probe.marks("began")) do
          written[i] = kit.read(("/proc/%d/io"):format(pid)):match("wchar: (%d+)")
        end
        return table.concat(written, " ")
      end
      await("the workers to be held up", function()
        local before = progress()
        uv.sleep(100)
        return progress() == before
      end)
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

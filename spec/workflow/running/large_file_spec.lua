-- MW_SPEC_FILE_SIZE sets the size, such as 2G, and prints the time and each process's peak memory.
local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"
local units = require "mw.units"
local uv = require "spec.support.uv"

local it = hosts.where_possible(it, pending)

local ASKED = os.getenv("MW_SPEC_FILE_SIZE")
local SIZE, MOST_MEMORY = ASKED and assert(units.bytes(ASKED)) or 64 << 20, 40 << 20

-- A sanitizer takes memory of its own.
describe("a large file #plain", function()
  it("goes to a host and back, and on to another as a transient, in bounded memory", function()
    local running <close> = scenario.start(function()
      local grid <close> = flows.grid()
      do
        local file <close> = assert(io.open("in", "wb"))
        local block = kit.noise((1 << 20) + 7)
        for at = 0, SIZE - 1, #block do assert(file:write(block:sub(1, SIZE - at))) end
      end
      local began = mw.clock()
      grid:add("alpha")
      grid:add("beta")
      local master = grid:start_flow({
        { "copy", "mv in back; ln back t", inputs = "in", outputs = { "back", "t" },
          groups = "alpha" },
        { "sum", "cksum < t", inputs = "t", stdout = "sum", groups = "beta" },
        { "hold", "mark passed; await measured", after = "sum" },
      }, { "t" })
      repeat
        mw.sleep(0.02)
        uv.run("nowait")
      until master.status or disk.marks("passed")[1]
      assert(not master.status, master.stderr)
      print(("%d MiB in %.1f s"):format(SIZE >> 20, mw.clock() - began))
      local names = { [master.pid] = "the master" }
      for _, host in ipairs(grid.hosts) do
        for _, pid in ipairs(host:processes()) do
          if probe.status(pid, "PPid") == tostring(host.station.pid) then
            names[pid] = "the worker of " .. host.name
          end
        end
        names[host.station.pid] = "the station of " .. host.name
      end
      for pid, name in pairs(names) do
        local line = ("%s took %.1f MiB"):format(name, probe.peak_memory(pid) / (1 << 20))
        print(line)
        assert(probe.peak_memory(pid) < MOST_MEMORY, line)
      end
      disk.mark("measured")
      kit.expect(0, master)
      kit.expect(0, program.run { "cmp", "in", "back" })
      assert.equal(program.run { "sh", "-c", "cksum < in" }.stdout, disk.read("sum"))
      assert.is_false(disk.exists("t"))
    end)
    -- The deadline of a wait is meant for the modest size.
    for _ = 1, SIZE // (256 << 20) do
      pcall(await, "its end", function() return running.child.status end)
    end
    local run = running:succeed()
    assert.equal(5, select(2, run.stdout:gsub(" took ", "")))
    if ASKED then print("\n" .. run.stdout) end
  end)
end)

local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

describe("the module, as a guest in a program,", function()
  it("makes no globals, on the master or on a worker", function()
    local run = scenario.run [[
      local known = {}
      for name in pairs(_G) do known[name] = true end
      local function list_new()
        for name in pairs(require "_G") do
          if not known[name] then print(name) end
        end
      end
      local mw = require "mw"
      for _, transport in ipairs { "shm", "ipc", "inline" } do
        local pool <close> = mw.pool { workers = 1, transport = transport }
        pool:submit(error, {}):wait()
        pool:submit(function() return mw.map(math.abs, { 1 }) end):get()
        pool:submit(list_new):get()
      end
      list_new()
    ]]
    assert.equal("", run.stdout)
  end)

  it("leaves the handling of signals as it was", function()
    scenario.run(function()
      local function handling()
        local masks = {}
        -- The C library keeps the signals above 31 for its threads.
        for _, field in ipairs { "SigBlk", "SigIgn", "SigCgt" } do
          masks[field] = tonumber(probe.status("self", field), 16) & 0x7fffffff
        end
        return masks
      end
      local before = handling()
      local pool = mw.pool { workers = 1 }
      pool:submit(print):get()
      assert.same(before, handling())
      pool:close()
      assert.same(before, handling())
    end)
  end)

  it("does not reap the program's own children", function()
    scenario.run(function()
      local pipe = probe.shell(io.popen, "echo $$; exit 7")
      probe.await_end(pipe:read("n"))
      local pool = mw.pool { workers = 2 }
      pool:with { max_crashes = 2 }:submit(os.exit, 3):wait()
      pool:close()
      assert.equal(7, select(3, pipe:close()))
    end)
  end)

  it("does not hold the program's pipes open", function()
    scenario.run(function()
      local ends = uv.pipe({ nonblock = true }, {})
      local inheritable = io.open("/proc/self/fd/" .. ends.write, "w")
      local pool <close> = mw.pool { workers = 1 }
      pool:wait_for(1)
      inheritable:close()
      uv.fs_close(ends.write)
      assert.equal("", uv.fs_read(ends.read, 1))
    end)
  end)

  it("survives crashes where the program ignores SIGCHLD", function()
    scenario.run(function()
      require("hazard").ignore_children()
      local pool <close> = mw.pool { workers = 1 }
      local future = pool:with { max_crashes = 2 }:submit(os.exit, 3)
      assert.equal("crash", future:wait() and future:error().kind)
      assert.same({ true, "exit", 0 }, { pool:submit(probe.shell, os.execute, "true"):get() })
    end)
  end)

  -- A sanitizer's exit handler finds fault with the threads that the fork left behind.
  it("keeps its workers when a forked child of the program exits #plain", function()
    local run = scenario.run(function()
      local hazard = require "hazard"
      local pool <close> = mw.pool { workers = 1 }
      local future = pool:submit(function() return probe.await_mark("go") end)
      assert.equal(5, hazard.reap(hazard.fork_quitter(5)))
      probe.mark("go", 42)
      assert.equal(42, future:get())
    end)
    assert.equal("", run.stderr)
  end)

  it("runs several pools, each untouched by the others' crashes and ends", function()
    scenario.run(function()
      local pools, futures = {}, {}
      for i = 1, 3 do
        pools[i] = mw.pool { workers = 1 }
        futures[i] = pools[i]:submit(function() return probe.await_mark("go") + i end)
      end
      pools[1]:close()
      pools[2]:wait_for(1)
      probe.kill(pools[2]:workers()[1].pid)
      probe.mark("go", 10)
      assert.equal("cancelled", futures[1]:state())
      assert.same({ 12, 13 }, { futures[2]:get(), futures[3]:get() })
      assert.equal(0, pools[3]:stats().workers_lost)
    end)
  end)
end)

local await = require "spec.support.await"
local mw = require "mw"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local remote = require "spec.remote.kit"
local scenario = require "spec.support.scenario"

-- A worker that has a channel maps its rings beside its page.
local PRELUDE = [[
  local mw = require "mw"
  local function shared_maps()
    local file <close> = assert(io.open("/proc/self/maps"))
    return select(2, file:read("a"):gsub("/memfd:mw ", ""))
  end
]]

local function output_of(source, options)
  options = options or {}
  options.env = { MW_TRANSPORT = "" }
  local run = scenario.run(PRELUDE .. source, options)
  assert.equal("", run.stderr)
  return run.stdout
end

describe("shared memory", function()
  it("links local workers, unless ipc is asked for, and goes with them", function()
    assert.equal("2\t1\t0\n", output_of [[
      local usual, other = mw.pool { workers = 1 }, mw.pool { workers = 1, transport = "ipc" }
      local first, second = usual:submit(shared_maps):get(), other:submit(shared_maps):get()
      usual:close()
      other:close()
      print(first, second, shared_maps())
    ]])
  end)

  it("links the workers of `mw worker` too, unless its own variable asks for ipc", function()
    remote.run(function()
      local key = remote.key()
      local pool <close> = mw.pool { workers = 0, listen = "tcp://127.0.0.1:0", key_file = key }
      for transport, maps in pairs { shm = 2, ipc = 1 } do
        local station <close> = remote.start_mw(
          { "worker", pool.address, "--slots", 1, "--group", transport, "--key-file", key },
          { env = { MW_TRANSPORT = transport } })
        assert.equal(maps, remote.get(pool:with { groups = { transport } }:submit(function()
          local file <close> = assert(io.open("/proc/self/maps"))
          return select(2, file:read("a"):gsub("/memfd:mw ", ""))
        end)))
        station:kill("sigterm")
        station:finish()
      end
    end)
  end)

  it("gives way to ipc under a limit on the size of files #plain", function()
    local words = { "sh", "-c", 'ulimit -f 100; exec "$@"', "sh", program.LUA }
    assert.equal("1\n", output_of("print(mw.submit(shared_maps):get())", { words = words }))
  end)

  it("reaches a worker whose wrapper passes on only descriptors 3 and 4 #plain", function()
    assert.equal("2\n", output_of(([[
      local command = { "sh", "-c", 'exec "$@" 5>&- 6>&- 7>&- 8>&- 9>&-', "sh", %q, "-lmw.boot" }
      local pool <close> = mw.pool { workers = 1, command = command }
      print(pool:submit(shared_maps):get())
    ]]):format(program.LUA)))
  end)

  it("is hidden from a task's programs #plain", function()
    assert.equal("0\n", output_of [[
      print(mw.submit(function()
        local listing <close> = assert(io.popen("ls -l /proc/self/fd/"))
        local text = assert(listing:read("a"):match(".*pipe.*"))
        return select(2, text:gsub("eventfd", "")) + select(2, text:gsub("memfd", ""))
      end):get())
    ]])
  end)

  it("carries more than it holds, though either end stops reading", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1, transport = "shm", lost_after = 1000 }
      local text = ("0123456789abcdef"):rep(1 << 19)
      assert(pool:wait_for(1))
      local pid = pool:workers()[1].pid
      probe.freeze(pid)
      local future = pool:submit(function(given) return given .. given end, text)
      await("the ring to fill", function() return pool:stats().bytes_sent > 1 << 20 end)
      assert.is_true(pool:stats().bytes_sent < #text)
      probe.thaw(pid)
      assert(future:get() == text .. text)
    end)
  end)

  it("loses nothing by a worker that is killed with half its result written", function()
    local running <close> = scenario.start(function()
      local pool <close> = mw.pool { workers = 2, transport = "shm", lost_after = 1000 }
      local function large()
        if probe.marks("worker")[1] then return ("b"):rep(8 << 20) end
        probe.mark("worker")
        probe.await_mark("frozen")
        return ("a"):rep(8 << 20)
      end
      assert(pool:submit(large):get() == ("b"):rep(8 << 20))
      assert.same({ 1, 2, 3 }, pool:map(math.abs, { -1, -2, -3 }))
      assert.same({ 1, 4 }, { pool:stats().workers_lost, pool:stats().done })
    end)
    local worker = running:await_mark("worker")
    probe.freeze(running.child.pid)
    running:mark("frozen")
    await("its ring to fill", function()
      return tonumber(probe.status(worker, "RssShmem")) > 500
    end)
    probe.kill(worker)
    probe.await_end(worker)
    probe.thaw(running.child.pid)
    running:succeed()
  end)
end)

-- What a shortage, or a lesser disk, must not do to a pool.
local folder = require "spec.support.folder"
local mw = require "mw"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"

describe("a pool #plain", function()
  it("goes on while no megabyte is free, if it needs none", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      assert.equal(1, pool:submit(math.abs, -1):get())
      local hoard = {}
      local nap = pool:submit(mw.sleep, 2) -- long enough for three looks at the memory
      pcall(function()
        while true do hoard[#hoard + 1] = ("x"):rep(300 << 10) end
      end)
      hoard[10], hoard[20], hoard[30] = false, false, false
      collectgarbage()
      nap:wait()
      assert.is_true(#hoard > 30)
      assert.equal("done", nap:state())
    end, { env = { MALLOC_ARENA_MAX = 1 }, words = { "prlimit", "--as=209715200", program.LUA } })
  end)

  it("that is spoiled keeps the results that it has", function()
    scenario.run(function()
      local pool = mw.pool { workers = 1 }
      local finished, open = pool:submit(math.abs, -1), pool:submit(mw.sleep, 1000)
      finished:wait()
      pool._engine:spoil()
      assert.matches("out of memory", tostring(select(2, pcall(open.get, open))))
      assert.equal(1, finished:get())
    end)
  end)

  it("enrols its workers and calls back, whichever guard of a wait cannot be made", function()
    scenario.run(function()
      local function fail_guard(left, action)
        debug.sethook(function()
          if debug.getinfo(2, "f").func ~= setmetatable then return end
          left = left - 1
          if left == 0 then error("not enough memory", 0) end
        end, "c")
        pcall(action)
        debug.sethook()
        return left <= 0
      end
      for turn = 1, math.maxinteger do
        local pool <close> = mw.pool { workers = 1, on_worker = function() end }
        local future, calls = pool:submit(math.abs, -1), 0
        future:on_done(function() calls = calls + 1 end)
        local has_failed = fail_guard(turn, function() future:wait(20) end)
        assert.equal(1, future:get(20))
        assert.equal(2, pool:submit(math.abs, -2):get())
        pool:poll()
        assert.equal(1, calls)
        if not has_failed then return assert.is_true(turn > 3) end
      end
    end)
  end)

  it("replaces folders side by side on a disk that cannot swap names", function()
    local home <close> = folder.new()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 4 }
      for round = 1, 4 do
        local futures = {}
        for i = 1, 20 do
          futures[i] = pool:exec { shell = ("echo %d >%d/f"):format(round, i), outputs = i .. "/" }
        end
        for i, future in ipairs(futures) do
          future:get()
          local file <close> = assert(io.open(i .. "/f"))
          assert.equal(round, file:read("n"))
        end
      end
    end, { cwd = home.path, env = {
      DISK_FAULT = "no-exchange 0", LD_PRELOAD = "faulty_disk.so",
      LD_LIBRARY_PATH = scenario.fixture("faulty_disk.so"):match("^(.*)/"),
    } })
  end)
end)

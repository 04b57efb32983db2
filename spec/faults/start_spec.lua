local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("workers that cannot start", function()
  for _, case in ipairs {
    {
      "die at once",
      "command = { arg[-1], '-e', 'io.stderr:write[[no licence]] os.exit(7)' }",
      "status 7.*no licence",
    },
    { "do not exist", "command = { '/no/such/program' }", "/no/such/program.*No such file" },
    { "raise in init", "init = function() error('no database') end", "'init'.*no database" },
    { "crash in init", "init = function() require('hazard').segfault() end", "signal 11" },
    { "raise in benchmark", "benchmark = function() error('no GPU') end", "'benchmark'.*no GPU" },
  } do
    local what, option, cause = table.unpack(case)
    it(("because they %s are given up, and the tasks fail with the cause"):format(what), function()
      local run = scenario.run(function()
        local pool <close> = mw.pool(load(("return { workers = 1, %s }"):format(option))())
        local failure = select(2, pcall(pool.map, pool, math.abs, { 1, 2 }))
        assert.equal("unschedulable", failure.kind)
        assert.matches(cause, failure.message)
        assert.is_false(pool:wait_for(1))
        assert.matches(cause, select(2, pcall(pool.map, pool, math.abs, { 3 })).message)
      end)
      assert.matches("mw: workers cannot start: .*" .. cause, run.stderr)
      assert.equal(1, select(2, run.stderr:gsub("cannot start", "")))
    end)
  end

  it("are tried a few times, with growing pauses", function()
    scenario.run(function()
      local function init()
        probe.mark("try", mw.clock() * 1000 // 1)
        error("not yet")
      end
      local pool <close> = mw.pool { workers = 1, init = init }
      assert.is_false(pool:wait_for(1))
      local times = probe.marks("try")
      assert.equal(4, #times)
      for i = 2, #times do assert.is_true(times[i] - times[i - 1] >= 25 << (i - 1)) end
    end)
  end)

  it("cost no task if they succeed at a later try", function()
    scenario.run(function()
      local function init()
        probe.mark("try")
        if #probe.marks("try") < 3 then os.exit(1) end
      end
      local pool <close> = mw.pool { workers = 1, init = init }
      assert.equal(1, pool:submit(function() return mw.current().attempt end):get())
    end)
  end)

  it("are tried again when one that did start dies", function()
    scenario.run(function()
      local function take_only_seat()
        local holder = probe.marks("seat")[#probe.marks("seat")]
        if holder and probe.is_alive(holder) then error("no seat") end
        probe.mark("seat")
      end
      local pool <close> = mw.pool { workers = 1, init = take_only_seat }
      pool:wait_for(1)
      pool:resize(2)
      assert.is_false(pool:wait_for(2))
      probe.kill(probe.await_mark("seat"))
      assert.equal(2, pool:submit(math.abs, -2):get())
    end)
  end)

  it("are tried again after a reload", function()
    scenario.run(function()
      local function init() return probe.marks("mended")[1] or error("broken") end
      local pool <close> = mw.pool { workers = 1, init = init }
      assert.is_false(pool:wait_for(1))
      probe.mark("mended")
      pool:reload()
      assert.equal(2, pool:submit(math.abs, -2):get())
    end)
  end)
end)

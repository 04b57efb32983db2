local kit = require "spec.nested.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a task's own tasks, beside idle workers,", function()
  it("see and set the globals of their parent, in the order of the calls", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local parent = load [[
        local mw, items = require "mw", ...
        local futures, constants = {}, {}
        for i = 1, 2 do
          STEP = i
          futures[i] = mw.submit(function() return STEP end)
        end
        for i = 1, 300 do constants[i] = i .. ".5" end
        local far = "local _ = {" .. table.concat(constants, ",") .. "} FAR = (FAR or 0) + 1"
        for _, code in ipairs { "NEAR = (NEAR or 0) + 1", "_G.VIA = (_G.VIA or 0) + 1", far } do
          local count = load(code)
          mw.map(function() mw.sleep(0.005) count() end, items)
        end
        return { futures[1]:get(), futures[2]:get(), NEAR, VIA, FAR }
      ]]
      assert.same({ 1, 2, 8, 8, 8 }, pool:submit(parent, probe.range(8)):get())
    end)
  end)

  it("still move if they only read globals that all workers have or lack", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local child = load(("return math.abs(%s or -1)"):format(("LONG"):rep(20)))
      assert.equal(1, pool:submit(function() return kit.elsewhere(nil, child):get() end):get())
    end)
  end)

  it("do not pile up their arguments until their parent waits", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 1 }
      assert.is_true(pool:submit(function()
        local large = ("x"):rep(8 << 20)
        mw.submit(probe.mark, "first")
        for _ = 1, 9 do mw.submit(string.len, large) end
        return #probe.marks("first") == 1
      end):get())
    end)
  end)

  it("see the plain fields of a module as their parent has set them", function()
    scenario.run(function()
      local pool <close> = kit.pool { workers = 2 }
      local items, folder = probe.range(6), os.getenv("TMPDIR")
      package.path = folder .. "/?.lua;" .. package.path
      for _, name in ipairs { "captured", "required" } do
        local file <close> = assert(io.open(("%s/%s.lua"):format(folder, name), "w"))
        file:write [[
          local m = { scale = 1 }
          function m.times(x) return require("mw").sleep(0.01) or m.scale * x end
          return m
        ]]
      end
      local captured = require "captured"
      assert.same({ 1, 2, 3 }, pool:submit(function()
        local seen = { kit.elsewhere(nil, captured.times, 1) }
        for i = 2, 3 do
          captured.scale = i
          seen[i] = mw.submit(captured.times, 1)
        end
        captured.scale = 1
        return { seen[1]:get(), seen[2]:get(), seen[3]:get() }
      end):get())
      assert.same({ 2, 4, 6, 8, 10, 12 }, pool:submit(function()
        local required = require "required"
        required.scale = 2
        return mw.map(required.times, items)
      end):get())
    end)
  end)
end)

local kit = require "spec.api.kit"
local mw = require "mw"
local signals = require "spec.api.signals"
local transports = require "spec.support.transports"

local function data() return mw.current().data end

for _, transport in ipairs(transports) do
  local function pool_with(options)
    options.transport, options.workers = transport, options.workers or 1
    return mw.pool(options)
  end

  describe(("a worker's set-up (%s)"):format(transport), function()
    it("is benchmark, on_worker and init, once and before any task", function()
      local flags <close> = signals.new()
      local pool <close> = pool_with {
        benchmark = function()
          flags:log("benchmark")
          return { speed = 2 }
        end,
        on_worker = function(worker)
          flags:log("on_worker")
          return worker.benchmark.speed * 10
        end,
        init = function(given)
          flags:log("init")
          return given + 1
        end,
      }
      assert.same({ 21, 21 }, pool:map(function() return flags:log("task") or data() end, { 1, 2 }))
      assert.equal("benchmark on_worker init task task", flags:logged())
    end)

    it("keeps on_worker's data unless init returns something", function()
      local cases = { { function() end, "given" }, { function() return false end, false } }
      for _, case in ipairs(cases) do
        local pool <close> = pool_with { on_worker = function() return "given" end, init = case[1] }
        assert.equal(case[2], pool:submit(data):get())
      end
    end)

    it("may leave data that could never travel", function()
      local pool <close> = pool_with { init = io.tmpfile }
      assert.equal("file", pool:submit(function() return io.type(data()) end):get())
    end)

    it("gives each worker its own data, later workers too", function()
      local met = 0
      local pool <close> = pool_with {
        on_worker = function(worker)
          met = met + 1
          worker:join(worker.id)
          return worker.id
        end,
      }
      pool:wait_for(1)
      pool:resize(3)
      pool:wait_for(3)
      for _, worker in ipairs(pool:workers()) do
        assert.equal(worker.id, pool:with { groups = worker.id }:submit(data):get())
      end
      assert.equal(3, met)
    end)

    it("raises an error of on_worker in the wait, and tries again in the next", function()
      local calls = 0
      local pool <close> = pool_with {
        on_worker = function()
          calls = calls + 1
          return calls > 1 and calls or error("not now", 0)
        end,
      }
      local future = pool:submit(data)
      assert.equal("not now", kit.raised(future.get, future))
      assert.equal(2, future:get())
    end)

    it("is refused at once if init cannot travel", function()
      local log = io.stdout
      kit.contains("'log' in the 'init' function",
        kit.raised(pool_with, { init = function() return log end }))
    end)
  end)
end

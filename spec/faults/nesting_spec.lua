local mw = require "mw"
local scenario = require "spec.support.scenario"

describe("a task that submits a task and waits, on a pool of one,", function()
  it("completes, at any depth", function()
    scenario.run(function()
      local function fibonacci(n)
        if n < 2 then return n end
        local first = mw.submit(fibonacci, n - 1)
        return mw.map(fibonacci, { n - 2 })[1] + first:get()
      end
      local pool <close> = mw.pool { workers = 1 }
      assert.equal(21, pool:submit(fibonacci, 8):get())
    end)
  end)

  it("is the one that is charged when the inner task crashes", function()
    scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      local function outer() return mw.submit(os.exit, 3):get() end
      local future = pool:with { max_crashes = 2 }:submit(outer)
      future:wait()
      assert.same({ "crash", 2 }, { future:error().kind, future:error().attempts })
    end)
  end)
end)

local await = require "spec.support.await"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local tree = require "spec.sites.tree"

describe("a site's past performance", function()
  it("is kept in the history, and weighs its workers from the start of the next run", function()
    kit.run(function()
      local function run(work)
        local all <close> = cluster.open { history = kit.path("times"), pattern = "fastest" }
        for _, site in ipairs { "slow", "quick" } do
          tree.add_manager(all, site, { "--slots", 1 })
        end
        local workers = all:await_workers(2)
        await("their vitals", function() return workers[1].flops and workers[2].flops end)
        return work(all.pool, workers[1], workers[2])
      end
      run(function(pool)
        pool:map(function() mw.sleep(mw.current().site == "slow" and 0.2 or 0.005) end,
          probe.range(300))
      end)
      run(function(pool, slow, quick)
        assert.is_true(quick._speed > 2 * slow._speed, quick._speed / slow._speed)
        assert.equal("quick", pool:submit(function() return mw.current().site end):get())
      end)
    end)
  end)
end)

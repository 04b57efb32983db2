local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

-- The peak depends on when Lua's collector runs, so it has a ceiling and is not compared over time.
local MOST_PEAK, MOST_LIVE = 64 << 20, 16 << 20

describe("memory stays flat on both sides #plain", function()
  for _, case in ipairs {
    { "a million distinct closures", 100, "local n = ... return function() return n end" },
    { "100,000 functions with distinct code", 10, "return load('return ' .. ...)" },
  } do
    local what, rounds, maker = table.unpack(case)
    it(("when %s are submitted and their futures dropped"):format(what), function()
      local running <close> = scenario.start(function()
        local pool <close> = mw.pool { workers = 1 }
        local make, made, worker = load(maker), 0, pool:workers()[1].pid
        local function live_bytes()
          for _ = 1, 3 do collectgarbage() end
          return 1024 * collectgarbage("count")
        end
        for round = 1, rounds do
          for _ = 1, 5 do
            for n = made + 1, made + 1999 do pool:submit(make(n)) end
            made = made + 2000
            assert(pool:submit(make(made)):get() == made)
          end
          probe.mark("round", round)
        end
        local peaks = { probe.peak_memory("self"), probe.peak_memory(worker) }
        for side, live in ipairs { live_bytes(), pool:submit(live_bytes):get() } do
          assert(peaks[side] < MOST_PEAK, ("side %d peaked at %d bytes"):format(side, peaks[side]))
          assert(live < MOST_LIVE, ("side %d holds %d bytes"):format(side, live))
        end
        assert.equal(made + 1, pool:stats().done)
      end)
      -- Each round has a deadline of its own, so that a slow machine is not taken for a hang.
      for round = 1, rounds do running:await_mark("round", round) end
      running:succeed()
    end)
  end
end)

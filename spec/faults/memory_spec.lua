local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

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
        local function peaks_after(count)
          for batch = 1, count * 5 do
            for n = made + 1, made + 1999 do pool:submit(make(n)) end
            made = made + 2000
            assert(pool:submit(make(made)):get() == made)
            if batch % 5 == 0 then probe.mark("round") end
          end
          return probe.peak_memory("self"), probe.peak_memory(worker)
        end
        local early = { peaks_after(rounds // 5) }
        for side, late in ipairs { peaks_after(rounds - rounds // 5) } do
          assert(late < early[side] + (8 << 20), ("from %d to %d bytes"):format(early[side], late))
        end
        assert.equal(made, pool:stats().done)
      end)
      -- Each round has a deadline of its own, so that a slow machine is not taken for a hang.
      for round = 1, rounds do running:await_mark("round", round) end
      running:succeed()
    end)
  end
end)

-- A seeded sample of the sweeps of `make exhaust`.
require "mw"
local sweep = require "spec.exhaustion.sweep"

local WIDTH = 4

-- Each pick is a sweep, a span, and a share of the sweep's calls.
local function try_all(picks)
  local verdicts, taken = {}, 0
  sweep.together(WIDTH, function()
    taken = taken + 1
    local pick = picks[taken]
    return pick and function()
      local census = sweep.try(pick.sweep, "once", 0)
      verdicts[#verdicts + 1] = census
      for _, span in ipairs { "once", "onward" } do
        local verdict = sweep.try(pick.sweep, span, 1 + math.floor(pick[span] * census.calls))
        verdicts[#verdicts + 1] = verdict
      end
    end
  end)
  return verdicts
end

describe("a run ends in the right answer or a clear error, and loses nothing #plain", function()
  for _, kind in ipairs { "core", "bindings", "no-space", "io-error" } do
    it(("when a call of the kind '%s' fails"):format(kind), function()
      math.randomseed(1)
      local picks, struck = {}, 0
      for _, each in ipairs(sweep.list()) do
        if each.kind == kind then
          picks[#picks + 1] = { sweep = each, once = math.random(), onward = math.random() }
        end
      end
      for _, verdict in ipairs(try_all(picks)) do
        if verdict.why then error(sweep.describe(verdict), 0) end
        if verdict.stack then struck = struck + 1 end
      end
      assert(struck >= #picks, "too few calls have failed")
    end)
  end
end)

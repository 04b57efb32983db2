-- Both sides of every limit. Beside the fields that trial.lua names, a case has:
--   limit     the largest size that must work
--   past      the least that must not; by default one more
--   far       a size far past it
--   refusal   a text that the error must hold. With none, `try` checks what happens instead
--   cap       MiB of address space for each process, near the limit
--   far_cap   the same far past it
--   is_heavy  it is left to `make limits`
local trial = require "spec.limits.trial"

local sides = { cases = trial.cases("edges", { "pool", "commands", "adl", "dagman", "files" }) }

local CAP = 128

local function judge(outcome, refusal)
  if outcome.fault or not refusal then return outcome.fault or outcome.refusal end
  if not outcome.refusal then return "it was not refused" end
  if outcome.refusal:find(refusal, 1, true) then return nil end
  return ("the refusal lacks %q: %s"):format(refusal, outcome.refusal)
end

-- Returns the outcomes at the limit, past it and far past it; or nil and what went wrong.
function sides.try(case)
  local outcomes = {}
  for side, size in ipairs { case.limit, case.past or case.limit + 1, case.far } do
    outcomes[side] = trial.run(case, size, side == 3 and (case.far_cap or CAP) or case.cap or CAP)
    local fault = judge(outcomes[side], side > 1 and case.refusal)
    if fault then return nil, ("at %d: %s"):format(size, fault) end
  end
  return outcomes
end

return sides

-- The times at which a run lost a worker: it died, or fell silent.
local words = require "mw.report.words"

---@param run mw.LoggedRun
---@return { lane: mw.Lane, time: number, reason: string }[] losses in order of time
return function(run)
  local losses = {}
  for _, lane in ipairs(run.lanes) do
    local was_silent = false
    for i, change in ipairs(lane.changes) do
      local is_silent = change.state == "lost" or change.state == "suspended"
      if not was_silent and (is_silent or change.state == "died") then
        local reason = change.reason or is_silent and "it fell silent" or "it died"
        local sequel = is_silent and lane.changes[i + 1]
        if sequel and sequel.state == "ready" then
          reason = ("%s, and came back %s later"):format(reason,
            words.time(sequel.time - change.time))
        end
        losses[#losses + 1] = {
          lane = lane, time = change.time, reason = reason:gsub("^its worker", "it"),
        }
      end
      was_silent = is_silent
    end
  end
  table.sort(losses, function(a, b)
    if a.time ~= b.time then return a.time < b.time end
    return a.lane.id < b.lane.id
  end)
  return losses
end

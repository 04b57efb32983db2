-- Finds the spans that the log has among its successes, though their step had no use of them.
local sampling = require "mw.report.sampling"

---The log does not tell a step's retries from its several jobs. But those are submitted together,
---and a retry only once the job before it has ended. Without evidence, a job counts as work.
---@param run mw.LoggedRun
---@param rows integer[] of one turn
---@return boolean
local function are_retries(run, rows)
  local from, to = run.spans.from, run.spans.to
  for i = 2, #rows do
    if from[rows[i]] < to[rows[i - 1]] then return false end
  end
  local first, last = rows[1], rows[#rows]
  local before = sampling.last_within(run.samples, from[first], to[first])
  local sampled_by = math.min(from[last] + sampling.lag(from[last]), to[last])
  local after = sampling.last_within(run.samples, to[first], sampled_by)
  return before ~= nil and after ~= nil and after.submitted - before.submitted >= #rows - 1
end

---@param run mw.LoggedRun
return function(run)
  local outcome = run.spans.outcome
  for _, step in ipairs(run.steps) do
    for _, turn in ipairs(step.turns) do
      local rows = turn.rows
      if turn.state == "failed" then
        for _, row in ipairs(rows) do outcome[row] = outcome[row] or "failed" end
      elseif rows[2] and are_retries(run, rows) then
        for i = 1, #rows - 1 do outcome[rows[i]] = outcome[rows[i]] or "retried" end
      end
    end
  end
end

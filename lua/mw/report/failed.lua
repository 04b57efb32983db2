-- All that failed in a run. A step can fail though its task did not, as when a later script fails.

---@param run mw.LoggedRun
---@return table[] failures in the form of the log's
return function(run)
  local failures, is_told = {}, {}
  for i, failure in ipairs(run.failures) do
    failures[i], is_told[failure.name or ""] = failure, true
  end
  for _, step in ipairs(run.steps) do
    local is_skipped = step.state == "skipped"
    if (is_skipped or step.state == "failed") and not is_told[step.name] then
      failures[#failures + 1] = {
        time = step.turns[#step.turns].to, name = step.name, message = step.message,
        kind = is_skipped and "dependency" or "step",
      }
    end
  end
  return failures
end

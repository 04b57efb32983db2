-- Where the time went, in sentences.
local html = require "mw.report.html"
local spread = require "mw.report.spread"
local words = require "mw.report.words"

local tag, time = html.tag, words.time

-- Tenths of a percent, from which a part is worth a closer look.
local NOTABLE = 30

local OUTCOMES = {
  error = "raised an error", timeout = "timed out", crash = "died with the worker",
  lost = "went with a lost worker", cancelled = "got cancelled",
  failed = "belonged to a step that failed", retried = "had to be retried",
}

---@param account mw.Account
---@return number seconds of all workers, each counted once while its tasks overlap
local function worked(account) return (account.parts.working or 0) * account.peak end

---Whether workers ran tasks while others of theirs waited, beyond what the clocks' error explains.
---@param subject mw.Subject
---@return boolean
local function has_nesting(subject)
  local seconds = 0
  for _, kind in ipairs(subject.run.kinds) do seconds = seconds + kind.times.seconds end
  return seconds > 1.02 * worked(subject.account)
end

---A team is one task with several spans, and a step may have several too.
---@param subject mw.Subject
local function on_work(subject)
  local kinds, tally, all = subject.run.kinds, subject.run.tally, spread.of_all(subject.run.kinds)
  if all.count == 0 then return "" end
  local text = ("%s took %s of workers' time"):format(all.count > tally.done and "Tasks"
    or words.some(all.count, "task"), time(worked(subject.account)))
  if has_nesting(subject) then
    return text .. ". That includes time in which tasks waited for others."
  end
  local most = kinds[1]
  for _, kind in ipairs(kinds) do
    if kind.times.seconds > most.times.seconds then most = kind end
  end
  if #kinds == 1 or most.times.seconds < all.seconds / 4 then return text .. "." end
  return ("%s, %s of it in %s."):format(text, words.percent(most.times.seconds, all.seconds),
    words.short(most.title))
end

---@param subject mw.Subject
local function on_losses(subject)
  local spans, counts, clauses = subject.run.spans, {}, {}
  for row, outcome in pairs(spans.outcome) do
    local phrase = OUTCOMES[outcome] or "ended otherwise"
    counts[phrase] = (counts[phrase] or 0) + spans.count[row]
  end
  for phrase in pairs(counts) do clauses[#clauses + 1] = phrase end
  table.sort(clauses)
  for i, phrase in ipairs(clauses) do
    clauses[i] = (i == 1 and words.some(counts[phrase], "attempt") or words.count(counts[phrase]))
      .. " " .. phrase
  end
  return words.list(clauses) .. "."
end

---@param subject mw.Subject
local function on_workers(subject)
  local account = subject.account
  if account.peak == 0 then return "Tasks were ready, but no worker ever came." end
  local text = "Tasks were ready, but workers had yet to start or had gone."
  if account.mean > 0.95 * account.size or account.size == 1 then return text end
  return ("%s On average, %s of the %s were there."):format(text, words.number(account.mean),
    words.count(account.size))
end

---@param subject mw.Subject
local function on_overhead(subject)
  local text = "Workers were between short tasks, while those and their results travelled."
  local all = spread.of_all(subject.run.kinds)
  if all.count == 0 then return text end
  return ("%s Half of the tasks took %s or less; more work in each would cut this."):format(text,
    time(spread.quantile(all, 0.5)))
end

---@param subject mw.Subject
local function on_dependencies(subject)
  local flow = subject.flow
  local text = "Workers were free, but the tasks that remained waited for others"
    .. (flow and "." or ", or for an actor's earlier calls.")
  if not (flow and flow.path[1]) then return text end
  return ("%s The critical path alone takes %s, however many workers there are."):format(text,
    time(flow.seconds))
end

---The line that covers most of a stretch.
---@param spans mw.Spans
---@return integer? row
local function straggler(spans, stretch)
  local found, most = nil, (stretch.to - stretch.from) / 2
  for row = 1, spans.n do
    local covered = math.min(spans.to[row], stretch.to) - math.max(spans.from[row], stretch.from)
    if covered > most and spans.count[row] == 1 then found, most = row, covered end
  end
  return found
end

---@param subject mw.Subject
local function on_tail(subject)
  local text = "No task was left to hand out while others still ran."
  local spans, stretch = subject.run.spans, subject.account.worst.tail
  if not stretch or stretch.seconds < subject.account.seconds / 200 then return text end
  local row = straggler(spans, stretch)
  if not row then return text .. " There were too few at once for the workers." end
  return ("%s The longest wait was for %s, which took %s."):format(text, words.span(spans, row),
    time(spans.seconds[row]))
end

local function saying(text) return function() return text end end

-- Each has its title, its explanation, and what it is called as a loss.
local CAUSES = {
  { "working", "Working", on_work },
  { "unreported", "Not yet reported",
    saying "Workers were on tasks that were still under way at the end of the log." },
  { "lost", "Lost attempts", on_losses, "attempts that came to nothing" },
  { "workers", "Waiting for workers", on_workers, "waiting for workers" },
  { "overhead", "Overhead of tiny tasks", on_overhead, "the overhead of tiny tasks" },
  { "dispatch", "Handing out tasks",
    saying("Workers were free while tasks waited: data was on its way, or groups, cores, memory or"
      .. " the pattern kept them apart."), "handing out tasks" },
  { "blocked", "Blocked by other tasks", on_dependencies, "waiting for other tasks" },
  { "tail", "Idle at the tail", on_tail, "idling with too few tasks left" },
  { "nothing", "Nothing submitted",
    saying "The pool had no task: the script was busy with something else, or starting or closing.",
    "idling with nothing submitted" },
  { "absent", "Absent and not needed",
    saying "The pool was below its largest size, and was not waiting for the other workers." },
}

---Rounds so that the parts make exactly 1,000.
---@param account mw.Account
---@return table<mw.Cause, integer>
local function thousandths(account)
  local rounded, remainders, causes, left = {}, {}, {}, 1000
  for i, each in ipairs(CAUSES) do
    local cause = each[1]
    local exact = 1000 * (account.parts[cause] or 0) / account.seconds
    causes[i], rounded[cause], remainders[cause] = cause, math.floor(exact), exact % 1
    left = left - rounded[cause]
  end
  table.sort(causes, function(a, b) return remainders[a] > remainders[b] end)
  for i = 1, math.min(left, #causes) do rounded[causes[i]] = rounded[causes[i]] + 1 end
  return rounded
end

local function percent(thousandth) return ("%.1f%%"):format(thousandth / 10) end

---@param shares table<mw.Cause, integer>
---@return table<mw.Cause, number> thousandths of what is left
local function without_absent(shares)
  local scaled = {}
  for cause, share in pairs(shares) do scaled[cause] = 1000 * share / (1000 - shares.absent) end
  return scaled
end

---@param subject mw.Subject
---@param shares table<mw.Cause, number>
---@return string
local function verdict(subject, shares)
  local account, totals, largest = subject.account, subject.run.totals, nil
  if totals.submitted == 0 and subject.run.spans.n == 0 then
    return ("No task was submitted in %s."):format(time(account.seconds))
  elseif totals.reused > 0 and subject.run.spans.n == 0 and totals.reused == totals.submitted then
    return "No task had to run: every result came from the checkpoint."
  end
  for _, each in ipairs(CAUSES) do
    if each[4] and (not largest or shares[each[1]] > shares[largest[1]]) then largest = each end
  end
  local is_rescaled = shares.absent >= NOTABLE and shares.absent < 1000
  if is_rescaled then shares = without_absent(shares) end
  local text = ("%s %s with %s%s, and %s of the pool's time went to tasks that succeeded%s"):format(
    subject.run.has_ended and "The run took" or "The log covers", time(account.seconds),
    account.mean < 0.9 * account.peak and account.peak > 1 and "up to " or "",
    words.some(account.peak, "worker"), percent(shares.working),
    is_rescaled and ", not counting workers that were absent and not needed." or ".")
  if shares.unreported >= NOTABLE then
    text = ("%s Tasks that were still under way had %s."):format(text, percent(shares.unreported))
  end
  if shares.working >= 900 and has_nesting(subject) then
    return text .. " But some of that was spent waiting inside tasks, so more workers may not help."
  elseif shares.working >= 900 then
    return text .. " Little was lost: only more workers or faster tasks would shorten it much."
  elseif not largest or shares[largest[1]] < NOTABLE then
    return text
  end
  return ("%s The largest loss, %s, was %s."):format(text, percent(shares[largest[1]]), largest[4])
end

---@param subject mw.Subject
---@return mw.Markup
return function(subject)
  local account, bar, items = subject.account, {}, {}
  if account.seconds <= 0 then
    return html.section("Where the time went", tag("p", { "No time has passed in this run." }))
  end
  local shares = thousandths(account)
  for _, each in ipairs(CAUSES) do
    local cause, title, explain = each[1], each[2], each[3]
    local share, stretch = shares[cause], subject.run.lanes[1] and account.worst[cause]
    if share > 0 then
      bar[#bar + 1] = tag("i", { class = cause, style = "flex:" .. share, title = title })
      items[#items + 1] = tag("li", {
        ["data-cause"] = cause, ["data-seconds"] = ("%.9g"):format(account.parts[cause]),
        tag("b", { html.swatch(cause), title }), " ",
        tag("span", { class = "figure", percent(share) }), " ",
        tag("span", { class = "figure", time(account.parts[cause]) }), " ",
        tag("p", {
          explain(subject), " ", cause ~= "working" and share >= NOTABLE and stretch ~= nil
            and html.jump("Show", stretch.from, stretch.to),
        }),
      })
    end
  end
  return html.section("Where the time went", {
    tag("p", { class = "verdict", verdict(subject, shares) }),
    tag("div", { class = "bar", bar }), tag("ul", { class = "causes", items }),
    account.peak > 1 and html.aside(("The parts add up to the run's %s. One worker's second counts"
      .. " as 1/%s of a second."):format(time(account.seconds), words.count(account.peak))),
  })
end

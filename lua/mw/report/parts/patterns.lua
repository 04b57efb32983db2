-- The switches between patterns, and the deadlines that were missed.
local html = require "mw.report.html"
local words = require "mw.report.words"

local time = words.time

local MOST_SWITCHES, MOST_SCORES, MOST_MISSES = 100, 6, 20

---A score that is no number was infinite, which rules its pattern out.
---@return string
local function describe_scores(scores)
  local names, texts = {}, {}
  for name, score in pairs(scores or {}) do
    if type(name) == "string" and type(score) == "number" then names[#names + 1] = name end
  end
  table.sort(names, function(a, b)
    if scores[a] ~= scores[b] then return scores[a] < scores[b] end
    return a < b
  end)
  for i = 1, math.min(#names, MOST_SCORES) do
    texts[i] = ("%s %.3g"):format(words.short(names[i]), scores[names[i]])
  end
  return table.concat(texts, ", ")
end

local function switches_table(switches)
  local rows = {}
  for i = 1, math.min(#switches, MOST_SWITCHES) do
    local switch = switches[i]
    rows[i] = {
      html.jump(time(switch.time), switch.time, switch.time), words.short(switch.from or ""),
      words.short(switch.to), words.short(switch.why or ""), describe_scores(switch.scores),
    }
  end
  return html.section("Pattern switches", {
    html.table({ ">At", "From", "To", "Deciding cost", "Scores" }, rows),
    html.aside("The lowest score wins. The cost is the one that fell most by the switch."
      .. (#switches > #rows and (" These are the first %d of %s."):format(#rows,
      words.count(#switches)) or "")),
  })
end

---@param run mw.LoggedRun
local function misses_table(run)
  local misses, rows = table.move(run.misses, 1, #run.misses, 1, {}), {}
  table.sort(misses, function(a, b) return a.seconds > b.seconds end)
  for i = 1, math.min(#misses, MOST_MISSES) do
    local miss = misses[i]
    rows[i] = { words.task(miss), words.short(miss.at or ""), time(miss.seconds) }
  end
  return html.section("Missed deadlines", {
    html.table({ "Task", "Submitted at", ">Late by" }, rows),
    run.totals.missed > #rows and html.aside(("In all, %s ended late.")
      :format(words.some(run.totals.missed, "task"))),
  })
end

---@param subject mw.Subject
---@return table
return function(subject)
  local run = subject.run
  return {
    #run.switches > 0 and switches_table(run.switches), #run.misses > 0 and misses_table(run),
  }
end

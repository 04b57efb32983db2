-- The whole page. All text is in its HTML; the scripts draw the charts from each run's data.
local account_of = require "mw.report.account"
local basename = require("mw.path").base
local files = require "mw.system.files"
local flow_of = require "mw.report.flow"
local html = require "mw.report.html"
local version = require "mw.version"
local words = require "mw.report.words"

local tag = html.tag

local MOST_DRAWN, MOST_LISTED = 50, 1000
local PARTS = { "statement", "timeline", "failures", "graph", "times", "workers", "patterns" }
local SCRIPTS = { "words", "run", "view", "paint", "lanes", "charts", "input", "main" }

local HEAD = [[
<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
]]

---What each part of the page is made from.
---@class (private) mw.Subject
---@field run mw.LoggedRun
---@field flow? mw.LoggedFlow
---@field account mw.Account
---@field share number of the page's room, for the parts that could grow without bound

---@param name string
---@return mw.Markup
local function asset(name)
  local folder = package.searchpath("mw.report.page", package.path):match("^(.*)page%.lua$")
  return html.raw(files.read(folder .. "assets/" .. name))
end

---@param run mw.LoggedRun
local function title_of(run)
  local start = run.start or {}
  local script = start.script and words.short(basename(start.script))
  local name = start.name and words.short(start.name)
  return script and name and ("%s: %s"):format(script, name) or script or name or "A run"
end

---@param run mw.LoggedRun
local function date_of(run)
  local date = run.start and run.start.date
  return date and words.short(date):gsub("^([%d-]+)T([%d:]+)Z$", "%1 %2 UTC")
end

---@param run mw.LoggedRun
---@param is_last boolean
---@return string
local function ending_of(run, is_last)
  return run.has_ended and "ended" or is_last and "running, or killed" or "killed"
end

---@param subject mw.Subject
local function figures(subject)
  local totals, tally, list = subject.run.totals, subject.run.tally, {}
  local function add(value, label, class)
    list[#list + 1] = tag("li", { class = class, tag("b", { value }), " ", label })
  end
  local function add_any(count, label, class)
    if count > 0 then add(words.count(count), label, class) end
  end
  add(words.time(subject.account.seconds), subject.run.has_ended and "in all" or "logged")
  add(words.count(tally.done), tally.noun .. (tally.done == 1 and " done" or "s done"))
  add_any(tally.reused, "of them reused")
  add_any(tally.failed, tag("a", { href = "#failures-" .. subject.run.number, "failed" }), "bad")
  add_any(tally.skipped, "skipped")
  add_any(tally.cancelled, "cancelled")
  add_any(totals.unfinished, "unfinished")
  add_any(totals.missed, "late", "bad")
  local peak, lost = subject.account.peak, require "mw.report.losses"(subject.run)
  add(words.count(peak), peak == 1 and "worker" or "workers")
  add_any(#lost, #lost == 1 and "worker lost" or "workers lost", "bad")
  return tag("ul", { class = "figures", list })
end

---@param text string
local function notice(text) return tag("p", { class = "notice", text }) end

---@param subject mw.Subject
---@param is_last boolean
local function heading(subject, is_last)
  local run, start, facts = subject.run, subject.run.start or {}, {}
  facts[#facts + 1] = date_of(run)
  facts[#facts + 1] = start.host and "on " .. words.short(start.host)
  facts[#facts + 1] = start.pattern and words.short(start.pattern)
    .. (start.objective and ", for " .. words.short(start.objective) or "")
  return tag("header", {
    tag("h1", { title_of(run) }), html.aside(table.concat(facts, " · ")), figures(subject),
    not run.start and notice("The start of this run is not in the log."),
    run.is_cancelled and notice("This run was cancelled by mw cancel.") or false,
    not run.has_ended and notice((is_last and "This run has no end: it is still going, or it was"
      or "This run has no end: it was") .. " killed. Tasks under way then are not in the log."),
  })
end

---@param subject mw.Subject
---@param is_last boolean
local function article(subject, is_last)
  local parts = { class = "run", id = "run-" .. subject.run.number, heading(subject, is_last) }
  for i, name in ipairs(PARTS) do parts[i + 1] = require("mw.report.parts." .. name)(subject) end
  return tag("article", parts)
end

---@param runs mw.LoggedRun[]
local function index(runs)
  local rows = {}
  for i = #runs, math.max(#runs - MOST_LISTED + 1, 1), -1 do
    local run, name = runs[i], "Run " .. i
    rows[#rows + 1] = {
      i > #runs - MOST_DRAWN and tag("a", { href = "#run-" .. i, name }) or name,
      title_of(run), date_of(run) or "", words.time(run.last - run.first),
      words.count(run.tally.done), words.count(run.tally.reused), words.count(run.tally.failed),
      ending_of(run, i == #runs),
    }
  end
  return tag("nav", {
    tag("h2", { ("This log holds %s"):format(words.some(#runs, "run")) }),
    html.table({ "Run", "Script", "Began", ">Length", ">Done", ">Reused", ">Failed", "End" }, rows),
    #runs > MOST_DRAWN and html.aside(("The latest %d are drawn. For another, use mw report"
      .. " --run N."):format(MOST_DRAWN)),
  })
end

---@param run mw.LoggedRun
local function weight(run) return 1 + run.spans.n + #run.failures end

---@param runs mw.LoggedRun[] those to show
---@param contents mw.LogContents
---@return string
return function(runs, contents)
  local body, scripts, whole = {}, {}, 0
  for _, note in ipairs(contents.notes) do
    body[#body + 1] = notice(("In the log, %s."):format(note))
  end
  if #runs > 1 then body[#body + 1] = index(runs) end
  local drawn = table.move(runs, math.max(#runs - MOST_DRAWN + 1, 1), #runs, 1, {})
  for _, run in ipairs(drawn) do whole = whole + weight(run) end
  for _, run in ipairs(drawn) do
    local flow = flow_of(run)
    local share = #drawn == 1 and 1 or 0.5 * weight(run) / whole + 0.5 / #drawn
    body[#body + 1] = article({
      run = run, flow = flow, account = account_of(run, flow), share = share,
    }, run.number == #contents.runs)
  end
  for i, name in ipairs(SCRIPTS) do scripts[i] = asset(name .. ".js") end
  return HEAD .. html.render {
    tag("title", { title_of(runs[#runs]), " – mw report" }), "\n",
    tag("style", { asset("style.css") }), html.raw("\n</head>\n"),
    tag("body", {
      tag("main", body), "\n", tag("footer", { "Written by mw report ", version }), "\n",
      tag("script", { html.raw('"use strict";\n'), scripts }),
    }),
    html.raw("\n</html>\n"),
  }
end

-- The workers that were lost, and how the hosts compare.
local html = require "mw.report.html"
local losses_of = require "mw.report.losses"
local words = require "mw.report.words"

local tag, time = html.tag, words.time

local MOST_LOSSES, MOST_HOSTS = 100, 30

---@param spans mw.Spans
---@return string what the worker was running when it was lost
local function victim(spans, loss)
  for _, row in ipairs(loss.lane.spans) do
    local outcome = spans.outcome[row]
    if spans.to[row] == loss.time and (outcome == "crash" or outcome == "lost") then
      return ("%s, for %s"):format(words.span(spans, row), time(spans.seconds[row]))
    end
  end
  return ""
end

---@param run mw.LoggedRun
local function losses_table(run, losses)
  local rows = {}
  for i = 1, math.min(#losses, MOST_LOSSES) do
    local loss = losses[i]
    rows[i] = {
      html.jump(time(loss.time), loss.time, loss.time, loss.lane.id), loss.lane.id,
      words.short(loss.lane.host or ""), words.short(loss.reason, 500), victim(run.spans, loss),
    }
  end
  return html.section("Lost workers", {
    html.table({ ">At", ">Worker", "Host", "Why", "It was running" }, rows),
    #losses > #rows and html.aside(("These are the first %d of %s."):format(#rows,
      words.count(#losses))),
  })
end

---A host's pace sets its tasks' times against the mean times of their kinds.
---@param run mw.LoggedRun
---@return table[] hosts the slowest first
local function gather_hosts(run, losses)
  local hosts, by_name, spans = {}, {}, run.spans
  for _, lane in ipairs(run.lanes) do
    local name = lane.host or ""
    local host = by_name[name] or {
      name = name, site = lane.site, workers = 0, tasks = 0.0, seconds = 0, usual = 0, lost = 0,
    }
    if not by_name[name] then by_name[name], hosts[#hosts + 1] = host, host end
    host.workers = host.workers + 1
    for _, row in ipairs(lane.spans) do
      if not spans.outcome[row] then
        local count, times = spans.count[row], spans.kind[row].times
        host.tasks, host.seconds = host.tasks + count, host.seconds + spans.seconds[row]
        host.usual = host.usual + count * times.seconds / times.count
      end
    end
    host.pace = host.usual > 0 and host.seconds / host.usual or 0
  end
  for _, loss in ipairs(losses) do
    local host = by_name[loss.lane.host or ""]
    host.lost = host.lost + 1
  end
  table.sort(hosts, function(a, b)
    if a.pace ~= b.pace then return a.pace > b.pace end
    return a.name < b.name
  end)
  return hosts
end

local function hosts_table(hosts)
  local rows = {}
  for i = 1, math.min(#hosts, MOST_HOSTS) do
    local host = hosts[i]
    rows[i] = {
      { words.short(host.name), " ", tag("small", { words.short(host.site or "") }) },
      words.count(host.workers), host.lost > 0 and words.count(host.lost) or "",
      words.count(host.tasks), time(host.seconds),
      host.pace > 0 and ("%.2f ×"):format(host.pace) or "",
    }
  end
  return html.section("Hosts", {
    html.table({ "Host", ">Workers", ">Lost", ">Tasks done", ">In tasks", ">Task time" }, rows),
    html.aside("Task time compares a host's tasks with the mean of their kinds: above 1, they took"
      .. " longer." .. (#hosts > #rows and (" These are the slowest %d of %s."):format(#rows,
      words.some(#hosts, "host")) or "")),
  })
end

---@param subject mw.Subject
---@return table
return function(subject)
  local losses = losses_of(subject.run)
  local hosts = gather_hosts(subject.run, losses)
  return { #losses > 0 and losses_table(subject.run, losses), #hosts > 1 and hosts_table(hosts) }
end

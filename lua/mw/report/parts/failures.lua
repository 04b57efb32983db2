-- The tasks that failed for good. Those that failed alike are shown together.
local failures_of = require "mw.report.failed"
local html = require "mw.report.html"
local shell = require "mw.system.shell"
local words = require "mw.report.words"

local tag = html.tag

local MOST_BYTES, MOST_OPEN, LONGEST_TEXT, BYTES_AROUND = 3e6, 5, 20000, 300

---In order of their first failures, but with causes before what they took with them.
---@return table[][]
local function group(failures)
  local groups, consequences, by_key = {}, {}, {}
  for _, failure in ipairs(failures) do
    local message = (failure.message or ""):gsub("0x%x+", ""):gsub("%d+", "")
    local key = table.concat({ failure.kind or "", failure.at or "", message,
      failure.traceback or "" }, "\0")
    if not by_key[key] then
      by_key[key] = {}
      table.insert(failure.kind == "dependency" and consequences or groups, by_key[key])
    end
    table.insert(by_key[key], failure)
  end
  return table.move(consequences, 1, #consequences, #groups + 1, groups)
end

local function title_of(failure)
  local name, others = words.task(failure), (failure.count or 1) - 1
  return others > 0 and ("%s, and %s after it"):format(name, words.count(others)) or name
end

local function facts_of(failure)
  local facts = {}
  facts[#facts + 1] = failure.at and "submitted at " .. words.short(failure.at, 300)
  facts[#facts + 1] = failure.worker and "worker " .. failure.worker
  facts[#facts + 1] = failure.host and "on " .. words.short(failure.host)
  facts[#facts + 1] = (failure.attempts or 0) > 1 and words.some(failure.attempts, "attempt") or nil
  facts[#facts + 1] = failure.cause and "because of " .. words.short(failure.cause)
  facts[#facts + 1] = ""
  return tag("p", {
    class = "aside", table.concat(facts, " · "),
    html.jump("at " .. words.time(failure.time), failure.time, failure.time, failure.worker),
  })
end

local function replay_of(failure)
  local path = failure.replay
  if not path or path == "" or #path > LONGEST_TEXT then return false end
  local command = "mw replay " .. shell.quote(path:find("^%-") and "./" .. path or path)
  return tag("p", { class = "replay", "To run it again: ", tag("code", { command }) })
end

---A program's messages may be coloured for a terminal.
local function uncoloured(text) return (text:gsub("\27%[[%d;]*[mK]", "")) end

local function block(class, text)
  return text ~= nil and tag("pre", { class = class, uncoloured(words.short(text, LONGEST_TEXT)) })
end

---@param room { bytes: number }
---@return mw.Markup? markup unless the page has no room for it
local function fit(room, markup)
  room.bytes = room.bytes - #html.render(markup) - BYTES_AROUND
  return room.bytes > 0 and markup or nil
end

local function count_of(failures, first)
  local count = 0
  for i = first, #failures do count = count + (failures[i].count or 1) end
  return count
end

---The rest of a group, whose traceback is that of its first.
local function others_of(failures, room)
  if #failures == 1 then return false end
  local items = {}
  for i = 2, #failures do
    local failure = failures[i]
    items[i - 1] = room.bytes > 0 and fit(room, tag("li", {
      tag("b", { title_of(failure) }), facts_of(failure),
      failure.message ~= failures[1].message and block("message", failure.message),
      replay_of(failure),
    })) or nil
    if not items[i - 1] then break end
  end
  return tag("details", {
    tag("summary", { words.count(count_of(failures, 2)), " more failed in the same way" }),
    tag("ul", items),
    #items < #failures - 1 and html.aside(("%s of them are left out here; the log has them.")
      :format(words.count(count_of(failures, #items + 2)))),
  })
end

---@param subject mw.Subject
---@return mw.Markup|false
return function(subject)
  local run, groups, bodies, cards = subject.run, group(failures_of(subject.run)), {}, {}
  local unlogged = run.totals.failed - count_of(run.failures, 1)
  -- The groups' first failures have half of the room, and the others all that is left.
  local half = MOST_BYTES * subject.share / 2
  local room = { bytes = half }
  if #groups == 0 and unlogged <= 0 then return false end
  for i, failures in ipairs(groups) do
    local first = failures[1]
    local body = {
      facts_of(first), block("message", first.message), block("traceback", first.traceback),
      replay_of(first),
    }
    bodies[i] = fit(room, body) or i == 1 and body or nil
    if not bodies[i] then break end
  end
  room.bytes = math.max(room.bytes, 0) + half
  for i, body in ipairs(bodies) do
    local first, more = groups[i][1], count_of(groups[i], 2)
    local gist = uncoloured(first.message or ""):match("[^\n]*")
    cards[i] = tag("details", {
      class = "failure", open = i <= MOST_OPEN and "",
      tag("summary", {
        tag("span", { class = "kind", words.short(first.kind or "error") }), " ",
        tag("b", { title_of(first) }), more > 0 and (" and %s more"):format(words.count(more)),
        tag("span", { class = "gist", " ", words.short(gist) }),
      }),
      body, others_of(groups[i], room),
    })
  end
  return html.section("Failures", {
    cards,
    #cards < #groups and html.aside(("%s other sorts of failure are left out here; the log has"
      .. " them."):format(words.count(#groups - #cards))),
    unlogged > 0 and html.aside(("%s failed with no line in the log, which keeps the first 1,000"
      .. " of each kind."):format(words.some(unlogged, "task"))),
  }, "failures-" .. run.number)
end

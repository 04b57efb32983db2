-- lua5.4 spec/exhaustion/all.lua [most=N] [seed=N] [width=N] [deadline=SECONDS] [PART...]
--
-- Runs the sweeps whose names, such as calls/core/master, contain one of the parts, or else all.
-- One with more than `most` calls takes that many, evenly spread from a seeded start; by default
-- only those of Lua's allocator are thinned so. A trial's full name runs just that trial.
local sweep = require "spec.exhaustion.sweep"
local trial = require "spec.exhaustion.trial"

local settings, parts = { seed = 1, width = 6, deadline = trial.deadline }, {}
for _, word in ipairs(arg) do
  local name, value = word:match("^(%l+)=(%d+)$")
  if name then settings[name] = tonumber(value) else parts[#parts + 1] = word end
end
trial.deadline = settings.deadline
math.randomseed(settings.seed)

local MOST = { lua = 60, bindings = 60 }
local COLUMNS = { "right", "second try", "error", "not reached", "WRONG" }

local jobs, totals = {}, { name = "all" }

local function print_row(row)
  local cells = { ("%-34s %6s calls"):format(row.name, row.calls or "") }
  for i, column in ipairs(COLUMNS) do cells[i + 1] = ("%5d %s"):format(row[column] or 0, column) end
  print(table.concat(cells, " "))
end

local function note(row, verdict)
  local column = verdict.why and "WRONG" or verdict.stack and verdict.outcome or "not reached"
  row[column], totals[column] = (row[column] or 0) + 1, (totals[column] or 0) + 1
  if verdict.why then print(sweep.describe(verdict)) end
end

-- Short writes are no errors, so they may as well all be short.
local function plan(which)
  local census = sweep.try(which, "once", 0)
  local row, left = { name = which.name, calls = census.calls }, 0
  if census.outcome ~= "right" then
    census.why = census.why or "it fails with no fault"
    return note(row, census)
  end
  local step = math.max(1, census.calls / (settings.most or MOST[which.kind] or math.huge))
  for _, span in ipairs(which.kind == "short" and { "onward" } or { "once", "onward" }) do
    local last = which.kind == "short" and math.min(census.calls, 1) or census.calls
    for number = 1 + math.random() * (step - 1), last, step do
      left = left + 1
      table.insert(jobs, 1, function()
        note(row, sweep.try(which, span, math.floor(number)))
        left = left - 1
        if left == 0 then print_row(row) end
      end)
    end
  end
  if left == 0 then print_row(row) end
end

io.stdout:setvbuf("line")
for _, which in ipairs(sweep.list()) do
  local is_wanted = #parts == 0
  for _, part in ipairs(parts) do
    local name, span, number = part:match("^(.*)/(%l+)/(%d+)$")
    is_wanted = is_wanted or not name and which.name:find(part, 1, true)
    if name == which.name then
      table.insert(jobs, 1, function()
        local verdict = sweep.try(which, span, tonumber(number))
        note({}, verdict)
        if not verdict.why then print(sweep.describe(verdict)) end
      end)
    end
  end
  if is_wanted then table.insert(jobs, function() plan(which) end) end
end
sweep.together(settings.width, function() return table.remove(jobs, 1) end)
print_row(totals)
os.exit(not totals.WRONG)

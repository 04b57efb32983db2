local cjson = require "cjson"

local kit = {}

-- The log's lines, or only those of one event. Each must be JSON, in UTF-8.
function kit.events(text, event)
  assert(utf8.len(text), "the log is not UTF-8")
  local events = {}
  for line in text:gmatch("([^\n]*)\n") do
    local each = cjson.decode(line)
    assert(not line:find('"time": .*, "time": '), "a line has two times")
    events[#events + 1] = (not event or each.event == event) and each or nil
  end
  return events
end

function kit.column(events, field)
  local values = {}
  for i, each in ipairs(events) do values[i] = each[field] or false end
  return values
end

function kit.sum(events, field)
  local sum = 0
  for _, each in ipairs(events) do sum = sum + each[field] end
  return sum
end

return kit

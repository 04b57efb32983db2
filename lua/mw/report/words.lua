-- Numbers, times and tasks as a sentence has them.
local basename = require("mw.path").base

local words = {}

---@param number number
---@return string such as "12,345"
function words.count(number)
  local digits = ("%.0f"):format(number):reverse():gsub("%d%d%d", "%0,")
  return (digits:reverse():gsub("^,", ""))
end

---@param number number
---@param noun string whose plural ends in "s"
---@return string
function words.some(number, noun)
  return ("%s %s%s"):format(words.count(number), noun, number == 1 and "" or "s")
end

---@param number number not negative
---@return string text with three digits or more
function words.number(number)
  return number >= 99.95 and words.count(number) or ("%.3g"):format(number)
end

---@param seconds number
---@return string
function words.time(seconds)
  if seconds >= 3599.5 then
    local minutes = (seconds + 30) // 60
    return ("%s h %02.0f min"):format(words.count(minutes // 60), minutes % 60)
  elseif seconds >= 99.95 then
    return ("%.0f min %02.0f s"):format((seconds + 0.5) // 60, (seconds + 0.5) // 1 % 60)
  end
  for i, unit in ipairs { "s", "ms", "µs", "ns" } do
    local scaled = seconds * 1000 ^ (i - 1)
    if scaled >= 0.9995 then return words.number(scaled) .. " " .. unit end
  end
  return "0 s"
end

---@param part number
---@param whole number
---@return string
function words.percent(part, whole)
  local share = whole > 0 and 100 * part / whole or 0
  if share > 0 and share < 1 then return "under 1%" end
  return share > 99 and share < 100 and "over 99%" or ("%.0f%%"):format(share)
end

---@param items (string|number)[]
---@return string such as "a, b and c"
function words.list(items)
  if #items < 2 then return table.concat(items) end
  return table.concat(items, ", ", 1, #items - 1) .. " and " .. items[#items]
end

---@param text string
---@param most? integer bytes
---@return string
function words.short(text, most)
  most = most or 120
  if #text <= most then return text end
  return text:sub(1, most + 1):gsub("[\192-\255]?[\128-\191]?[\128-\191]?[\128-\191]?$", "") .. "…"
end

---@param labels { name: string?, index: integer?, at: string? }
---@return string
function words.task(labels)
  local name, index = labels.name and words.short(labels.name), labels.index
  local place = labels.at and words.short(basename(labels.at))
  if not index then return name or place and "a task from " .. place or "a task" end
  return ("item %d of %s"):format(index, name or place and "the map at " .. place or "a map")
end

---@param spans mw.Spans
---@param row integer
---@return string
function words.span(spans, row)
  return words.task { name = spans.name[row], index = spans.index[row], at = spans.kind[row].at }
end

return words

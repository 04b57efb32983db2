-- Progress in words, and as a bar.
local screen = require "mw.screen"

local line = {}

---@class (private) mw.Part
---@field text string
---@field rank integer the highest is the first to go from a narrow line
---@field style? string

local LONGEST_NAME = 24

---@param seen mw.Outlook
---@return number?
local function share_of(seen)
  return seen.total
    and (seen.total == 0 and 1 or math.min((seen.done + seen.failed) / seen.total, 1))
end

---@param seen mw.Outlook
---@return string
local function time_of(seen)
  local left, spent = seen.left, screen.duration(seen.seconds)
  if seen.done + seen.failed == seen.total then return "took " .. spent end
  if not left then return spent .. " so far" end
  return screen.duration(math.max(left, 1)) .. (seen.grows and "+ left" or " left")
end

---@param seen mw.Outlook
---@return mw.Part[]
local function parts_of(seen)
  local parts, share = {}, share_of(seen)
  local function add(rank, text, style)
    parts[#parts + 1] = text and { text = text, rank = rank, style = style } or nil
  end
  add(1, seen.total and ("%d/%d%s"):format(seen.done, seen.total, seen.grows and "+" or "")
    or seen.done .. " done", "bold")
  add(9, share and not seen.grows and math.floor(100 * share) .. "%")
  add(6, seen.rate and screen.rate(seen.rate))
  add(3, time_of(seen))
  add(seen.workers == 0 and 2 or 7, screen.count(seen.workers, "worker"),
    seen.workers == 0 and "yellow" or nil)
  add(2, seen.failed > 0 and seen.failed .. " failed", "red")
  add(5, seen.best and (math.tointeger(seen.best) and "best %d" or "best %.7g"):format(seen.best))
  add(4, seen.gap and ("gap %.3g%%"):format(math.min(100 * seen.gap, 999)))
  return parts
end

---@param seen mw.Outlook
---@return string
function line.plain(seen)
  local texts = {}
  for i, part in ipairs(parts_of(seen)) do texts[i] = part.text end
  return ("%s: %s"):format(screen.printable(seen.name or seen.kind), table.concat(texts, ", "))
end

---@param parts mw.Part[]
---@return integer columns
local function width_of(parts)
  local width = -2
  for _, part in ipairs(parts) do width = width + 2 + screen.width(part.text) end
  return width
end

---@param seen mw.Outlook
---@param columns integer that it may take
---@param paint mw.Paint
---@return string
function line.fitted(seen, columns, paint)
  local parts, share = parts_of(seen), share_of(seen)
  local name = screen.clip(screen.printable(seen.name or seen.kind), LONGEST_NAME)
  if share then
    local bar = screen.bar(share, math.max(8, math.min(columns // 4 - 4, 40)), paint)
    table.insert(parts, 1, { text = bar, rank = 8 })
  end
  table.insert(parts, 1, { text = name, rank = 10 })
  while #parts > 1 and width_of(parts) > columns do
    local least = 1
    for i, part in ipairs(parts) do least = part.rank > parts[least].rank and i or least end
    table.remove(parts, least)
  end
  local texts = {}
  for i, part in ipairs(parts) do
    texts[i] = paint(part.style, #parts == 1 and screen.clip(part.text, columns) or part.text)
  end
  return table.concat(texts, "  ")
end

return line

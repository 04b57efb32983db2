-- Words and styles for a person at a terminal.
local core = require "mw.core"
local environment = require "mw.system.environment"

local screen = {}

---@param bytes string
---@return string
local function escape(bytes)
  return (bytes:gsub(".", function(byte) return ("\\%03d"):format(byte:byte()) end))
end

---Keeps a terminal from obeying what a user or a file has supplied.
---@param text string
---@return string
function screen.printable(text)
  if not utf8.len(text) then return (text:gsub("[\0-\31\127-\255]", escape)) end
  return (text:gsub("[\0-\31\127]", escape):gsub("\194[\128-\159]", escape))
end

---@param text string printable, but for styles
---@return integer columns
function screen.width(text)
  if text:find("\27", 1, true) then text = text:gsub("\27%[[%d;]*m", "") end
  if not text:find("[\128-\255]") then return #text end
  local width = 0
  for _, code in utf8.codes(text) do width = width + core.terminal.width(code) end
  return width
end

---The characters from one end that fit.
---@param codes integer[]
---@param columns integer
---@param from_end? boolean
---@return string
local function take(codes, columns, from_end)
  local kept = ""
  for i = 1, #codes do
    local code = codes[from_end and #codes + 1 - i or i]
    columns = columns - core.terminal.width(code)
    if columns < 0 then break end
    kept = from_end and utf8.char(code) .. kept or kept .. utf8.char(code)
  end
  return kept
end

---@param text string printable
---@param columns integer
---@param keeps_end? boolean whether it loses its middle
---@return string text with dots for what does not fit
function screen.clip(text, columns, keeps_end)
  if screen.width(text) <= columns then return text end
  local dots, codes = columns >= 6 and ".." or "", {}
  for _, code in utf8.codes(text) do codes[#codes + 1] = code end
  local tail = keeps_end and (columns - #dots) // 2 or 0
  return take(codes, columns - #dots - tail) .. dots .. (tail > 0 and take(codes, tail, true) or "")
end

---@param text string
---@param columns integer
---@return string
function screen.pad(text, columns) return text .. (" "):rep(columns - screen.width(text)) end

local STYLES = { bold = 1, faint = 2, red = 31, green = 32, yellow = 33, cyan = 36 }

---@alias mw.Paint fun(style: string?, text: string): string

---@type mw.Paint
function screen.plain(_, text) return text end

---@type mw.Paint
local function coloured(style, text)
  return style and text ~= "" and ("\27[%dm%s\27[0m"):format(STYLES[style], text) or text
end

---@param fd integer
---@return mw.Paint
function screen.paint_for(fd)
  local has_colour = core.terminal.size(fd) and not environment.get("NO_COLOR")
  return has_colour and coloured or screen.plain
end

---@param share number from 0 to 1
---@param columns integer
---@param paint mw.Paint
---@return string
function screen.bar(share, columns, paint)
  local locale = environment.get("LC_ALL") or environment.get("LC_CTYPE")
    or environment.get("LANG") or ""
  if not locale:upper():find("UTF%-?8") then
    local full = math.floor(share * (columns - 2))
    return "[" .. paint("cyan", ("#"):rep(full)) .. ("."):rep(columns - 2 - full) .. "]"
  end
  local full = math.floor(share * columns)
  return paint("cyan", ("\u{2588}"):rep(full)) .. paint("faint", ("\u{2591}"):rep(columns - full))
end

---@param count integer
---@param noun string
---@return string
function screen.count(count, noun)
  return ("%d %s%s"):format(count, noun, count == 1 and "" or "s")
end

---@param seconds number
---@return string
function screen.duration(seconds)
  local whole = math.floor(math.min(seconds, 1e12) + 0.5)
  if whole < 60 then return whole .. "s" end
  if whole < 3600 then return ("%dm%02ds"):format(whole // 60, whole % 60) end
  if whole < 100 * 3600 then return ("%dh%02dm"):format(whole // 3600, whole // 60 % 60) end
  return whole // 86400 .. "d"
end

---@param per_second number
---@return string
function screen.rate(per_second)
  local amount, unit = per_second, "/s"
  if per_second >= 1e6 then
    amount, unit = per_second / 1e6, "M/s"
  elseif per_second >= 1e4 then
    amount, unit = per_second / 1e3, "k/s"
  elseif per_second < 1 / 120 then
    amount, unit = per_second * 3600, "/h"
  elseif per_second < 0.5 then
    amount, unit = per_second * 60, "/min"
  end
  return (amount < 99.5 and "%.1f%s" or "%.0f%s"):format(amount, unit)
end

return screen

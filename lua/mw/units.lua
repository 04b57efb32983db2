-- Times and sizes as people write them on a command line.
local units = {}

units.SECONDS = 'seconds, or a time such as "90m" or "01:30:00",'
units.BYTES = 'bytes, or a size such as "512M" or "4G",'

local SECONDS_IN = { [""] = 1, s = 1, m = 60, h = 3600, d = 86400 }
local BYTES_IN = { [""] = 1, k = 1 << 10, m = 1 << 20, g = 1 << 30, t = 1 << 40 }

---@param text string
---@param pattern string that captures a number and a unit
---@param scale table<string, integer>
---@return number?
local function scaled(text, pattern, scale)
  local digits, unit = text:lower():match(pattern)
  local number = digits and tonumber(digits)
  return number and scale[unit] and (number + 0.0) * scale[unit]
end

---Takes a number, a number with s, m, h or d, or `[DAYS-]HOURS:MINUTES:SECONDS`. Two fields are
---refused, since batch systems disagree on what they mean.
---@param value any
---@return number? seconds finite and not negative
function units.seconds(value)
  if type(value) == "string" then
    local days, rest = value:match("^(%d+)%-(.*)$")
    local hours, minutes, seconds = (rest or value):match("^(%d+):(%d%d?):(%d%d?)$")
    value = hours and (((days or 0) * 24.0 + hours) * 60 + minutes) * 60 + seconds
      or scaled(value, "^([%d.]+) ?(%a?)$", SECONDS_IN)
  end
  return type(value) == "number" and value >= 0 and value < 2 ^ 53 and value or nil
end

---Takes a number, or a number with K, M, G or T, which are powers of 1,024.
---@param value any
---@return integer? bytes not negative
function units.bytes(value)
  if type(value) == "string" then value = scaled(value, "^([%d.]+) ?([kmgt]?)i?b?$", BYTES_IN) end
  return type(value) == "number" and value >= 0 and value < 2 ^ 62 and math.ceil(value) or nil
end

return units

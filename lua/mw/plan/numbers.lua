-- Reads times as spreadsheets spell them, with either decimal mark and with groups of thousands.
local check = require "mw.check"
local core = require "mw.core"
local problem = require "mw.reading.problem"

local numbers = {}

local LONGEST = core.LONGEST_TIME
local OTHER_MARK = { ["."] = ",", [","] = "." }
local SPACES = { "\u{A0}", "\u{202F}", "\u{2019}", " ", "'" }

---@param words string
---@return table<string, true>
function numbers.set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  return set
end

local PLACEHOLDERS = numbers.set_of("nan inf infinity na n/a null none nil ?")
local DASHES = numbers.set_of("- -- \u{2013} \u{2014} \u{221E}")
local UNITS = numbers.set_of("ns us ms s sec secs seconds min mins minutes h hr hrs hours")

---The times of one file, which must keep to one decimal mark.
---@class (private) mw.Numbers
---@field file string
---@field mark? "."|"," nil if nothing in the file tells
---@field has_hex boolean `tonumber` would take it, but no spreadsheet means it
local Numbers = {}
Numbers.__index = Numbers

---Whether a cell was meant as a number, if not as a good one, and so is no name.
---@param cell string
---@return boolean
function numbers.is_meant(cell)
  local bare = cell:lower():gsub("[%s.,'+\128-\255-]", "")
  return bare:find("^%d+e?%d*$") ~= nil or PLACEHOLDERS[bare] or DASHES[cell]
    or UNITS[bare:match("^%d+(%a+)$")] or bare:find("^%d+:[%d:]+$") ~= nil
    or cell:find("^#%u.*[!?A]$") ~= nil
end

---The decimal mark, unless the cell could be read with either.
---@param cell string
---@return "."|","|nil
function numbers.mark_in(cell)
  local before, mark, after = cell:match("^(.*)([.,])(.*)$")
  if not mark then return nil end
  if before:find(mark, 1, true) then return OTHER_MARK[mark] end
  return not (before:find("^[+-]?[1-9]%d?%d?$") and after:find("^%d%d%d$")) and mark or nil
end

---@param file string
---@param content string
---@param mark? "."|","
---@return mw.Numbers
function numbers.new(file, content, mark)
  local has_hex = content:find("0x", 1, true) or content:find("0X", 1, true)
  return setmetatable({ file = file, mark = mark, has_hex = has_hex ~= nil }, Numbers)
end

---@param cell string
---@param mark "."|","
---@return number?
local function spelled(cell, mark)
  for _, space in ipairs(SPACES) do cell = cell:gsub(space, OTHER_MARK[mark]) end
  local whole, rest = cell:match("^([+-]?[%d" .. OTHER_MARK[mark] .. "]*)(.*)$")
  if whole:find("[.,]") then
    if not whole:gsub("[.,]%d%d%d", ""):find("^[+-]?[1-9]%d?%d?$") then return nil end
    if not whole:find("[.,]%d%d%d$") or whole:find("%d%d%d%d") then return nil end
  end
  if rest:find("[xX" .. OTHER_MARK[mark] .. "]") then return nil end
  return tonumber(whole:gsub("[.,]", "") .. rest:gsub(",", "."))
end

---@param cell string
---@param line integer
---@return number
function Numbers:time(cell, line)
  local time = self.mark ~= "," and not self.has_hex and tonumber(cell)
    or spelled(cell, self.mark or ".")
  local why
  if not time then
    why = cell == "" and "a time is missing" or "%s is not a number"
    if numbers.mark_in(cell) and spelled(cell, numbers.mark_in(cell) or ".") then
      why = "%s has another decimal mark than the times before it"
    end
  elseif time < 0 then
    why = "%s is negative"
  elseif time > LONGEST then
    why = "%s exceeds the limit of " .. LONGEST
  elseif not self.mark and cell:find(",", 1, true) then
    why = "the comma in %s could mark decimals or thousands; save it without thousands separators"
  else
    return time + 0.0
  end
  return problem.raise(self.file .. ":" .. line, why, check.show(cell))
end

return numbers

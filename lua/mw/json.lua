-- JSON. It is written here, since lua-cjson would round large integers and shuffle the keys.
local json = {}

local EMPTY_LIST = {}

---Marks a list, so that it is written as one even if it is empty.
---@param list any[]
---@return any[]
function json.list(list) return list[1] == nil and EMPTY_LIST or list end

---@param byte string
---@return string
local function escape(byte) return ("\\u%04x"):format(byte:byte()) end

---Replaces each byte that is no part of UTF-8.
---@param text string
---@param replace fun(byte: string): string
---@return string
function json.mend(text, replace)
  local pieces, at = {}, 1
  while true do
    local _, stray = utf8.len(text, at)
    if not stray then return table.concat(pieces) .. text:sub(at) end
    pieces[#pieces + 1], at = text:sub(at, stray - 1) .. replace(text:sub(stray, stray)), stray + 1
  end
end

---Bytes that are not UTF-8 are read as Latin-1, since JSON cannot hold them.
---@param text string
---@return string
local function quote(text)
  return '"' .. json.mend(text:gsub('[\0-\31\127"\\]', escape), escape) .. '"'
end

---The shortest of the usual forms that reads back as the same number. Infinity is null.
---@param number number
---@return string
local function numeral(number)
  if math.type(number) == "integer" then return ("%d"):format(number) end
  if number ~= number or math.abs(number) == math.huge then return "null" end
  local short = ("%.15g"):format(number)
  return ((tonumber(short) == number and short or ("%.17g"):format(number)):gsub(",", "."))
end

---On one line, with an object's keys in order.
---@param value string|number|boolean|table
---@return string
function json.encode(value)
  if type(value) == "string" then return quote(value) end
  if type(value) == "number" then return numeral(value) end
  if type(value) ~= "table" then return tostring(value) end
  local items = {}
  if value == EMPTY_LIST or value[1] ~= nil then
    for i, item in ipairs(value) do items[i] = json.encode(item) end
    return "[" .. table.concat(items, ", ") .. "]"
  end
  for key, item in pairs(value) do items[#items + 1] = quote(key) .. ": " .. json.encode(item) end
  table.sort(items)
  return "{" .. table.concat(items, ", ") .. "}"
end

---@param value any
---@return any
local function plain(value)
  if type(value) == "number" then return math.tointeger(value) or value end
  if type(value) ~= "table" then return type(value) ~= "userdata" and value or nil end
  for key, item in pairs(value) do
    if item then value[key] = plain(item) end
  end
  return value
end

---For what this library has written. Whole numbers become integers, and null is absent.
---@param text string
---@return any
function json.decode(text)
  local found, cjson = pcall(require, "cjson")
  if not found then error("this needs the Lua module cjson (on Debian, lua-cjson)", 0) end
  return plain(cjson.decode(text))
end

return json

-- Refusing a caller's mistakes, at the caller's line and in the words of Lua's own errors.
local core = require "mw.core"

local check = {}

---Shows a value in a message.
---@param value any
---@return string
function check.show(value)
  if type(value) == "string" then
    local text = ("%q"):format(#value > 40 and value:sub(1, 37) .. "..." or value)
    return (text:gsub("\\\n", "\\n"))
  end
  local kind = type(value)
  if kind == "number" or kind == "boolean" then return tostring(value) end
  local name = rawget(debug.getmetatable(value) or {}, "__name")
  return type(name) == "string" and name or kind
end

local MOST_FIELDS, MOST_LOOKED_AT = 8, 1000

---As `show`, with the first few fields of a table. Its size is bounded whatever the table's.
---@param value any
---@param show_field? fun(field: any, key: any): string
---@return string
function check.sketch(value, show_field)
  if type(value) ~= "table" or check.show(value) ~= "table" then return check.show(value) end
  local fields = {}
  for key, field in next, value do
    local is_name = type(key) == "string" and #key <= 40 and key:find("^[%a_][%w_]*$")
    fields[#fields + 1] = ("%s = %s"):format(is_name and key or "[" .. check.show(key) .. "]",
      show_field and show_field(field, key) or check.show(field))
    if #fields == MOST_LOOKED_AT then break end
  end
  table.sort(fields)
  if #fields > MOST_FIELDS then fields[MOST_FIELDS + 1] = "..." end
  local shown = table.concat(fields, ", ", 1, math.min(#fields, MOST_FIELDS + 1))
  return #fields == 0 and "{}" or ("{ %s }"):format(shown)
end

---Raises an error unless `ok`.
---@param ok any
---@param position integer not counting `self`
---@param verb string
---@param expected string
---@param value any
function check.argument(ok, position, verb, expected, value)
  if ok then return end
  core.blame(("bad argument #%d to '%s' (%s expected, got %s)")
    :format(position, verb, expected, check.sketch(value)))
end

---Raises an error unless `ok`, for a method that was called with a dot.
---@param ok any
---@param verb string
---@param class string
function check.self(ok, verb, class)
  if ok then return end
  core.blame(("calling '%s' on bad self (%s expected; use '%s:%s(...)')")
    :format(verb, class, class, verb))
end

---@param value any
---@param event string
---@return boolean
function check.has_metamethod(value, event)
  local metatable = debug.getmetatable(value)
  return metatable ~= nil and rawget(metatable, event) ~= nil
end

---@param value any
---@return boolean
function check.is_callable(value)
  return type(value) == "function" or check.has_metamethod(value, "__call")
end

---The value as an integer if it is a whole number within the bounds.
---@param value any
---@param least integer
---@param most? integer
---@return integer?
function check.whole(value, least, most)
  local whole = type(value) == "number" and math.tointeger(value)
  return whole and whole >= least and whole <= (most or whole) and whole or nil
end

---The fewest insertions, deletions, changes and swaps of neighbours that make one word the other.
---@param a string
---@param b string
---@return integer
local function distance(a, b)
  local rows = {}
  for i = 0, #a do
    rows[i] = { [0] = i }
    for j = 1, #b do
      local best = j
      if i > 0 then
        local change = a:byte(i) == b:byte(j) and 0 or 1
        best = math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + change)
      end
      if i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j) then
        best = math.min(best, rows[i - 2][j - 2] + 1)
      end
      rows[i][j] = best
    end
  end
  return rows[#a][#b]
end

---The key of `known` that is spelled most like `word`.
---@param word string
---@param known table<string, any>
---@return string
function check.nearest(word, known)
  local nearest, least = "", math.huge
  word = word:sub(1, 64):lower()
  for name in pairs(known) do
    local overlaps = #word > 2 and (name:find(word, 1, true) or word:find(name, 1, true))
    local cost = distance(word, name) / (overlaps and 3 or 1)
    if word:sub(1, 2) == name:sub(1, 2) then cost = cost - 0.1 end -- a tie goes to the same start
    if cost < least or (cost == least and name < nearest) then nearest, least = name, cost end
  end
  return nearest
end

---Whether the system can take it as a string, which a zero byte would end.
---@param value any
---@return boolean
function check.is_text(value) return type(value) == "string" and not value:find("\0", 1, true) end

---@param value any
---@return boolean
function check.is_path(value) return check.is_text(value) and value ~= "" end

---An error as text for a command's user: without a place in Lua code, but with one in a data file.
---@param thrown any
---@return string
function check.reason(thrown)
  local text = tostring(thrown)
  local file, rest = text:match("^([^:\n]+):%d+: (.*)")
  local is_code = file and (file:find("%.lua$") or file:find("%f[%w]mw$") or file:find("^[[(]"))
  return is_code and rest or text
end

return check

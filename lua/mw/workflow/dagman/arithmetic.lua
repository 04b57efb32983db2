-- The part of the ClassAd language that needs no attributes: numbers, + - * / % and parentheses.
local arithmetic = {}

local DEEPEST = 100

---Integers divide as in C, towards zero.
---@type table<string, fun(a: number, b: number): number?>
local OPERATORS = {
  ["+"] = function(a, b) return a + b end,
  ["-"] = function(a, b) return a - b end,
  ["*"] = function(a, b) return a * b end,
  ["%"] = function(a, b) return b ~= 0 and math.fmod(a, b) or nil end,
  ["/"] = function(a, b)
    if b == 0 then return nil end
    return math.type(a + b) == "integer" and (a - math.fmod(a, b)) // b or a / b
  end,
}
local LEVELS = { "^%s*([+-])()", "^%s*([*/%%])()" }

local chain

---@return number? value
---@return integer at
local function operand(text, at, depth)
  local mark, after = text:match("^%s*([(+-])()", at)
  if depth > DEEPEST then return nil, at end
  if mark == "(" then
    local value, stop = chain(text, after, 1, depth + 1)
    after = value and text:match("^%s*%)()", stop)
    return after and value, after
  elseif mark then
    local value, stop = operand(text, after, depth + 1)
    return value and (mark == "-" and -value or value), stop
  end
  local digits, stop = text:match("^%s*([%d.]+[eE][+-]?%d+)()", at)
  if not digits then digits, stop = text:match("^%s*([%d.]+)()", at) end
  return digits and tonumber(digits), stop
end

function chain(text, at, level, depth)
  if not LEVELS[level] then return operand(text, at, depth) end
  local value, stop = chain(text, at, level + 1, depth)
  while value do
    local mark, after = text:match(LEVELS[level], stop)
    if not mark then break end
    local right
    right, stop = chain(text, after, level + 1, depth)
    value = right and OPERATORS[mark](value, right)
  end
  return value, stop
end

---@param text string
---@return number? value nil if it is anything else
function arithmetic.number(text)
  local value, stop = chain(text, 1, 1, 0)
  return value and not text:find("%S", stop) and value or nil
end

---Drops a fraction.
---@param text string
---@return integer?
function arithmetic.integer(text)
  local value = arithmetic.number(text)
  return value and math.tointeger(value < 0 and math.ceil(value) or math.floor(value))
end

return arithmetic

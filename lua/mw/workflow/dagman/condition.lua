-- The conditions of `if` and `elif` in a submit description.
local arithmetic = require "mw.workflow.dagman.arithmetic"
local lines = require "mw.workflow.dagman.lines"
local problem = require "mw.reading.problem"
local truth = require("mw.workflow.dagman.macros").truth

local condition = {}

-- The release of HTCondor whose rules are followed.
local VERSION = { 23, 9, 6 }

---Only the fields that are given count, so 23.9.6 equals 23.9.
---@param operator string
---@param version string
---@return boolean
local function compare(operator, version)
  local difference = 0
  for i, field in ipairs(lines.pieces(version, "%d+")) do
    if difference == 0 then difference = (VERSION[i] or 0) - tonumber(field) end
  end
  local holds = operator:find(difference == 0 and "=" or difference < 0 and "<" or ">") ~= nil
  if operator == "!=" then return difference ~= 0 end
  return holds
end

---@param macros mw.Macros
---@param statement mw.Statement
---@return boolean
function condition.holds(macros, statement)
  local negation, text = macros:expand(statement.value, statement.where):match("^%s*(!?)(.*)$")
  text = lines.trim(text):lower()
  local name = text:match("^defined%f[%s\0]%s*(.*)$")
  local operator, version = text:match("^version%s*([<>=!]=?)%s*([%d.]+)$")
  local number, holds = arithmetic.number(text), truth(text)
  if name then
    macros.used[name] = true
    holds = (macros:raw(name) or "") ~= ""
  elseif operator then
    holds = compare(operator, version)
  elseif number or text == "" then
    holds = (number or 0) ~= 0
  elseif holds == nil then
    problem.raise(statement.where, "the condition '%s' is not supported: it may be a truth value, a"
      .. " number, 'defined NAME' or 'version >= X.Y'", text)
  end
  return holds == (negation == "")
end

return condition

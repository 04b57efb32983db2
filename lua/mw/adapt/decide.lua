-- Scoring the patterns, and choosing among them.
local check = require "mw.check"
local core = require "mw.core"

local decide = {}

-- The part of its own score by which the pattern in force must be beaten.
local MARGIN = 0.05

---@param cost mw.CostFunction
---@param situation mw.Situation
---@return number? index
---@return string? problem
local function evaluate(cost, situation)
  local called, index = pcall(cost, situation)
  if not called and core.is_interruption(index) then error(index, 0) end
  if not called then return nil, "failed: " .. tostring(index) end
  if type(index) == "number" and index >= 0 then return index end
  return nil, ("returned %s, not a number from 0 up"):format(check.show(index))
end

---@param costs? mw.CostFunction|table<any, mw.CostFunction>
---@param situation mw.Situation
---@return number score infinity if there are none, or one is faulty
---@return table<string, number> parts of those that have names
---@return string? problem
function decide.score(costs, situation)
  if not costs then return math.huge, {} end
  local indices, parts = {}, {}
  for name, cost in pairs(check.is_callable(costs) and { costs } or costs --[[@as table]]) do
    local index, problem = evaluate(cost, situation)
    if not index then return math.huge, {}, problem end
    indices[#indices + 1] = index
    if type(name) == "string" then parts[name] = index end
  end
  table.sort(indices) -- so that the sum does not depend on the order of `pairs`
  local score = 0.0
  for _, index in ipairs(indices) do score = score + index end
  return score, parts
end

---@param scores table<string, number>
---@param names string[] a tie goes to the earlier
---@param current string
---@return string
function decide.choose(scores, names, current)
  local best = current
  for _, name in ipairs(names) do
    if scores[name] < scores[best] then best = name end
  end
  return scores[best] < (1 - MARGIN) * scores[current] and best or current
end

return decide

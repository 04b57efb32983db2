-- Branch and bound over edges, for a limited number of nodes at a time.
local onetree = require "onetree"
local tours = require "tours"

local search = {}

---Two cities, and whether a tour must use the edge between them or must not.
---@alias Choice [integer, integer, boolean]

---The tours that agree with some choices.
---@class Node
---@field choices Choice[]
---@field at_least integer none of them is shorter
---@field penalties number[] its parent's, which are a good start for its own

---@param n integer cities
---@return Node
function search.root(n)
  local penalties = {}
  for city = 1, n do penalties[city] = 0.0 end
  return { choices = {}, at_least = 0, penalties = penalties }
end

---@param n integer
---@param choices Choice[]
---@return Rules? rules nil if they need three edges at one city
local function rules_of(n, choices)
  local rules, required = {}, {}
  for city = 1, n do rules[city], required[city] = {}, 0 end
  for _, choice in ipairs(choices) do
    local a, b, used = table.unpack(choice)
    rules[a][b], rules[b][a] = used, used
    if used then required[a], required[b] = required[a] + 1, required[b] + 1 end
  end
  for a = 1, n do
    if required[a] > 2 then return nil end
    if required[a] == 2 then
      for b = 1, n do
        if not rules[a][b] then rules[a][b], rules[b][a] = false, false end
      end
    end
  end
  return rules
end

---Splits a node at the city with the most edges, so that no child allows the same tree.
---@param node Node
---@param rules Rules
---@param tree OneTree not a tour
---@return Node[]
local function branch(node, rules, tree)
  local city, free = 1, {}
  for each, near in ipairs(tree.near) do
    if #near > #tree.near[city] then city = each end
  end
  for _, other in ipairs(tree.near[city]) do
    if rules[city][other] == nil then free[#free + 1] = other end
  end

  local at_least = math.max(node.at_least, onetree.at_least(tree))
  local function child(...)
    local choices = table.move(node.choices, 1, #node.choices, 1, {})
    for i, used in ipairs { ... } do choices[#choices + 1] = { city, free[i], used } end
    return { choices = choices, at_least = at_least, penalties = tree.penalties }
  end
  if #free < #tree.near[city] then return { child(false), child(true) } end -- one is required
  return { child(false), child(true, false), child(true, true) }
end

---@param tree OneTree in which each city has two edges
---@return Tour
local function tour_of(tree)
  local tour = { 1, math.min(table.unpack(tree.near[1])) }
  for i = 3, #tree.near do
    local near = tree.near[tour[i - 1]]
    tour[i] = near[1] == tour[i - 2] and near[2] or near[1]
  end
  return tour
end

---Searches depth first, which finds tours soon, and offers them to the bound.
---@param distances Distances
---@param start Node
---@param bound mw.Bound
---@param budget integer the most nodes to visit
---@return Node[] unexplored
function search.explore(distances, start, bound, budget)
  local stack, n = { start }, #distances
  for _ = 1, budget do
    local node = table.remove(stack)
    if not node then break end
    local rules = node.at_least < bound:get() and rules_of(n, node.choices)
    local patience = #node.choices == 0 and n or 4 -- all nodes profit from the root's penalties
    local tree = rules and onetree.tighten(distances, rules, node.penalties, bound, patience)
    if tree and onetree.excess(tree) == 0 then
      local tour = tour_of(tree)
      bound:offer(tours.length(distances, tour), tour)
    elseif rules and tree then
      for _, child in ipairs(branch(node, rules, tree)) do stack[#stack + 1] = child end
    end
  end
  return stack
end

return search

-- Held and Karp's lower bound on the length of a tour.
--
-- A 1-tree is a spanning tree of cities 2 to n, plus two edges at city 1. Every tour is one, so
-- none is shorter than the shortest 1-tree. A penalty on each edge at a city adds the same to all
-- tours but not to all 1-trees, so penalties can push the shortest 1-tree towards a tour.
local onetree = {}

---`rules[a][b]` is true if the edge must be used, false if it must not, and nil if it is free.
---@alias Rules table<integer, boolean>[]

---@class OneTree
---@field near integer[][] each city's neighbors
---@field value number its length with penalties, less what they add to a tour
---@field penalties number[]

local HUGE = math.huge

---Prim's algorithm, in which required edges come first and forbidden ones never.
---@param distances Distances
---@param rules Rules
---@param penalties number[]
---@return OneTree? tree nil if the rules allow none
local function shortest(distances, rules, penalties)
  local near, value = {}, 0.0
  for city = 1, #distances do near[city], value = {}, value - 2 * penalties[city] end
  local function link(a, b)
    table.insert(near[a], b)
    table.insert(near[b], a)
    value = value + distances[a][b] + penalties[a] + penalties[b]
  end

  local outside, costs, parents
  -- Offers the edges at `from` to the cities outside, and links the cheapest of those cities.
  local function grow(from)
    local row, rule, penalty, least, at = distances[from], rules[from], penalties[from], HUGE, nil
    for i = 1, #outside do
      local to = outside[i]
      if rule[to] ~= false then
        local cost = rule[to] and -HUGE or row[to] + penalty + penalties[to]
        if cost < costs[to] then costs[to], parents[to] = cost, from end
      end
      if costs[to] < least then least, at = costs[to], i end
    end
    local city = at and table.remove(outside, at)
    if city then link(parents[city], city) end
    return city
  end
  local function begin(first)
    outside, costs, parents = {}, {}, {}
    for city = first, #distances do outside[#outside + 1], costs[city] = city, HUGE end
  end

  begin(2)
  if not (grow(1) and grow(1)) then return nil end
  begin(3)
  local newest = 2
  while newest and #outside > 0 do newest = grow(newest) end
  return newest and { near = near, value = value, penalties = penalties }
end

---@param tree OneTree
---@return integer excess 0 if the tree is a tour
function onetree.excess(tree)
  local sum = 0
  for _, near in ipairs(tree.near) do sum = sum + (#near - 2) * (#near - 2) end
  return sum
end

---Lengths are whole, so the value is rounded up, after a margin for the error of floats.
---@param tree OneTree
---@return integer
function onetree.at_least(tree) return math.ceil(tree.value * (1 - 1e-12) - 1e-6) end

---Raises the penalties of cities with too many edges and lowers those with too few, in ever
---smaller steps (subgradient ascent).
---@param distances Distances
---@param rules Rules
---@param penalties number[] to start from
---@param bound mw.Bound the shortest tour known; read at each step, as other workers improve it
---@param patience integer steps with no gain before the step is halved
---@return OneTree? tree the best found; nil if these rules allow no tour below the bound
function onetree.tighten(distances, rules, penalties, bound, patience)
  local best, scale, stalled = nil, 1, 0
  for _ = 1, 30 * patience do
    local tree, target = shortest(distances, rules, penalties), bound:get()
    if not tree or onetree.at_least(tree) >= target then return nil end
    local excess = onetree.excess(tree)
    if excess == 0 then return tree end

    if not best or tree.value > best.value then best, stalled = tree, 0 end
    stalled = stalled + 1
    if stalled > patience then scale, stalled = scale / 2, 0 end
    if scale < 0.01 then break end

    local step, moved = scale * (target - tree.value) / excess, {}
    for city, near in ipairs(tree.near) do moved[city] = penalties[city] + step * (#near - 2) end
    penalties = moved
  end
  return best
end

return onetree

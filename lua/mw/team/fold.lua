-- Combining values in the order of ranks. Where the brackets go depends on the layout alone, and
-- never on a tree's shape or root, so that a sum of floats is the same on every run.
--
-- Inside a site they follow one binary tree over its places, whose nodes are numbered as in a heap.
-- A member holds the values of some nodes, and joins two siblings unless another site's rank lies
-- between them. What remains is then combined from the left: within each run, and then the runs.
local fold = {}

---@alias mw.Combine fun(left: string, right: string): string

---@param site mw.Site
---@return integer
local function first_leaf(site)
  local leaf = 1
  while leaf < #site do leaf = leaf * 2 end
  return leaf
end

---@param site mw.Site
---@param node integer
---@return integer first place, which may be past the site's last
---@return integer last
local function places_of(site, node)
  local leaves, first, last = first_leaf(site), node, node
  while first < leaves do first, last = 2 * first, 2 * last + 1 end
  return first - leaves + 1, math.min(last - leaves + 1, #site)
end

---Adds a node's value to those held.
---@param site mw.Site
---@param held mw.Items
---@param node integer
---@param value string
---@param combine mw.Combine
local function add(site, held, node, value, combine)
  while node > 1 do
    local sibling, first, last = node ~ 1, places_of(site, node >> 1)
    if places_of(site, sibling) <= #site then
      local other = held[sibling]
      if not other or site[last] - site[first] ~= last - first then break end
      value = node < sibling and combine(value, other) or combine(other, value)
      held[sibling] = nil
    end
    node = node >> 1
  end
  held[node] = value
end

---Reduces inside the site.
---@param round mw.Round
---@param value string
---@param combine mw.Combine
---@return mw.Items? totals at the coordinator: each run's, under its first rank
function fold.in_site(round, value, combine)
  local site, own = round.home, {}
  add(site, own, first_leaf(site) + round.layout.place_of[round.rank] - 1, value, combine)
  local held = round:gather(own, function(items, more)
    for node, each in pairs(more) do add(site, items, node, each, combine) end
  end)
  if not held then return nil end
  local by_place, totals = {}, {}
  for node, each in pairs(held) do by_place[places_of(site, node)] = each end
  for place, rank in ipairs(site) do
    local first, each = round.layout.run_of[rank].first, by_place[place]
    if each then totals[first] = fold.join(totals[first], each, combine) end
  end
  return totals
end

---@param left? string
---@param right string
---@param combine mw.Combine
---@return string
function fold.join(left, right, combine) return left and combine(left, right) or right end

---@param layout mw.Layout
---@param totals mw.Items of all the runs
---@param combine mw.Combine
---@return string
function fold.runs(layout, totals, combine)
  local total
  for _, run in ipairs(layout.runs) do total = fold.join(total, totals[run.first], combine) end
  return total
end

return fold

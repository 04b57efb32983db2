-- The inclusive scan. Each run of ranks adds up its total in a binomial tree; the coordinators
-- exchange the totals; and what precedes each member then goes down the same tree.
local fold = require "mw.team.fold"
local round = require "mw.team.round"
local tree = require "mw.team.tree"

local UP, ACROSS, DOWN, ASIDE = round.UP, round.ACROSS, round.DOWN, round.ASIDE

---A site needs only the totals of runs that begin before its last rank.
---@param self mw.Round
---@param totals mw.Items of this site's runs; it gains the others that it needs
local function exchange(self, totals)
  local messages, home = {}, self.home
  for site, coordinator in self:others() do
    local needed = {}
    for first, total in pairs(totals) do needed[first] = first < site[#site] and total or nil end
    messages[coordinator] = next(needed) and round.bundle(needed)
  end
  self:send(ACROSS, messages)
  for site, coordinator in self:others() do
    if site[1] < home[#home] then round.unbundle(self:receive(ACROSS, coordinator), totals) end
  end
end

---@param self mw.Round
---@param total string of the site's first run
---@param combine mw.Combine
---@return string? before that run
local function coordinate(self, total, combine)
  local layout, home, totals = self.layout, self.home, { [self.rank] = total }
  for _, run in ipairs(layout.runs) do
    if layout.site_of[run.first] == home and run.first ~= self.rank then
      totals[run.first] = self:receive(UP, run.first)
    end
  end
  exchange(self, totals)
  local befores, so_far = {}, nil
  for _, run in ipairs(layout.runs) do
    if layout.site_of[run.first] == home then befores[run.first] = so_far end
    if run.last == home[#home] then break end
    so_far = fold.join(so_far, totals[run.first], combine)
  end
  local own = befores[self.rank]
  befores[self.rank] = nil
  self:send(ASIDE, befores)
  return own
end

---@param self mw.Round
---@param value string
---@param combine mw.Combine
---@return string
return function(self, value, combine)
  local run = self.layout.run_of[self.rank]
  local base = run.first - 1
  local parent, children = tree.family(tree.BINOMIAL, run.last - base, 1, self.rank - base)
  local total, befores = value, {}
  for i = #children, 1, -1 do
    local child = base + children[i].place
    befores[child], total = total, combine(total, self:receive(UP, child))
  end
  local before
  if self.rank == self.coordinator then
    before = coordinate(self, total, combine)
  else
    local above = parent and base + parent or self.coordinator
    self:send(UP, { [above] = total })
    before = self:receive(parent and DOWN or ASIDE, above)
  end
  for child, within in pairs(befores) do befores[child] = fold.join(before, within, combine) end
  self:send(DOWN, befores)
  return fold.join(before, value, combine)
end

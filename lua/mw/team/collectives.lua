-- The collectives, on bytes. Only coordinators talk across sites, each straight to the other, so no
-- path has two wide-area links and no item goes to a site twice.
local fold = require "mw.team.fold"
local round = require "mw.team.round"

local collectives = { scan = require "mw.team.scan" }

local ACROSS, ASIDE = round.ACROSS, round.ASIDE
local bundle, unbundle = round.bundle, round.unbundle

---@param items mw.Items
---@param site mw.Site
---@return mw.Items
local function share_of(items, site)
  local share = {}
  for _, rank in ipairs(site) do share[rank] = items[rank] end
  return share
end

---@param self mw.Round
---@param items? mw.Items at a coordinator
---@return mw.Items? items of all the sites, at the root
local function to_root(self, items)
  if not items then return nil end
  if self.rank ~= self.root then return self:send(ACROSS, { [self.root] = bundle(items) }) end
  for _, coordinator in self:others() do unbundle(self:receive(ACROSS, coordinator), items) end
  return items
end

---@param self mw.Round
---@param items? mw.Items at a coordinator
---@param finish fun(items: mw.Items): string what a coordinator makes of those of all the sites
---@return string
local function to_all(self, items, finish)
  if not items then return self:follow() end
  local own = bundle(items)
  local bytes = finish(self:exchange(function() return own end, items))
  self:spread(bytes)
  return bytes
end

---@param self mw.Round
function collectives.barrier(self) to_all(self, self:gather {}, bundle) end

---@param self mw.Round
---@param value? string at the root
---@return string? value elsewhere
function collectives.broadcast(self, value)
  if value then return self:spread(value, true) end
  return self:follow()
end

---@param self mw.Round
---@param value string
---@param combine mw.Combine
---@return string? total at the root
function collectives.reduce(self, value, combine)
  local totals = to_root(self, fold.in_site(self, value, combine))
  return totals and fold.runs(self.layout, totals, combine)
end

---@param self mw.Round
---@param value string
---@param combine mw.Combine
---@return string
function collectives.allreduce(self, value, combine)
  return to_all(self, fold.in_site(self, value, combine), function(totals)
    return fold.runs(self.layout, totals, combine)
  end)
end

---@param self mw.Round
---@param value string
---@return mw.Items? values at the root
function collectives.gather(self, value)
  return to_root(self, self:gather { [self.rank] = value })
end

---@param self mw.Round
---@param value string
---@return mw.Items
function collectives.allgather(self, value)
  return unbundle(to_all(self, self:gather { [self.rank] = value }, bundle))
end

---@param self mw.Round
---@param values? mw.Items at the root
---@return string
function collectives.scatter(self, values)
  if values then
    local messages = {}
    for site, coordinator in self:others() do
      messages[coordinator] = bundle(share_of(values, site))
    end
    self:send(ACROSS, messages)
  elseif self.rank == self.coordinator then
    values = unbundle(self:receive(ACROSS, self.root --[[@as integer]]))
  end
  return self:scatter(values)
end

---Turns bundles by one rank of items by another into bundles by the other of items by the one.
---@param rows mw.Items
---@return mw.Items
local function transpose(rows)
  local columns = {}
  for row, bytes in pairs(rows) do
    for column, item in pairs(unbundle(bytes)) do
      columns[column] = columns[column] or {}
      columns[column][row] = item
    end
  end
  for column, items in pairs(columns) do columns[column] = bundle(items) end
  return columns
end

---Takes items from a site's ranks to those of all the sites.
---@param self mw.Round
---@param rows mw.Items bundles by addressee, under their senders
---@return mw.Items columns bundles by sender, under this site's addressees
local function cross(self, rows)
  local columns = transpose(rows)
  local arrived = self:exchange(function(site)
    return bundle(transpose(share_of(columns, site)))
  end, transpose(share_of(columns, self.home)))
  return transpose(arrived)
end

---Inside a site, items go straight to their addressees.
---@param self mw.Round
---@param values mw.Items
---@return mw.Items
function collectives.alltoall(self, values)
  local near, received = share_of(values, self.home), { [self.rank] = values[self.rank] }
  for rank in pairs(near) do values[rank] = nil end
  near[self.rank] = nil
  self:send(ASIDE, near)
  if #self.layout.sites > 1 then
    local rows = self:gather { [self.rank] = bundle(values) }
    unbundle(self:scatter(rows and cross(self, rows)), received)
  end
  for rank in pairs(near) do received[rank] = self:receive(ASIDE, rank) end
  return received
end

---@param self mw.Round
---@param values mw.Items
---@param combine mw.Combine
---@return string
function collectives.reduce_scatter(self, values, combine)
  local totals = fold.in_site(self, bundle(values), function(left, right)
    local items, more = unbundle(left), unbundle(right)
    for rank, item in pairs(items) do items[rank] = combine(item, more[rank]) end
    return bundle(items)
  end)
  local columns = totals and cross(self, totals)
  for rank, column in pairs(columns or {}) do
    columns[rank] = fold.runs(self.layout, unbundle(column), combine)
  end
  return self:scatter(columns)
end

return collectives

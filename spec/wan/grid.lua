-- What runs on the sites of a network: a manager at each, and its stations.
local await = require "spec.support.await"
local kit = require "spec.remote.kit"
local mw = require "mw"

local grid = {}

-- Has `network`; `children`, the managers and stations; and `workers`, the count of theirs.
local Grid = {}
Grid.__index = Grid

local function start(self, site, words, slots)
  local child = self.network.hosts[site]:mw(kit.words(words, { "--site", site, "--slots", slots }))
  child.site, self.workers = site, self.workers + slots
  table.insert(self.children, child)
  return child
end

-- Each site's list has the slots of its manager, and then those of each station. With `direct`,
-- they are all stations of the master.
local function start_site(self, site, slots)
  local address = self.network.address
  if not slots.direct then
    local own = ("tcp://%s:7000"):format(self.network.hosts[site].v4)
    kit.await_message(start(self, site, { "manager", address, "--listen", own }, slots[1]), "join")
    address = own
  end
  for i = slots.direct and 1 or 2, #slots do
    if slots[i] > 0 then start(self, site, { "worker", address }, slots[i]) end
  end
end

-- For a master that listens on the network's address. `layout` has such a list under sites' names.
function grid.start(network, layout)
  local self = setmetatable({ network = network, workers = 0, children = {} }, Grid)
  for _, site in ipairs(network.names) do
    if layout[site] then start_site(self, site, layout[site]) end
  end
  return self
end

-- As that, with the scenario as the master. It has `pool`, which all the workers have joined.
function grid.open(network, layout, options)
  local all = { workers = 0, listen = network.address, key_file = kit.key() }
  for name, value in pairs(options or {}) do all[name] = value end
  local pool = mw.pool(all)
  local self = grid.start(network, layout)
  self.pool = pool
  await("every worker", function()
    pool:poll()
    return pool:stats().workers == self.workers
  end)
  return self
end

-- The layout that has this list at each site.
function grid.alike(sites, slots)
  local layout = {}
  for _, site in ipairs(sites) do layout[site] = slots end
  return layout
end

-- Managers dial each other in the background, and until then letters go through the master. This
-- waits until each site's letters take the direct link to every other.
function Grid:await_direct_links()
  local function is_direct(bytes)
    for from in pairs(self.network.hosts) do
      if bytes[from].home >= 1 << 15 then return false end
    end
    return true
  end
  await("the managers' own links", function()
    local before = self.network:bytes()
    self.pool:team(self.workers, function(comm)
      comm:allgather(kit.noise(1 << 15, comm.rank))
    end):get()
    return is_direct(self.network:bytes(before))
  end)
end

function Grid:kill(site)
  self.network:kill(site)
  for _, child in ipairs(self.children) do
    if child.site == site then child.is_killed = true end
  end
end

-- All that was not killed must leave with status 0.
function Grid:__close(problem)
  for _, child in ipairs(problem and self.children or {}) do
    io.stderr:write(("at %s:\n%s"):format(child.site, child.stderr))
    child:kill("sigkill")
  end
  if self.pool then self.pool:close() end
  for _, child in ipairs(problem and {} or self.children) do
    if not child.is_killed then kit.expect(0, child) end
  end
end

return grid

-- Managers and their stations on loopback.
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"

local tree = {}

-- Returns a manager that has joined, with its own `address`. It has no slots, and listens as the
-- scenario's master does, unless the flags say otherwise.
function tree.start_manager(address, site, flags, options)
  local own = kit.variant == "files" and "files://" .. kit.path("at-" .. site) or cluster.address()
  local usual = {
    "manager", address, "--site", site, "--slots", 0, "--listen", own, "--key-file", kit.key(),
  }
  local manager = kit.start_mw(kit.words(usual, flags or {}), options)
  manager.address = kit.await_message(manager, "this manager at (%l+://.-)\n")
  kit.await_message(manager, "serving")
  return manager
end

-- As that, in a cluster, which expects it to leave with the pool.
function tree.add_manager(all, site, flags, address)
  local manager = tree.start_manager(address or all.pool.address, site, flags)
  table.insert(all.stations, manager)
  return manager
end

function tree.add_station(all, manager, flags)
  return all:add(flags, { address = manager.address })
end

-- The workers' sites, in order of name.
function tree.sites(workers)
  local sites = {}
  for i, worker in ipairs(workers) do sites[i] = worker.site end
  table.sort(sites)
  return table.concat(sites, " ")
end

return tree

-- A pool that listens on loopback or in a folder, and its stations: each is one `mw worker`.
local await = require "spec.support.await"
local kit = require "spec.remote.kit"
local mw = require "mw"
local uv = require "spec.support.uv"

local cluster = {}

local function has_ipv6()
  return (kit.read("/proc/net/if_inet6") or ""):find(("0"):rep(31) .. "1 ", 1, true)
end

cluster.LINKS = { "IPv4", "files", has_ipv6() and "IPv6" or nil }

-- Runs the scenario over each kind of link. The masters' messages must match the pattern.
function cluster.on_each_link(body, pattern)
  local runs = kit.run_each(cluster.LINKS, body)
  for _, run in ipairs(runs) do
    assert(run.stderr:find(pattern or "^"), "the master said:\n" .. run.stderr:sub(-4000))
  end
  return runs
end

-- What this scenario's master listens on.
function cluster.address()
  if kit.variant == "files" then return "files://" .. kit.path("link") end
  return kit.variant == "IPv6" and "tcp://[::1]:0" or "tcp://127.0.0.1:0"
end

-- Runs a script whose `pool` is open, and that finds `mw` and `probe`. The result has `address`.
-- `options` are those of kit.start_mw.
function cluster.start_master(source, flags, options)
  local script = kit.write(kit.path("master.lua"), [[
    local mw, probe = require "mw", require "spec.support.probe"
    local pool <close> = mw.pool {}
    io.stderr:write("at ", pool.address, "\n") ]] .. source)
  local usual = { "run", "--workers", 0, "--listen", cluster.address(), "--key-file", kit.key() }
  local master = kit.start_mw(kit.words(usual, flags or {}, { script }), options)
  master.address = kit.await_message(master, "at (%l+://.-)\n")
  master.stderr = master.stderr:gsub("at %l+://.-\n", "", 1)
  return master
end

-- It has one slot and the shared key, unless the flags say otherwise.
function cluster.start_station(address, flags, options)
  local usual = { "worker", address, "--slots", 1, "--key-file", kit.key() }
  return kit.start_mw(kit.words(usual, flags or {}), options)
end

-- An address on loopback at which nothing listens, for as long as this process lives.
function cluster.dead_address()
  local socket = uv.new_tcp()
  assert(socket:bind("127.0.0.1", 0))
  return "tcp://127.0.0.1:" .. socket:getsockname().port
end

local Cluster = {}
Cluster.__index = Cluster

-- Has `pool`. `options` are the pool's.
function cluster.open(options)
  local all = { workers = 0, listen = cluster.address(), key_file = kit.key() }
  for name, value in pairs(options or {}) do all[name] = value end
  return setmetatable({ pool = mw.pool(all), stations = {} }, Cluster)
end

-- Returns a station that has joined. `options` are those of kit.start_mw, and `address`.
function Cluster:add(flags, options)
  local address = options and options.address or self.pool.address
  local station = cluster.start_station(address, flags, options)
  table.insert(self.stations, station)
  kit.await_message(station, "serving")
  return station
end

function Cluster:await_workers(count)
  await(count .. " workers", function()
    self.pool:poll()
    return self.pool:stats().workers == count
  end)
  return self.pool:workers()
end

-- For stations behind a proxy, which cannot pass on a dismissal while the pool closes.
function Cluster:evict_all()
  for _, station in ipairs(self.stations) do station:kill("sigterm") end
  for _, station in ipairs(self.stations) do kit.expect(0, station) end
end

-- Each station that is still there must leave with status 0.
function Cluster:__close(problem)
  local present = {}
  for _, station in ipairs(self.stations) do
    if problem then io.stderr:write("a station said:\n", station.stderr) end
    if problem then station:kill("sigkill") end
    if not station.status then present[#present + 1] = station end
  end
  self.pool:close()
  for _, station in ipairs(problem and {} or present) do kit.expect(0, station) end
end

return cluster

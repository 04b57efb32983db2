-- Sites that exist only within a scenario, each a host of spec/remote/lan.lua. The scenario itself
-- is "home". Every packet between two of them passes through spec/fixtures/relay.c, which delays
-- and counts it.
local await = require "spec.support.await"
local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local scenario = require "spec.support.scenario"
local uv = require "spec.support.uv"

local wan = { run = lan.run, run_each = lan.run_each, SITES = { "a", "b", "c", "d" } }

-- Jumbo packets spare the relay work, and the long queue loses none while it waits for a CPU.
local DEVICE = [[
link set DEVICE up mtu 9000 txqueuelen 30000
address add ADDRESS/24 dev DEVICE
]]

-- As lan.where_possible.
function wan.where_possible(it, pending)
  local has_devices = os.getenv("CI") or uv.fs_access("/dev/net/tun", "RW")
  return has_devices and lan.where_possible(it, pending) or pending
end

-- Has `names`, with "home" first; `hosts`, by name; and `address`, for a master to listen on.
local Network = {}
Network.__index = Network

local function add_host(self, number, name)
  local device, address = "to-" .. name, "10.78.0." .. number
  local setup = DEVICE:gsub("%u%u+", { DEVICE = device, ADDRESS = address })
  self.numbers[name] = number
  if name == "home" then
    self.address = "tcp://" .. address .. ":7000"
    return lan.ip(setup)
  end
  local host = lan.bare_host(name)
  lan.ip(("link set %s netns %d\n"):format(device, host.pid))
  host:ip("link set lo up\n" .. setup)
  host.v4, self.hosts[name] = address, host
end

-- `delay` is one way, in seconds. A scenario can have one network, which lasts as long as it does.
function wan.open(delay, sites)
  local names = kit.words({ "home" }, sites or wan.SITES)
  local words = kit.words { scenario.fixture("relay"), delay * 1000 }
  for _, name in ipairs(names) do words[#words + 1] = "to-" .. name end
  local self = { names = names, numbers = {}, hosts = {}, relay = program.start(words) }
  self.relay:await_output("ready\n")
  for number, name in ipairs(names) do add_host(self, number, name) end
  return setmetatable(self, Network)
end

local function ask(self, line)
  self.relay.stdout = ""
  self.relay:write(line .. "\n")
  return self.relay:await_output("^(.*)\n")
end

local function set_link(self, verb, a, b)
  assert(ask(self, ("%s %d %d"):format(verb, self.numbers[a], self.numbers[b])) == "done")
end

-- Packets between the two then vanish without a word.
function Network:cut(a, b) set_link(self, "cut", a, b) end

function Network:mend(a, b) set_link(self, "mend", a, b) end

function Network:isolate(name)
  for _, other in ipairs(self.names) do self:cut(name, other) end
end

-- The bytes of the IP packets that have arrived, as bytes[from][to]: all, or those since an earlier
-- count of all.
function Network:bytes(earlier)
  local next_count, bytes = ask(self, "count"):gmatch("%d+"), {}
  for _, from in ipairs(self.names) do
    bytes[from] = {}
    for _, to in ipairs(self.names) do
      bytes[from][to] = tonumber(next_count()) - (earlier and earlier[from][to] or 0)
    end
  end
  return bytes
end

local function network_of(pid) return uv.fs_readlink(("/proc/%d/ns/net"):format(pid)) end

local function processes_on(host)
  local found, network = {}, network_of(host.pid)
  for _, pid in ipairs(probe.processes_in(os.getenv("TMPDIR"))) do
    if pid ~= host.pid and network_of(pid) == network then found[#found + 1] = pid end
  end
  return found
end

-- Kills all that runs at a site. All is stopped first, so that none can report another's death.
function Network:kill(name)
  await("the site's processes to end", function()
    local pids = processes_on(self.hosts[name])
    for _, signal in ipairs { "sigstop", "sigkill" } do
      for _, pid in ipairs(pids) do uv.kill(pid, signal) end
    end
    return #pids == 0
  end)
end

return wan

-- Hosts on one subnet that exists only within a scenario. The scenario holds the switch. Each host
-- has a network, a name and a TMPDIR of its own, and shares only the folder "disk" in that.
local await = require "spec.support.await"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local lan = {}

-- A sanitizer's runtime has a thread, and a process with threads cannot change its namespaces.
local PLAIN = { LD_PRELOAD = false, PATH = os.getenv("PATH") .. ":/usr/sbin:/sbin" }
local PRELOADING = { "env", "LD_PRELOAD=" .. (os.getenv("LD_PRELOAD") or "") }
local ISOLATED = { "unshare", "--user", "--map-root-user", "--net", "--mount" }

local SWITCH = "ip link set lo up && ip link add switch up type bridge"
local HOST = [[
  mkdir -p "$TMPDIR/disk" "$TMPDIR/$1/disk" && mount --bind "$TMPDIR/disk" "$TMPDIR/$1/disk" &&
  mount --rbind "$TMPDIR/$1" "$TMPDIR" && hostname "$1" && echo ready && read -r _]]

local function can_be_made()
  local trial = SWITCH .. " && ip link add one type veth peer name two"
  local started, run =
    pcall(program.run, kit.words(ISOLATED, { "sh", "-c", trial }), { env = PLAIN })
  return started and run.status == 0
end

-- Returns `it`, or `pending` on a system that allows no namespaces. CI must allow them.
function lan.where_possible(it, pending)
  return (os.getenv("CI") or can_be_made()) and it or pending
end

-- As kit.run_each, cut off from every real network.
function lan.run_each(variants, body)
  local words = kit.words(ISOLATED, { "sh", "-c", SWITCH .. ' && exec "$@"', "sh" }, PRELOADING,
    { program.LUA })
  return kit.run_each(variants, body, { words = words, env = PLAIN })
end

function lan.run(body) return lan.run_each({ "one subnet" }, body)[1] end

local function ip(words, commands)
  local child = program.start(kit.words(words, { "ip", "-batch", "-" }), { env = PLAIN })
  child:write(commands)
  kit.expect(0, child)
end

-- Changes the scenario's own network.
function lan.ip(commands) ip({}, commands) end

local Host = {}
Host.__index = Host

local count = 0

-- A host with no link yet. Has `name`; `pid`, of a process that holds its namespaces; and `folder`,
-- where the scenario finds its TMPDIR. Its shared key is the scenario's. It lasts as long as the
-- scenario.
function lan.bare_host(name)
  assert(kit.read("/proc/net/dev"):find("switch:"), "a host must be made within lan.run")
  local words = { "unshare", "--net", "--mount", "--uts", "sh", "-c", HOST, "sh", name }
  local holder = program.start(words, { env = PLAIN })
  holder:await_output("ready")
  local host = setmetatable({
    name = name,
    pid = holder.pid,
    folder = kit.path(name),
    entry = { "nsenter", "--target", holder.pid, "--net", "--mount", "--uts", "--wd=" .. uv.cwd() },
  }, Host)
  for _, key in ipairs { "shared", "other" } do
    host:write(key .. ".key", kit.read(kit.key(key)), "600")
  end
  return host
end

-- A host on the switch. It also has its numbers, `v4` and `v6`.
function lan.host(name)
  local host = lan.bare_host(name)
  count = count + 1
  host.v4, host.v6 = "10.77.0." .. count, "fd77::" .. count
  lan.ip(("link add to-%s up master switch type veth peer name eth0 netns %d\n")
    :format(name, host.pid))
  host:ip(("link set lo up\nlink set eth0 up\naddress add %s/24 dev eth0\n"):format(host.v4))
  return host
end

function Host:ip(commands) ip(self.entry, commands) end

function Host:switch_to_ipv6()
  self:ip("address flush dev eth0 scope global\naddress add " .. self.v6 .. "/64 dev eth0 nodad\n")
end

-- Returns the path by which the host knows the file.
function Host:write(name, text, mode)
  kit.write(self.folder .. "/" .. name, text, mode)
  return kit.path(name)
end

-- Starts the `mw` command, with the shared key unless the words name another.
function Host:mw(words)
  local env = { LD_PRELOAD = false, MW_KEY_FILE = kit.key() }
  return program.start(kit.words(self.entry, PRELOADING, { program.LUA, kit.COMMAND }, words),
    { env = env })
end

-- Runs a script that finds `mw` and `probe`, and whose pool has no local workers.
function Host:master(source, flags)
  local script = self:write("master.lua",
    'local mw, probe = require "mw", require "spec.support.probe" ' .. source)
  return self:mw(kit.words({ "run", "--workers", 0 }, flags, { script }))
end

function Host:mark(name) probe.mark(name, nil, self.folder) end

function Host:marks(name) return kit.sorted_marks(name, self.folder) end

function Host:await_mark(name, position) return probe.await_mark(name, position, self.folder) end

-- Waits until the workers that marked "began" here have marked "ended" as often, and are asleep.
function Host:await_rest()
  await("its workers to rest", function()
    local pids = self:marks("began")
    if #pids ~= #self:marks("ended") then return false end
    for _, pid in ipairs(pids) do
      if probe.status(pid, "State") ~= "S" then return false end
    end
    return #pids == #self:marks("began")
  end)
end

-- Packets then vanish without a word, as when a switch fails.
function Host:unplug() lan.ip(("link set to-%s nomaster\n"):format(self.name)) end

function Host:plug() lan.ip(("link set to-%s master switch\n"):format(self.name)) end

-- What this host sends to the other then vanishes, though it still hears from it.
function Host:mute_to(other)
  self:ip(("neighbour replace %s lladdr 02:00:00:00:00:01 dev eth0\n"):format(other.v4))
end

function Host:unmute_to(other) self:ip(("neighbour delete %s dev eth0\n"):format(other.v4)) end

return lan

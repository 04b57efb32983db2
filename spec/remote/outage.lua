-- A master on one host of a LAN that is killed while a station on another holds its tasks.
--
-- Its script finds `work(n, is_held)`, which records `n` on the worker's host, and if `is_held`
-- first waits until the master is dead.
local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"

local outage = {}

local PRELUDE = [[
  local function work(n, is_held)
    probe.mark("began")
    if is_held then probe.mark("held") probe.await_mark("go") end
    probe.mark("item", n)
    probe.mark("ended")
  end
]]

local Outage = {}
Outage.__index = Outage

local function listen_flags(way)
  if way == "files" then return { "--listen", "files://" .. kit.path("disk/link") } end
  if way == "discovery" then return { "--listen", "tcp://*:0", "--name", "job", "--announce" } end
  return { "--listen", way == "port 0" and "tcp://*:0" or "tcp://*:7000" }
end

function Outage:start(source, flags)
  self.master = self.head:master(PRELUDE .. source, kit.words(self.flags, flags or {}))
  return self.master
end

-- `way` is "fixed port", "port 0", "files" or "discovery", and `flags` are the station's.
-- Has `head`, `node`, `master`, `station`.
function outage.begin(source, way, slots, flags)
  local self = setmetatable({ head = lan.host("head"), node = lan.host("node") }, Outage)
  local checkpoint = kit.path("run.mw")
  self.flags = kit.words(listen_flags(way), { "--lost-after", 1, "--checkpoint", checkpoint })
  self:start(source)
  local target = way == "discovery" and { "--name", "job" }
    or { way == "files" and self.flags[2] or "tcp://10.77.0.1:7000" }
  if way == "port 0" then target = { self.master:await_output("^(tcp:.-)\n") } end
  self.station = self.node:mw(kit.words({ "worker", "--slots", slots }, target, flags or {}))
  self.node:await_mark("held", slots)
  return self
end

function Outage:kill_master()
  self.master:kill("sigkill")
  self.master:finish()
end

-- Kills the master, and lets the workers finish what they hold. Returns the items done so far.
function Outage:finish_alone()
  self:kill_master()
  self.node:mark("go")
  self.node:await_rest()
  kit.await_message(self.station, "the master does not answer")
  return self.node:marks("item")
end

-- Runs a new master to its end, which must dismiss the station. Returns the last line it printed.
function Outage:resume(source, flags)
  local master = kit.expect(0, self:start(source, flags))
  assert(kit.expect(0, self.station).stderr:find("joined the master anew"), self.station.stderr)
  return master.stdout:match("([^\n]*)\n$")
end

return outage

-- Stations on loopback, each with a name and a TMPDIR of its own. They cannot see the master's
-- files, and share only the common folder with it.
local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local hosts = {}

local ISOLATED = { "unshare", "--user", "--map-root-user", "--mount", "--uts" }
local ENTER = [[
  mount --bind "$TMPDIR/common" "$TMPDIR/$SPEC_HOST/common" &&
  mount --rbind "$TMPDIR/$SPEC_HOST" "$TMPDIR" && hostname "$SPEC_HOST" && cd "$TMPDIR" &&
  exec "$@"]]

local are_possible

-- CI must allow namespaces.
function hosts.are_possible()
  if are_possible == nil then
    local started, run =
      pcall(program.run, kit.words(ISOLATED, { "true" }), { env = { LD_PRELOAD = false } })
    are_possible = os.getenv("CI") ~= nil or (started and run.status == 0)
  end
  return are_possible
end

-- Returns `it`, or `pending` on a system that allows no namespaces.
function hosts.where_possible(it, pending) return hosts.are_possible() and it or pending end

function hosts.key() return kit.key("common/shared") end

local Host = {}
Host.__index = Host

-- Has `station`, and `folder`, where the scenario finds its TMPDIR. Its workers are in the group of
-- its name. `options` may have `slots` and `env`.
function hosts.start(name, address, options)
  options = options or {}
  disk.make_folders(kit.path(name .. "/common"))
  -- A sanitizer's runtime has a thread, and a process with threads cannot change its namespaces.
  local env = { LD_PRELOAD = false, SPEC_HOST = name }
  for variable, value in pairs(options.env or {}) do env[variable] = value end
  local station = program.start(kit.words(ISOLATED, {
    "sh", "-c", ENTER, "sh", "env", "LD_PRELOAD=" .. (os.getenv("LD_PRELOAD") or ""),
    program.LUA, kit.COMMAND, "worker", address, "--slots", options.slots or 1, "--group", name,
    "--key-file", hosts.key(),
  }), { env = env })
  return setmetatable({ name = name, folder = kit.path(name), station = station }, Host)
end

-- The live processes that descend from its station.
function Host:processes()
  local found = {}
  for _, pid in ipairs(probe.processes_in(os.getenv("TMPDIR"))) do
    local variables = "\0" .. (kit.read(("/proc/%d/environ"):format(pid)) or "")
    if variables:find(("\0SPEC_HOST=%s\0"):format(self.name), 1, true) then
      found[#found + 1] = pid
    end
  end
  return found
end

function Host:signal(signal)
  uv.kill(self.station.pid, signal)
  for _, pid in ipairs(self:processes()) do uv.kill(pid, signal) end
end

-- As when the power fails: nothing there gets to tidy up.
function Host:kill()
  if self.station.status then return end
  self:signal("sigstop")
  self.station:kill("sigkill")
  await("the host to die", function()
    local pids = self:processes()
    for _, pid in ipairs(pids) do uv.kill(pid, "sigkill") end
    return #pids == 0
  end)
  self.station:finish()
  self.is_dead = true
end

-- The sizes of the files in its "cache" or its "kept", by their paths from `folder`.
function Host:files(store) return disk.sizes(self.folder, "^mw%-[^/]+/" .. store .. "/%x+$") end

-- It must leave quietly, and leave nothing behind.
function Host:expect_clean_end()
  if self.is_dead then return end
  kit.expect(0, self.station)
  local left = probe.list(self.folder)
  assert(#left == 1, ("host %s is left with %s"):format(self.name, table.concat(left, " ")))
end

return hosts

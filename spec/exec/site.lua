-- A pool for commands, whose workers are local, inline or remote as the scenario's variant says.
local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local mw = require "mw"

local site = {}

local function run_each(variants, body, options)
  variants[#variants + 1] = hosts.are_possible() and "remote" or nil
  return kit.run_each(variants, body, options)
end

function site.everywhere(body) return run_each({ "local", "inline" }, body) end

-- For scenarios that act while a command runs.
function site.in_processes(body) return run_each({ "local" }, body) end

local Site = {}
Site.__index = Site

local function open(base, options)
  disk.enter()
  for name, value in pairs(options or {}) do base[name] = value end
  return setmetatable({ pool = mw.pool(base), hosts = {} }, Site)
end

-- Has `pool`, which has no workers yet. `options` are the pool's.
function site.listen(options)
  disk.enter()
  return open({ workers = 0, listen = "tcp://127.0.0.1:0", key_file = hosts.key() }, options)
end

-- With one worker.
function site.open(options)
  if kit.variant ~= "remote" then
    return open({ workers = 1, transport = kit.variant == "inline" and "inline" or nil }, options)
  end
  local self = site.listen(options)
  self.host = self:add("alpha")
  return self
end

-- Returns a host whose workers are ready. `options` are those of hosts.start.
function Site:add(name, options)
  local host = hosts.start(name, self.pool.address, options)
  table.insert(self.hosts, host)
  await("its workers", function()
    assert(not host.station.status, host.station.stderr)
    self.pool:poll()
    local count = 0
    for _, worker in ipairs(self.pool:workers()) do
      if worker.host == name and worker.state ~= "starting" then count = count + 1 end
    end
    return count == (options and options.slots or 1)
  end)
  return host
end

-- The command must succeed. Returns its result.
function Site:run(command) return self.pool:exec(command):get() end

-- The command must fail, with this kind and a message that matches. Returns the failure.
function Site:fail(kind, pattern, command)
  local future = self.pool:exec(command)
  future:wait()
  local failure = future:error() or error("it succeeded", 2)
  if failure.kind ~= kind or not failure.message:find(pattern) then error(tostring(failure), 2) end
  return failure
end

-- The bytes that the master sends while the command runs, and those that it receives.
function Site:traffic(command)
  local before = self.pool:stats()
  self:run(command)
  local after = self.pool:stats()
  return after.bytes_sent - before.bytes_sent, after.bytes_received - before.bytes_received
end

function Site:__close(problem)
  for _, host in ipairs(problem and self.hosts or {}) do host:kill() end
  self.pool:close()
  for _, host in ipairs(self.hosts) do host:expect_clean_end() end
end

return site

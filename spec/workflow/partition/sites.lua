-- Sites on loopback within a scenario: an `mw worker --site` each, with a TMPDIR of its own.
local cluster = require "spec.remote.cluster"
local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local kit = require "spec.remote.kit"
local uv = require "spec.support.uv"

local sites = {}

local Sites = {}
Sites.__index = Sites

-- `slots` has each site's workers, by name. They are in the group of that name, and their commands
-- find it in $SITE.
function sites.start(slots)
  disk.enter()
  local self = setmetatable({ address = cluster.dead_address(), stations = {}, size = 0 }, Sites)
  for name, count in pairs(slots) do self:add(name, count) end
  return self
end

function Sites:add(name, slots)
  local folder = disk.make_folders(kit.path(name))
  assert(uv.fs_symlink(disk.common(), folder .. "/common"))
  self.size = self.size + slots
  self.stations[name] = kit.start_mw({
    "worker", self.address, "--site", name, "--group", name, "--slots", slots,
    "--key-file", kit.key(),
  }, { env = { TMPDIR = folder, SITE = name } })
end

function Sites:kill(name)
  self.stations[name]:kill("sigkill")
  self.stations[name]:finish()
end

function Sites:__close()
  for name in pairs(self.stations) do self:kill(name) end
end

-- A shell line that waits until the mark has been made so many times.
function sites.await(mark, count)
  return ('until [ "$(cat "$TMPDIR/common/mark-%s" 2>/dev/null | wc -l)" -ge %d ]; do sleep 0.01;'
    .. ' done'):format(mark, count)
end

-- As `flows.of`, with a task "gate" that ends once every worker has been seen.
function Sites:flow(tasks)
  local hellos = {}
  for i = 1, self.size do
    hellos[i] = "hello" .. i
    table.insert(tasks, { hellos[i], "mark hello; " .. sites.await("hello", self.size) })
  end
  table.insert(tasks, { "gate", after = hellos })
  local flow = flows.of(tasks)
  flow:monitor("gate", function() end) -- the workers are looked at after a monitor
  return flow
end

-- The sites count as equally fast, however loaded the machine is.
function Sites:run(flow, options)
  local all = {
    workers = 0, listen = self.address, key_file = kit.key(), benchmark = function() return 1 end,
  }
  for name, value in pairs(options or {}) do all[name] = value end
  local outcome = flow:run(all)
  for _, task in pairs(all.keep_going and {} or outcome.tasks) do
    if task.state == "failed" then error(tostring(task.failure), 2) end
  end
  return outcome
end

return sites

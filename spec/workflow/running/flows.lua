-- Workflows within a scenario: in its own process, or under `mw run` with hosts.
local cluster = require "spec.remote.cluster"
local disk = require "spec.exec.disk"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local mw = require "mw"

local flows = {}

-- Each task is { NAME, LINE, fields... }. It notes its name, and then runs that shell line.
function flows.of(tasks)
  disk.enter()
  local flow = mw.workflow()
  for _, task in ipairs(tasks) do
    local fields = { name = task[1], shell = ("note %s; %s"):format(task[1], task[2] or ":") }
    for name, value in pairs(task) do
      if type(name) == "string" then fields[name] = value end
    end
    flow:task(fields)
  end
  return flow
end

local Grid = {}
Grid.__index = Grid

-- Has `address`, which stays free for a master to listen on, and each host by its name.
function flows.grid()
  disk.enter()
  return setmetatable({ address = cluster.dead_address(), hosts = {} }, Grid)
end

function Grid:add(name, options)
  self[name] = hosts.start(name, self.address, options)
  table.insert(self.hosts, self[name])
  return self[name]
end

-- Starts `mw run` with no workers of its own. `words` end with the file.
function Grid:start(words)
  local usual = { "run", "--workers", 0, "--listen", self.address, "--key-file", hosts.key() }
  return kit.start_mw(kit.words(usual, words))
end

-- As that, for a workflow whose tasks are as for `flows.of`. `options` are the run's, and
-- `monitored`, which names tasks that pause it.
function Grid:start_flow(tasks, transients, options)
  kit.write("../plan", mw.encode(tasks, transients, options or {}))
  return self:start { disk.write("../flow.lua", ("package.path = %q"):format(package.path) .. [[
    local file = assert(io.open("../plan", "rb"))
    local tasks, transients, options = require("mw").decode(file:read("a"))
    local flow = require("spec.workflow.running.flows").of(tasks)
    flow:transient(transients)
    flow:monitor(options.monitored or {}, function() end)
    options.monitored = nil
    local outcome = flow:run(options)
    for _, task in pairs(outcome.tasks) do
      if task.failure then io.stderr:write(tostring(task.failure), "\n") end
    end
    os.exit(outcome.ok, true)]]) }
end

-- A host that no master has dismissed is still waiting for one.
function Grid:__close()
  for _, host in ipairs(self.hosts) do host:kill() end
end

-- Runs it on one worker, or on `options.workers`, of the scenario's variant.
function flows.run(flow, options)
  local all = { workers = 1, transport = kit.variant == "inline" and "inline" or nil }
  for name, value in pairs(options or {}) do all[name] = value end
  if kit.variant ~= "remote" then return flow:run(all) end
  local grid <close> = flows.grid()
  grid:add("alpha", { slots = all.workers })
  all.workers, all.listen, all.key_file = 0, grid.address, hosts.key()
  return flow:run(all)
end

-- It must succeed. Returns the tasks that ran, in order, and the outcome.
function flows.order(flow, options)
  local outcome = flows.run(flow, options)
  for _, task in pairs(outcome.tasks) do
    if task.state == "failed" then error(tostring(task.failure), 2) end
  end
  assert(outcome.ok, outcome.why)
  return table.concat(disk.take_notes(), " "), outcome
end

-- As `order`, but sorted: a worker may take another task before the runner has started a child.
function flows.ran(flow, options)
  local names = {}
  for name in flows.order(flow, options):gmatch("%S+") do names[#names + 1] = name end
  table.sort(names)
  return table.concat(names, " ")
end

-- Each task's state, as "a=done b=failed".
function flows.states(outcome)
  local list = {}
  for name, task in pairs(outcome.tasks) do list[#list + 1] = name .. "=" .. task.state end
  table.sort(list)
  return table.concat(list, " ")
end

return flows

-- Runs the examples as a user would, with `mw run --listen`, on four sites.
local await = require "spec.support.await"
local grid = require "spec.wan.grid"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local uv = require "spec.support.uv"
local wan = require "spec.wan.wan"

local applications = { WORKERS = 8 }

local SITE, DOOMED = { 1, 1 }, "c"
local UNDER_WAY = 8 -- calls

local function marks(name) return probe.marks(name, kit.path("disk")) end

local function all_have_worked()
  for _, site in ipairs(wan.SITES) do
    if not marks(site)[1] then return false end
  end
  return marks("joined")[1] ~= nil
end

-- Called in a task. A small search could end before the last site has joined it, so until then each
-- call waits longer than the last. Once the search is under way, a worker of the doomed site keeps
-- its task, so the run cannot end before that site does.
function applications.check_in(site, is_doomed)
  for _, name in ipairs { site, "call" } do probe.mark(name, nil, kit.path("disk")) end
  local calls, began = #marks("call"), uv.hrtime()
  await("the other sites", function()
    return all_have_worked() or (uv.hrtime() - began) / 1e9 > math.min(0.01 * 1.3 ^ calls, 5)
  end)
  if not is_doomed or site ~= DOOMED or calls < UNDER_WAY and not all_have_worked() then return end
  probe.mark("held", nil, kit.path("disk"))
  await("the site's end", function() return false end)
end

-- Copies an example, in which each call of `explore` in this module first checks in.
local function instrument(name, module, is_doomed)
  local copy = kit.path(name)
  assert(uv.fs_mkdir(copy, tonumber("700", 8)))
  for _, file in ipairs(probe.list("examples/" .. name)) do
    local source = kit.read(("examples/%s/%s"):format(name, file))
    kit.write(copy .. "/" .. file, file ~= module .. ".lua" and source or ([[
      local module = (function() %s end)()
      local explore = module.explore
      function module.explore(...)
        require("spec.wan.applications").check_in(require("mw").current().site, %s)
        return explore(...)
      end
      return module]]):format(source, is_doomed))
  end
  return copy
end

local function run(script, arguments, meanwhile)
  local network = wan.open(0.005)
  local flags = { "--workers", 0, "--listen", network.address, "--key-file", kit.key() }
  local master <close> =
    kit.start_mw(kit.words({ "run", "--lost-after", 4 }, flags, { script }, arguments))
  local all <close> = grid.start(network, grid.alike(wan.SITES, SITE))
  for _, child in ipairs(all.children) do kit.await_message(child, "serving") end
  probe.mark("joined", nil, kit.path("disk"))
  if meanwhile then meanwhile(all, master) end
  return kit.expect(0, master).stdout
end

-- Returns what the example prints.
function applications.run(name, arguments)
  return run(("examples/%s/solve.lua"):format(name), arguments)
end

-- As that, for a search in which every site takes part. The `fate` of one, while it holds a task,
-- is "spared"; "killed"; or "silenced", when not even its sockets' closing is heard.
function applications.search(name, module, arguments, fate)
  local copy = instrument(name, module, fate ~= "spared")
  local output = run(copy .. "/solve.lua", arguments, function(all, master)
    if fate == "spared" then return end
    await("a task to be held", function()
      assert(not master.status, "the master ended first:\n" .. master.stderr)
      return marks("held")[1]
    end)
    if fate == "silenced" then all.network:isolate(DOOMED) end
    all:kill(DOOMED)
  end)
  assert(all_have_worked(), "a site took no part")
  return output
end

return applications

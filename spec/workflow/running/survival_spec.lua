-- MW_SPEC_SEED chooses the moments of the blows, and the host.
local await = require "spec.support.await"
local disk = require "spec.exec.disk"
local flows = require "spec.workflow.running.flows"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"

local it = hosts.where_possible(it, pending)

local SEED, LANES = tonumber(os.getenv("MW_SPEC_SEED")) or 1, 8

describe("a pipeline over hosts with no shared disk", function()
  it(("survives a killed host and a killed master (seed %d)"):format(SEED), function()
    kit.run_each({ "host first", "master first" }, function()
      math.randomseed(SEED, #kit.variant)
      local grid <close> = flows.grid()
      local tasks, transients, expected, all = {}, {}, {}, {}
      local function add(name, line, inputs, is_transient)
        table.insert(tasks, { name, "mark began; " .. line, inputs = inputs, stdout = name })
        transients[#transients + 1] = is_transient and name or nil
      end
      for i = 1, LANES do
        local text = kit.noise(math.random(1, 400000), i)
        disk.write("in/" .. i, text)
        add("twice/" .. i, "cat in/* in/*", "in/" .. i, true)
        add("upper/" .. i, "LC_ALL=C tr a-z A-Z < twice/" .. i, "twice/" .. i, true)
        add("out/" .. i, "cat upper/* twice/*", { "upper/" .. i, "twice/" .. i })
        all[i] = text:upper():rep(2) .. text:rep(2)
        expected["in/" .. i], expected["out/" .. i] = text, all[i]
      end
      add("all", "await struck; cat out/*", "out")
      expected.all = table.concat(all)

      local function start() return grid:start_flow(tasks, transients, { lost_after = 1 }) end
      for _, name in ipairs { "alpha", "beta", "gamma" } do grid:add(name) end
      local master = start()
      local blows = {
        function() grid.hosts[math.random(#grid.hosts)]:kill() end,
        function()
          master:kill("sigkill")
          master:finish()
          master = start()
        end,
      }
      local first = math.random(2 * LANES)
      for i, moment in ipairs { first, math.random(first + 1, 3 * LANES) } do
        await("the moment", function()
          assert(not master.status, master.stderr)
          return disk.marks("began")[moment]
        end)
        blows[kit.variant == "host first" and i or 3 - i]()
      end
      disk.mark("struck")
      kit.expect(0, master)

      local found = disk.tree()
      for name, text in pairs(expected) do
        assert(found[name] == text, name .. " differs")
        found[name] = nil
      end
      assert.same({ ["in"] = "directory", out = "directory" }, found)
      disk.take_notes()
      kit.expect(0, start())
      assert.same({ {}, {} }, { disk.take_notes(), probe.pool_folders_in(kit.path("")) })
    end)
  end)
end)

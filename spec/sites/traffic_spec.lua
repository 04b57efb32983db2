local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local tree = require "spec.sites.tree"

describe("a site's link to the master carries", function()
  it("a shared value and an input file once, for all its hosts", function()
    kit.run_each({ "1G", "3M", "0" }, function()
      local SIZE, HOSTS = 1 << 20, 3
      local all <close> = cluster.open()
      local manager = tree.add_manager(all, "a", { "--cache", kit.variant })
      local inner = tree.add_manager(all, "a", { "--cache", 0 }, manager.address)
      for i = 1, HOSTS do tree.add_station(all, i == 1 and manager or inner, { "--group", i }) end
      all:await_workers(HOSTS)
      assert(require("lfs").chdir(kit.path("")))
      -- How many times its size crosses, when each host does this.
      local function crossings(use)
        local before = all.pool:stats().bytes_sent
        for i = 1, HOSTS do use(all.pool:with { groups = { i } }) end
        return (all.pool:stats().bytes_sent - before + SIZE // 2) // SIZE
      end
      local shared, wanted = all.pool:share(kit.noise(SIZE)), kit.variant == "0" and HOSTS or 1
      assert.equal(1, crossings(function(view)
        assert.equal(SIZE, view:submit(function() return #shared:get() end):get())
      end))
      for seed = 2, 6 do
        local name = kit.write("in" .. seed, kit.noise(SIZE, seed))
        assert.equal(wanted, crossings(function(view)
          local compared = view:exec { "cmp", name, kit.path(name), inputs = { name } }
          assert.equal(0, compared:get().exit_code)
        end))
      end
    end)
  end)

  it("no transient file, whether that stays in the site or goes to another", function()
    kit.run(function()
      local address = "files://" .. kit.path("link")
      local script = kit.write(kit.path("flow.lua"), [[
        local flow = require("mw").workflow()
        flow:task { name = "make", shell = "head -c 3000000 /dev/urandom", stdout = "big",
          groups = { "maker" } }
        for _, name in ipairs { "near", "far" } do
          flow:task { command = { "wc", "-c" }, stdin = "big", stdout = name, groups = { name } }
        end
        flow:transient { "big" }
        local outcome = flow:run()
        print(outcome.ok, io.open("near"):read("n"), io.open("far"):read("n"))
        print(outcome.stats.bytes_received // 1000000)]])
      local master <close> = kit.start_mw(
        { "run", "--workers", 0, "--listen", address, "--key-file", kit.key(), script },
        { cwd = kit.path("") })
      local all = { tree.start_manager(address, "a"), tree.start_manager(address, "b") }
      all[3] = cluster.start_station(all[2].address, { "--group", "far" })
      all[4] = cluster.start_station(all[1].address, { "--group", "near" })
      all[5] = cluster.start_station(all[1].address, { "--group", "maker" })
      assert.equal("true\t3000000\t3000000\n0\n", kit.expect(0, master).stdout)
      for _, each in ipairs(all) do kit.expect(0, each) end
    end)
  end)
end)

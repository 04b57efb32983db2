local cjson = require "cjson"
local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"

describe("mw probe", function()
  it("measures local workers with no pool's flags, and leaves a checkpoint alone", function()
    kit.run(function()
      local run = kit.expect(0, kit.start_mw({ "probe", "--seconds", 0, "--sizes", "64K,100" },
        { env = { MW_CHECKPOINT = kit.path("mine") } }))
      local time = " +[%d.]+ [um]?s"
      local row = time:rep(4) .. " +%d+  binomial\n"
      assert.matches("^inside local %(2 workers%): latency" .. time .. "[^\n]*\n +bytes[^\n]+\n +0"
        .. row .. " +100" .. row .. " +65536" .. row .. "$", run.stdout)
      assert.same({ "" }, { run.stderr, kit.read(kit.path("mine")) })
    end)
  end)

  it("offers only the pool's flags that say where workers are", function()
    kit.run(function()
      local help = kit.expect(0, kit.start_mw { "probe", "--help" }).stdout
      assert.matches("%-%-listen", help)
      assert.not_matches("%-%-save%-failures", help)
    end)
  end)

  it("measures inside each site and between each two, as JSON", function()
    local run = kit.run(function()
      local master = kit.start_mw { "probe", "--json", "--seconds", 0, "--sizes", "1K", "--listen",
        cluster.address(), "--key-file", kit.key(), "--workers", 1, "--wait-for", 4 }
      local address = kit.await_message(master, "waiting for 4 workers at (%S+)\n")
      local east = cluster.start_station(address, { "--site", "east", "--slots", 2 })
      local west = cluster.start_station(address, { "--site", "west" })
      io.write(kit.expect(0, master).stdout)
      kit.expect(0, east)
      kit.expect(0, west)
    end)
    local found, names = cjson.decode(run.stdout), {}
    for i, link in ipairs(found.links) do
      names[i] = link.from .. "-" .. link.to
      assert(link.latency >= 0)
      assert.same({ 0, 1024 }, { link.sizes[1].bytes, link.sizes[2].bytes })
      for _, figure in ipairs { "send_overhead", "receive_overhead", "gap", "round_trip" } do
        assert(link.sizes[2][figure] > 0, figure)
      end
    end
    assert.same({ "east-east", "east-local", "east-west", "local-west" }, names)
    assert.equal(4, found.workers)
  end)

  it("refuses wrong use, and a pool that is too small", function()
    for _, case in ipairs {
      { 2, "at least 2 workers", "--workers", 1 }, { 2, "not '1G'", "--sizes", "1K,1G" },
      { 2, "--slots needs --launch", "--slots", 2 }, { 2, "bad MW_LISTEN", "--listen", "x" },
      { 1, "needs 3 workers, and the pool can have only 2", "--workers", 2, "--wait-for", 3 },
    } do
      local run = kit.expect(case[1], kit.start_mw { "probe", table.unpack(case, 3) })
      assert.matches(case[2], run.stderr, 1, true)
      assert.equal("", run.stdout)
    end
  end)
end)

local cjson = require "cjson"
local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"
local log = require "spec.log.kit"
local mw = require "mw"
local tree = require "spec.sites.tree"

describe("a run on other machines", function()
  it("is seen through its manager, with its workers' site, as its log has them", function()
    kit.run(function()
      local pool <close> = mw.pool {
        workers = 0, listen = "tcp://127.0.0.1:0", key_file = kit.key(), log = kit.path "log",
      }
      local manager <close> = tree.start_manager(pool.address, "far", { "--slots", 1 })
      kit.get(pool:submit(math.abs, 1))
      local asked = kit.mw { "status", "--json", manager.address, "--key-file", kit.key() }
      local workers = cjson.decode(kit.expect(0, asked).stdout).workers
      assert.same({ 1, "far", 1 }, { #workers, workers[1].site, workers[1].done })
      pool:close()
      kit.expect(0, manager)
      assert.same({ "far", "far" },
        log.column(log.events(kit.read(kit.path "log"), "worker"), "site"))
    end)
  end)

  lan.where_possible(it, pending)("is found by the name that it announces #plain", function()
    lan.run(function()
      local head, node = lan.host("head"), lan.host("node")
      local master = head:master([[
        local pool <close> = mw.pool { workers = 0, announce = true }
        local future = pool:submit(print)
        probe.mark("ready")
        future:wait()
        print(future:state())]], { "--listen", "tcp://*:0", "--name", "render" })
      head:await_mark("ready")
      assert.matches("found no run that announces",
        kit.expect(1, node:mw { "status", "--name", "other", "--timeout", 0.6 }).stderr)
      assert.matches("^render %(pid %d+ on head%)",
        kit.expect(0, node:mw { "status", "--name", "render" }).stdout)
      kit.expect(0, node:mw { "cancel", "--name", "render" })
      assert.equal("cancelled\n", kit.expect(0, master).stdout)
    end)
  end)
end)

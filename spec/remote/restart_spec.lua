local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"
local outage = require "spec.remote.outage"
local probe = require "spec.support.probe"

local it = lan.where_possible(it, pending)

local MAP = [[
  local pool <close> = mw.pool {}
  print(pool.address) io.flush()
  local sum = 0
  for _, square in ipairs(pool:map(function(n)
    work(n, n % 10 == 0)
    return n * n
  end, probe.range(60))) do sum = sum + square end
  print(sum, pool:stats().reused)]]

local CHAINS = [[
  local pool <close> = mw.pool {}
  local function step(n, before)
    work(n, n == 2 or n == 6)
    return { sum = before.sum + n }
  end
  local ends = {}
  for chain = 0, 1 do
    local last = { sum = 0 }
    for n = 4 * chain + 1, 4 * chain + 4 do last = pool:submit(step, n, last) end
    ends[chain + 1] = last
  end
  print(ends[1]:get().sum, ends[2]:get().sum, pool:stats().reused)]]

local TREE = [[
  local state, stats = mw.drive {
    state = { sum = 0 }, checkpoint_every = { tasks = 3 },
    setup = function(d) d:add(1) end,
    work = function(n) work(n, n >= 12) return n * n end,
    on_result = function(d, n, square)
      d.state.sum = d.state.sum + square
      if n < 16 then d:add(2 * n) d:add(2 * n + 1) end
    end,
  }
  print(state.sum, stats.done, stats.reused)]]

describe("a master that is killed and restarted computes nothing again that its workers finished",
  function()
    it("in a map, however they find it", function()
      lan.run_each({ "fixed port", "port 0", "files", "discovery" }, function()
        local run = outage.begin(MAP, kit.variant, 2)
        local done = run:finish_alone()
        -- A beacon must lead the way, to a port that the workers have never heard of.
        local moved = kit.variant == "discovery" and { "--listen", "tcp://*:7001" } or {}
        assert.equal("73810\t" .. #done, run:resume(MAP, moved))
        assert.same(probe.range(60), run.node:marks("item"))
        assert.is_nil(kit.read(run.head.folder .. "/run.mw.run"))
      end)
    end)

    it("among futures with dependencies", function()
      lan.run_each({ "fixed port", "files" }, function()
        local run = outage.begin(CHAINS, kit.variant, 2)
        assert.same({ 1, 2, 5, 6 }, run:finish_alone())
        assert.equal("10\t26\t4", run:resume(CHAINS))
        assert.same(probe.range(8), run.node:marks("item"))
      end)
    end)

    it("in a driver", function()
      lan.run_each({ "fixed port", "files" }, function()
        local run = outage.begin(TREE, kit.variant, 2)
        local done = run:finish_alone()
        assert.equal("10416\t31\t" .. #done, run:resume(TREE))
        assert.same(probe.range(31), run.node:marks("item"))
      end)
    end)
  end)

describe("a restarted master", function()
  it("takes a team's result from its first member alone", function()
    lan.run(function()
      local script = [[
        local pool <close> = mw.pool {}
        local function member(comm) work(comm.rank, true) return comm.rank end
        for _ = 1, 2 do io.write(table.concat(pool:team(2, member):get(), ","), ";") end
        print()]]
      local run = outage.begin(script, "fixed port", 2)
      run:finish_alone()
      assert.equal("1,2;1,2;", run:resume(script))
    end)
  end)

  it("runs again the tasks that are still under way", function()
    lan.run(function()
      local run = outage.begin(CHAINS, "fixed port", 2)
      run:kill_master()
      local master = run:start(CHAINS)
      run.node:await_mark("held", 4)
      run.node:mark("go")
      assert.equal("10\t26\t2\n", kit.expect(0, master).stdout)
      assert.same(probe.range(8), run.node:marks("item"))
      kit.expect(0, run.station)
    end)
  end)
end)

describe("a worker whose master stays dead", function()
  it("leaves after --linger with status 0, and ends its tasks", function()
    lan.run_each({ "fixed port", "files", "discovery" }, function()
      local run = outage.begin(CHAINS, kit.variant, 2, { "--linger", 1 })
      run:kill_master()
      assert.matches("waiting up to 1 s for it\nmw: the master has not come back; leaving\n$",
        kit.expect(0, run.station).stderr)
      for _, pid in ipairs(run.node:marks("held")) do probe.await_end(pid) end
      assert.same({}, probe.pool_folders_in(run.node.folder))
    end)
  end)
end)

local await = require "spec.support.await"
local kit = require "spec.remote.kit"
local lan = require "spec.remote.lan"
local outage = require "spec.remote.outage"

local it = lan.where_possible(it, pending)

-- Tasks read their host's file "offset", so that a stale result differs from a new one.
local COST = [[
  local function cost(n)
    local file <close> = io.open(os.getenv("TMPDIR") .. "/offset")
    return n + (file and file:read("n") or 0)
  end
]]

local POOL = COST .. [[
  local pool <close> = mw.pool {}
  local best = pool:bound { min = 1000 }
  local costs = pool:with { version = 1 }:map(function(n)
    work(n, n < 50)
    best:offer(cost(n), { "at " .. n })
    return cost(n)
  end, { 50, 20 })
  print(costs[1], costs[2], pool:stats().reused, best:get(), select(2, best:best())[1])]]

local DRIVER = COST .. [[
  local costs, stats, best = mw.drive {
    bound = { min = 1000 }, version = 1,
    setup = function(d) d:add(50) d:add(20) end,
    work = function(n)
      work(n, n < 50)
      mw.current().bound:offer(cost(n), { "at " .. n })
      return cost(n)
    end,
    on_result = function(d, n, result) d.state[n] = result end,
  }
  print(costs[50], costs[20], stats.reused, best:get(), select(2, best:best())[1])]]

describe("a better bound that a lingering worker has found", function()
  it("reaches the restarted pool or driver with its witness, though no task runs", function()
    lan.run_each({ "pool", "driver" }, function()
      local script = kit.variant == "pool" and POOL or DRIVER
      local run = outage.begin(script, "fixed port", 1)
      run:finish_alone()
      run.node:write("offset", "100")
      assert.equal("50\t20\t2\t20\tat 20", run:resume(script))
      assert.same({ 20, 50 }, run.node:marks("item"))
    end)
  end)

  it("is kept until the restarted script has come to that bound", function()
    lan.run(function()
      local run = outage.begin(POOL, "fixed port", 1)
      run:finish_alone()
      run.node:write("offset", "100")
      local late = POOL:gsub("local best =", "pool:wait_for(1) %0")
      assert.equal("50\t20\t2\t20\tat 20", run:resume(late))
    end)
  end)
end)

describe("a lingering worker's results and bound are not taken", function()
  for _, kind in ipairs { "pool", "driver" } do
    local script = kind == "pool" and POOL or DRIVER

    it(("by a %s that starts afresh, or has another function or problem"):format(kind), function()
      lan.run_each({ "fresh", "no checkpoint", "function", "problem" }, function()
        local run = outage.begin(script, "fixed port", 1)
        run:finish_alone()
        run.node:write("offset", "100")
        local edited, flags = script, {}
        if kit.variant == "no checkpoint" then assert(os.remove(run.head.folder .. "/run.mw")) end
        if kit.variant == "function" then edited = script:gsub("return n %+", "return 0 + n +") end
        if kit.variant == "problem" then edited = script:gsub("version = 1", "version = 2") end
        if kit.variant == "fresh" or (kind == "driver" and edited ~= script) then
          flags = { "--resume", "fresh" }
        end
        assert.equal("150\t120\t0\t120\tat 20", run:resume(edited, flags))
      end)
    end)
  end

  it("for the open tasks of a driver that is forced to go on with another function", function()
    lan.run(function()
      local run = outage.begin(DRIVER, "fixed port", 1)
      run:finish_alone()
      run.node:write("offset", "100")
      local edited = DRIVER:gsub("return n %+", "return 0 + n +")
      assert.matches("^150\t120\t0\t", run:resume(edited, { "--resume", "force" }))
    end)
  end)
end)

describe("a result that is stored, and that its worker never saw acknowledged,", function()
  it("does not serve a second task that is just the same", function()
    lan.run(function()
      local script = [[
        local pool <close> = mw.pool {}
        local function count() work(1, true) return #probe.marks("item") end
        local first = pool:submit(count):get()
        probe.mark("stored")
        pool:wait_for(1)
        print(first, pool:submit(count):get(), pool:stats().reused)]]
      local run = outage.begin(script, "fixed port", 1)
      run.head:mute_to(run.node)
      run.node:mark("go")
      run.head:await_mark("stored")
      run:finish_alone()
      run.head:unmute_to(run.node)
      assert.equal("1\t2\t1", run:resume(script))
    end)
  end)

  it("does not enter the state of a driver with a seed a second time", function()
    lan.run(function()
      local script = [[
        local counts = mw.drive {
          seed = 1, checkpoint_every = { tasks = 1 },
          setup = function(d) d:add("same") end,
          work = function() work(1, true) return #probe.marks("item") end,
          on_result = function(d, task, count)
            table.insert(d.state, count)
            if #d.state == 1 then d:add(task) end
          end,
        }
        print(table.unpack(counts))]]
      local run = outage.begin(script, "fixed port", 1)
      run.head:mute_to(run.node)
      run.node:mark("go")
      await("the state to be saved", function()
        return kit.mw { "inspect", run.head.folder .. "/run.mw" }.stdout:find("absorbed +1 ")
      end)
      run:finish_alone()
      run.head:unmute_to(run.node)
      assert.equal("1\t2", run:resume(script))
    end)
  end)
end)

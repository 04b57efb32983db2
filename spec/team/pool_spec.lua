local cluster = require "spec.remote.cluster"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local reference = require "spec.team.reference"
local transports = require "spec.support.transports"

local function add(a, b) return a + b end
local function sum_ranks(comm) return comm:allreduce(comm.rank, add) end

for _, transport in ipairs(transports) do
  describe("a team over " .. transport, function()
    local pool
    setup(function() pool = mw.pool { workers = 4, transport = transport } end)
    teardown(function() pool:close() end)

    it("gives each member's first result, with n only if one is nil", function()
      assert.same({ { 1, 2, { "local", "local" } }, { 2, 2, { "local", "local" } } },
        pool:team(2, function(comm) return { comm.rank, comm.size, comm.sites }, "more" end):get())
      assert.same({ false, nil, 3, n = 3 },
        pool:team(3, function(comm) return ({ false, nil, 3 })[comm.rank] end):get())
      assert.same({ 1 }, pool:team(1, sum_ranks):get())
    end)

    it("matches the serial reference", function()
      local steps = reference.program(reference.random(1), 4, 60, 200000)
      assert.same({ 60, 60, 60, 60 }, pool:team(4, reference.check, steps):get())
    end)

    it("gives each member its own arguments and captures, and waits for futures", function()
      local captured, first = {}, pool:submit(function() return { 10 } end)
      local team = pool:team(3, function(comm, given, nothing, shared)
        given[1], captured[#captured + 1] = given[1] + comm.rank, true
        comm:barrier()
        return given[1] + #captured + (nothing or shared:get())
      end, first, nil, pool:share(100))
      assert.same({ 112, 113, 114 }, pool:submit(function(list) return list end, team):get())
    end)

    it("carries functions, cycles and classes between members", function()
      local Point = {}
      Point.__index = Point
      function Point:twice() return 2 * self.x end
      assert.same({ 7, 7 }, pool:team(2, function(comm)
        local point = setmetatable({ x = comm.rank + 1 }, Point)
        point.self, point.next = point, function(n) return n + 1 end
        local got = comm:broadcast(point, 2)
        return got.self == got and getmetatable(got) == Point and got.next(got:twice())
      end):get())
    end)

    it("fails with a member's error, its rank, its value and its traceback", function()
      local team = pool:team(3, function(comm)
        comm:barrier()
        if comm.rank == 3 then error({ code = 7 }) end
      end)
      team:wait()
      local failure = team:error()
      assert.same({ "error", { code = 7 } }, { failure.kind, failure.value })
      assert.matches("^rank 3: .*{ code = 7 }$", failure.message)
      assert.matches("pool_spec.lua:%d+", failure.traceback)
      assert.matches("pool_spec.lua:%d+", failure.submitted)
    end)

    it("runs again with retries, and sees no letter of the attempt before", function()
      assert.same({ 2, 2 }, pool:with { retries = 1 }:team(2, function(comm)
        local attempt = mw.current().attempt
        if attempt == 2 or comm.rank == 1 then comm:send(attempt, 3 - comm.rank) end
        assert(attempt == 2, "the first attempt fails")
        return comm:recv()
      end):get())
    end)

    it("fails when a member returns while another waits for it", function()
      local team = pool:team(3, function(comm) return comm.rank ~= 2 and comm:barrier() end)
      team:wait()
      assert.matches("rank 2 has returned, while rank 1 waits for it in barrier",
        team:error().message)
    end)

    it("ends at its timeout", function()
      local team = pool:with { timeout = 0.1 }:team(2, function(comm)
        while comm.rank == 2 do mw.sleep(0.01) end
        comm:barrier()
      end)
      team:wait()
      assert.equal("timeout", team:error().kind)
      assert.same({ 10, 10, 10, 10 }, pool:team(4, sum_ranks):get())
    end)

    it("shares the pool with tasks and other teams", function()
      local teams, tasks = {}, {}
      for i = 1, 24 do
        teams[i], tasks[i] = pool:team(i % 4 + 1, sum_ranks), pool:submit(add, i, i)
      end
      for i, team in ipairs(teams) do
        local size = i % 4 + 1
        assert.same({ size * (size + 1) // 2, 2 * i }, { team:get()[size], tasks[i]:get() })
      end
    end)

    it("can be started by a task on every worker, and by a member", function()
      local function inner(n) return mw.with {}:team(n, sum_ranks):get()[n] end
      assert.same({ 6, 10, 15, 21 }, pool:map(inner, { 3, 4, 5, 6 }))
      assert.same({ 9, 9 }, pool:team(2, function(comm)
        return comm:allreduce(inner(comm.rank + 1), add)
      end):get())
    end)

    it("is refused if it is too large, or its arguments are wrong", function()
      assert.error_matches(function() pool:team(5, print) end,
        "a team of 5 needs as many workers at once, .* at most 4")
      assert.error_matches(function() pool:team(0, print) end, "#1 to 'team' %(count of members")
      assert.error_matches(function() pool:team(2, "f") end, "#2 to 'team' %(function expected")
      assert.error_matches(function() pool.team(2, print) end, "use 'pool:team")
    end)
  end)
end

describe("a team", function()
  it("has a stream for each rank under seed, the same in one process as in several", function()
    local function draw(transport, seed)
      local pool <close> = mw.pool { workers = 3, seed = seed, transport = transport }
      return pool:team(3, function(comm)
        local first = math.random(0)
        comm:barrier()
        return first ~ math.random(0)
      end):get()
    end
    local numbers = draw("ipc", 1)
    assert(numbers[1] ~= numbers[2] and numbers[2] ~= numbers[3] and numbers[1] ~= numbers[3])
    assert.same(numbers, draw("inline", 1))
    assert.not_same(numbers, draw("inline", 2))
  end)

  it("is reused from a checkpoint, unless its size or its function differs", function()
    kit.run(function()
      local function pid() return mw.current().pid end
      local function run(size, fn)
        local pool <close> = mw.pool { workers = 2, checkpoint = kit.path("team.mw") }
        return pool:team(size, fn):get(), pool:stats().reused
      end
      local pids = run(2, pid)
      assert.same({ pids, 1 }, { run(2, pid) })
      assert.equal(0, select(2, run(1, pid)))
      assert.same({ { 1, 2 }, 0 }, { run(2, function(comm) return comm.rank end) })
    end)
  end)

  it("that holds every worker can still make an actor", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 2 }
      assert.same({ 1, 1 }, kit.get(pool:team(2, function(comm)
        if comm.rank == 1 then return comm:broadcast(nil, 2) end
        local actor <close> = mw.actor(function() return { one = function() return 1 end } end)
        return comm:broadcast(actor:one():get(), 2)
      end)))
    end)
  end)

  it("makes an elastic pool grow, without a word", function()
    assert.equal("", kit.run(function()
      local pool <close> = mw.pool { workers = { min = 0, max = 3 } }
      assert.same({ 1, 2, 3 }, pool:team(3, function(comm) return comm.rank end):get())
    end).stderr)
  end)

  it("takes a worker that is set aside only if it must", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 2 }
      pool:wait_for(2)
      local bad, good = table.unpack(pool:workers())
      local function id() return mw.current().worker end
      bad:join("bad")
      good:join("good")
      pool:with { groups = "good" }:submit(id):get()
      while bad.state ~= "set aside" do pool:with { groups = "bad" }:submit(error):wait() end
      assert.same({ good.id }, pool:team(1, id):get())
      assert.same({ bad.id, good.id }, pool:team(2, id):get())
    end)
  end)

  it("takes its members from its groups, and is unschedulable if they are too few", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 3 }
      pool:wait_for(3)
      local workers, view = pool:workers(), pool:with { groups = "g" }
      local function id() return mw.current().worker end
      workers[1]:join("g")
      workers[3]:join("g")
      assert.same({ workers[1].id, workers[3].id }, view:team(2, id):get())
      local team = view:team(3, id)
      team:wait()
      assert.same({ "unschedulable", "fewer than 3 workers can join its team" },
        { team:error().kind, team:error().message })
    end)
  end)

  it("fails when any member is lost, even one that has returned, and retries restart it", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 3 }
      local function work(comm, name)
        local pids = comm:allgather(mw.current().pid)
        if mw.current().attempt > 1 then return comm.rank end
        if comm.rank == 3 then return probe.mark(name) end
        if comm.rank == 2 then
          probe.await_mark(name)
          probe.kill(pids[tonumber(name)])
          mw.sleep(1000)
        end
      end
      for _, victim in ipairs { "1", "3" } do
        local team = pool:team(3, work, victim)
        team:wait()
        assert.equal("crash", team:error().kind)
        assert.matches("killed", team:error().message)
        assert.same({ 1, 2, 3 }, pool:with { retries = 1 }:team(3, work, victim):get())
      end
    end)
  end)

  it("fails when a member falls silent, and retries restart it without that one #plain", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 4, lost_after = 0.5 }
      local function work(comm)
        if comm.rank == 2 and mw.current().attempt == 1 then
          probe.kill(mw.current().pid, "sigstop")
        end
        return comm:allreduce(1, math.max)
      end
      local team = pool:team(2, work)
      team:wait()
      assert.equal("crash", team:error().kind)
      assert.same({ 1, 1 }, pool:with { retries = math.huge }:team(2, work):get())
    end)
  end)

  it("sleeps while it waits, and all its members end when it is cancelled", function()
    kit.run(function()
      local pool <close> = mw.pool { workers = 3 }
      local team = pool:team(3, function(comm)
        comm:barrier()
        local before = os.clock()
        if comm.rank == 1 then mw.sleep(0.3) end
        comm:barrier()
        assert(os.clock() - before < 0.15)
        probe.mark("member")
        while comm.rank == 1 do mw.sleep(1) end
        comm:barrier()
      end)
      pool:poll()
      probe.await_mark("member", 3)
      assert.is_true(team:cancel())
      for _, pid in ipairs(probe.marks("member")) do probe.await_end(pid) end
      assert.same({ 1, 2, 3 }, pool:team(3, function(comm) return comm.rank end):get())
    end)
  end)

  it("spans named sites, matches the reference there, and moves when a site leaves", function()
    kit.run(function()
      local site <close> = cluster.open { workers = 1 }
      local pool = site.pool
      site:add { "--slots", 3, "--site", "east" }
      local west = site:add { "--slots", 2, "--site", "west" }
      site:await_workers(6)
      local function sites(comm) return table.concat(comm.sites, " ") end
      assert.equal("east east east west west local", pool:team(6, sites):get()[1])
      for _ = 1, 10 do assert.matches("^east east east$", pool:team(3, sites):get()[1]) end
      local steps = reference.program(reference.random(2), 6, 60, 200000)
      assert.same({ 60, 60, 60, 60, 60, 60 }, pool:team(6, reference.check, steps):get())

      local team = pool:with { retries = 1 }:team(4, function(comm)
        if mw.current().attempt > 1 then return sites(comm) end
        probe.mark("began")
        mw.sleep(1000)
      end)
      pool:poll()
      probe.await_mark("began", 4)
      west:kill("sigterm")
      kit.expect(0, west)
      assert.equal("east east east local", kit.get(team)[1])
    end)
  end)
end)

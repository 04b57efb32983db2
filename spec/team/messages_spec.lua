local network = require "spec.team.network"
local reference = require "spec.team.reference"

local function run(size, fn, chaos)
  return network.run(network.new { sites = network.blocks(size, 1), chaos = chaos }, fn)
end

local function error_of(size, fn)
  local succeeded, problem = pcall(run, size, fn)
  assert.is_false(succeeded)
  return problem:match("[^\n]*")
end

describe("a team's messages", function()
  it("come once each and in their sender's order, whatever the letters do", function()
    run(4, function(comm)
      local function text(from, i) return (from .. "." .. i):rep(i % 10 == 0 and 9000 or 1) end
      for i = 1, 40 do
        local send = i % 2 == 0 and comm.send or comm.isend
        for to = 1, comm.size do send(comm, text(comm.rank, i), to) end
      end
      local counts = { 0, 0, 0, 0 }
      for _ = 1, 40 * comm.size do
        local value, from = comm:recv()
        counts[from] = counts[from] + 1
        assert(value == text(from, counts[from]))
      end
    end, reference.random(5))
  end)

  it("are chosen by sender and by tag, and never taken for a collective's", function()
    run(3, function(comm)
      if comm.rank > 1 then
        for _, tag in ipairs { "a", 1, "1", 6 } do comm:send({ comm.rank, tag }, 1, tag) end
        comm:send(nil, 1)
      end
      comm:barrier()
      if comm.rank > 1 then return end
      assert.same({ { 3, "1" }, 3, "1" }, { comm:recv(3, "1") })
      assert.same({ { 3, 1 }, 3, 1 }, { comm:recv(3, 1.0) })
      assert.same({ { 2, "1" }, 2, "1" }, { comm:recv(nil, "1") })
      assert.same({ { 3, "a" }, 3, "a" }, { comm:recv(3) })
      assert.same({ { 3, 6 }, 3, 6 }, { comm:recv(3) })
      assert.same({ nil, 3 }, { comm:recv(3) })
      assert.same({ { 2, "a" }, 2, "a" }, { comm:recv() })
    end)
  end)

  it("hold up send, but not isend, while the receiver is far behind", function()
    local value = ("x"):rep(6 << 20)
    local times = run(2, function(comm, seat)
      if comm.rank == 2 then
        seat.now = 100
        for _ = 1, 3 do assert(comm:recv(1) == value) end
        return
      end
      comm:send(value, 2)
      comm:send(value, 2)
      local sending = comm:isend(value, 2)
      local posted = seat.now
      sending:wait()
      return { posted, seat.now }
    end)[1]
    assert(times[1] < 1 and times[2] > 100)
  end)

  it("can pass each other, however long they are", function()
    local value = ("x"):rep(17 << 20)
    assert.same({ true, true }, run(2, function(comm)
      comm:send(value, 3 - comm.rank)
      return comm:recv() == value
    end))
  end)
end)

describe("a team that cannot go on", function()
  it("names a member that has returned, though a third is still at work", function()
    local net = network.new { sites = network.blocks(2, 2) }
    local _, problem = pcall(network.run, net, function(comm, seat)
      if comm.rank == 4 then network.work(seat, 1000) end
      if comm.rank == 2 then comm:recv(3, "x") end
    end)
    assert.matches('rank 3 has returned, while rank 2 waits for it in recv (tag "x")', problem, 1,
      true)
    assert(net.seats[1].now < 10)
  end)

  it("says who waits for whom in a deadlock", function()
    assert.matches("deadlocked: rank 2 waits in recv for rank 3; rank 3 waits in recv for rank 2;"
      .. " the rest have returned$", error_of(4, function(comm)
      comm:barrier()
      if comm.rank == 2 or comm.rank == 3 then comm:recv(5 - comm.rank) end
    end))
  end)

  it("fails for any two different collectives, and for one that is left out", function()
    local sites = network.blocks(2, 2)
    for number, verb in ipairs(reference.VERBS) do
      for other = 0, #reference.VERBS do
        local odd = (number + other) % #sites + 1
        local succeeded, problem = pcall(network.run, network.new { sites = sites }, function(comm)
          local own = comm.rank ~= odd and verb or reference.VERBS[other]
          if own then reference.perform(comm, { verb = own, root = 2, number = 1, padding = 0 }) end
        end)
        assert.equal(other == number, succeeded, verb .. " against " .. other)
        assert(succeeded or problem:find("collectives differ") or problem:find("rank %d waits"),
          problem)
      end
    end
  end)

  it("fails for different roots, even if nobody waits and the error is caught", function()
    assert.matches("differ: number 1 .* broadcast %(root %d%) at rank", error_of(2, function(comm)
      pcall(comm.broadcast, comm, "x", comm.rank)
      pcall(comm.barrier, comm)
    end))
  end)

  it("is not one whose members only take long, or whose letters do", function()
    local slow = { latency = 3, gap = 1e-5, per_byte = 0 }
    local sites = network.blocks(3, 2)
    local net = network.new { sites = sites, far = slow, chaos = reference.random(1) }
    assert.same({ 18, 13, 14, 15, 16, 17 }, network.run(net, function(comm, seat)
      local token = 0
      for lap = 1, 3 do
        if lap > 1 or comm.rank > 1 then token = comm:recv() end
        seat.now = seat.now + comm.rank % 3
        comm:send(token + 1, comm.rank % comm.size + 1)
      end
      return comm.rank == 1 and comm:recv() or token
    end))
  end)
end)

describe("a member's mistake", function()
  it("is refused at its line, and leaves the team in working order", function()
    run(2, function(comm)
      local function refuses(text, verb, ...)
        local _, problem = pcall(comm[verb], comm, ...)
        assert.matches("^spec/team/messages_spec.lua:%d+: ", problem)
        assert.matches(text, problem, 1, true)
      end
      refuses("#2 to 'send' (rank from 1 to 2 expected, got 3)", "send", 1, 3)
      refuses("#2 to 'isend' (rank from 1 to 2 expected, got nil)", "isend", 1)
      refuses("#1 to 'recv' (rank from 1 to 2 expected, got 0)", "recv", 0)
      refuses("#1 to 'recv' (rank from 1 to 2 expected, got false)", "recv", false)
      refuses("#3 to 'send' (string or integer expected, got 1.5)", "send", 1, 1, 1.5)
      refuses("#2 to 'broadcast' (rank from 1 to 2 expected, got \"1\")", "broadcast", 1, "1")
      refuses("#3 to 'reduce' (rank from 1 to 2 expected, got 3)", "reduce", 1, math.max, 3)
      refuses("#2 to 'allreduce' (function expected, got \"+\")", "allreduce", 1, "+")
      refuses("#1 to 'alltoall' (list of 2 items expected, got 3", "alltoall", { 1, 2, 3 })
      refuses("#1 to 'scatter' (list with an item for each rank", "scatter", nil, comm.rank)
      refuses("cannot send the value: it is a coroutine", "gather", (coroutine.running()))
      refuses("it is a member's link to its team", "send", comm, 1)
      assert.error_matches(function() comm.barrier() end, "use 'comm:barrier")
      assert.equal(2, comm:allreduce(comm.rank, math.max))
    end)
  end)

  it("of using comm after the team's end is refused", function()
    local kept
    run(1, function(comm) kept = comm end)
    assert.error_matches(function() kept:barrier() end, "this team has ended")
  end)
end)

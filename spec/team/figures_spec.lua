require "mw" -- first, so that its parts are not loaded a second time
local cost = require "mw.team.cost"
local logp = require "mw.team.logp"
local network = require "spec.team.network"
local tree = require "mw.team.tree"

local function add(a, b) return a + b end

-- The letters since the last call.
local function reader(net)
  local read = 0
  return function()
    local letters = table.move(net.letters, read + 1, #net.letters, 1, {})
    read = #net.letters
    return letters
  end
end

local function count_of(set)
  local count = 0
  for _ in pairs(set) do count = count + 1 end
  return count
end

describe("a team's trees and segments #plain", function()
  it("are binomial at first, widen while the latency is high, and narrow again", function()
    local net, fans = network.new { sites = network.blocks(1, 16) }, {}
    network.run(net, function(comm, seat)
      local function note_fans()
        local children, senders, first = {}, {}, #net.letters + 1
        comm:allreduce(1, add)
        for i = first, comm.rank == 1 and #net.letters or 0 do
          if net.letters[i].from == 1 then children[net.letters[i].to] = true end
        end
        for i = math.max(first - 15, 1), #net.letters do
          if net.letters[i].to == 1 then senders[net.letters[i].from] = true end
        end
        if comm.rank == 1 then fans[#fans + 1] = { count_of(children), count_of(senders) } end
      end
      note_fans()
      for _, latency in ipairs { 1e-3, 0 } do
        if comm.rank == 1 then net.near.latency = latency end
        for i = 1, 50 do
          if i % 5 == 0 then seat.now = seat.now + 0.01 end
          assert(comm:allreduce(1, add) == 16)
        end
        note_fans()
      end
    end)
    assert.same({ { 4, 4 }, { 15, 15 }, { 4, 4 } }, fans)
  end)

  it("follow a link's rate, even if only the root ever sends", function()
    local net, value, longest = network.new { sites = network.blocks(2, 4) }, ("x"):rep(1 << 20), {}
    local new_letters = reader(net)
    network.run(net, function(comm, seat)
      for phase, per_byte in ipairs { 1e-11, 2e-8, 1e-11 } do
        for _ = 1, 7 do
          if comm.rank == 1 then
            network.work(seat, 0.3)
            net.far.per_byte, net.near.per_byte = per_byte, per_byte
            new_letters()
          end
          assert(comm:broadcast(value) == value)
        end
        for _, letter in ipairs(comm.rank == 1 and new_letters() or {}) do
          longest[phase] = math.max(longest[phase] or 0, letter.bytes)
        end
      end
    end)
    assert(math.min(longest[1], longest[3]) > 3 * longest[2], table.concat(longest, " "))
  end)

  it("keep all the wide-area links busy at once with a long message", function()
    local near = { latency = 1e-4, gap = 2e-5, per_byte = 1e-8 }
    local net, value = network.new { sites = network.blocks(4, 8), near = near }, ("x"):rep(4 << 20)
    local times = network.run(net, function(comm, seat)
      return comm:broadcast(value) and seat.now
    end)
    assert.near(1, math.max(table.unpack(times)) / (0.02 + #value * net.far.per_byte), 0.05)
  end)
end)

describe("the cost model", function()
  it("pipelines a long message over many hosts, but not through one host's process", function()
    local function choice(crowd)
      local near = { latency = 1e-4, gap = 3e-5, per_byte = 5e-9 }
      return tree.SHAPES[cost.broadcast({ near = near, others = 0, members = 8, crowd = crowd },
        16 << 20)].name
    end
    assert.same({ "chain", "binomial" }, { choice(1), choice(8) })
  end)
end)

describe("the probe's method #plain", function()
  it("finds the latencies and the gaps that a model's links were given", function()
    local near = { latency = 2e-4, gap = 2e-5, per_byte = 2e-9 }
    local far = { latency = 0.02, gap = 1e-4, per_byte = 1e-7 }
    local net = network.new { sites = { "b", "b", "a", "c", "c" }, near = near, far = far }
    local links = network.run(net, function(comm, seat)
      return logp.measure(comm, { 0, 1 << 20 }, 0.01, function(time) network.work(seat, time) end)
    end)[1]
    local names = {}
    for i, link in ipairs(links) do
      local given, found = link.from == link.to and near or far, logp.fit(link)
      names[i] = link.from .. link.to
      for _, figure in ipairs { "latency", "gap", "per_byte" } do
        assert.near(1, found[figure] / given[figure], 0.15, names[i] .. " " .. figure)
      end
      assert.near(near.gap, link.sizes[1].send_overhead, 1e-6)
    end
    assert.same({ "bb", "cc", "ab", "ac", "bc" }, names)
  end)
end)

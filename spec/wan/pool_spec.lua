local grid = require "spec.wan.grid"
local kit = require "spec.remote.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local wan = require "spec.wan.wan"

local it = wan.where_possible(it, pending)

describe("a pool of sites behind slow links", function()
  it("runs a task at each, in no less than a round trip, and a team over all", function()
    wan.run(function()
      local DELAY, SIZE = 0.02, 200000
      local network = wan.open(DELAY, { "a", "b" })
      local all <close> = grid.open(network, { a = { 1 }, b = { 0, 1 } })
      local before, began = network:bytes(), mw.clock()
      assert.equal(1, all.pool:submit(math.abs, -1):get())
      assert.is_true(mw.clock() - began >= 2 * DELAY)
      local seen = all.pool:team(2, function(comm)
        local sizes = comm:allgather(comm.sites[comm.rank] == "a" and kit.noise(SIZE) or "")
        return #sizes[1] + #sizes[2]
      end):get()
      assert.same({ SIZE, SIZE }, seen)
      local bytes = network:bytes(before)
      assert.is_true(bytes.a.b + bytes.home.b > SIZE)
      assert.is_true(bytes.b.a + bytes.home.a < SIZE)
    end)
  end)

  it("loses no letter when two managers' link is cut in the middle of a packet #plain", function()
    wan.run(function()
      local network = wan.open(0.02, { "a", "b" })
      local all <close> = grid.open(network, { a = { 1 }, b = { 1 } }, { lost_after = 8 })
      all:await_direct_links()
      local before = network:bytes()
      -- The first 32 frames fill the window, and the letters behind them gather into long packets.
      local team = all.pool:team(2, function(comm)
        local noise, count = kit.noise(64 << 10), 0
        for _ = 1, 160 do
          if comm.sites[comm.rank] == "a" then
            comm:isend(noise, 3 - comm.rank)
          elseif comm:recv() == noise then
            count = count + 1
          end
        end
        return count
      end)
      repeat until team:wait(0.002) or network:bytes(before).a.b > 6 << 20
      network:cut("a", "b")
      assert.equal(160, math.max(table.unpack(kit.get(team))))
    end)
  end)

  it("hears from a busy site about ten times a second, however large it is #plain", function()
    wan.run(function()
      local all <close> = grid.open(wan.open(0.02, { "a" }), { a = { 4, 4, 4 } })
      local before, began = all.pool:stats().messages_received, mw.clock()
      all.pool:map(function() mw.sleep(0.005) end, probe.range(7000))
      local messages = all.pool:stats().messages_received - before
      -- The start and the end are allowed for. Passed on within 10 ms, they would be 80 a second.
      assert.is_true(messages > 0 and messages < 40 + 25 * (mw.clock() - began), messages)
    end)
  end)
end)

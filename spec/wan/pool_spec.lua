local kit = require "spec.remote.kit"
local grid = require "spec.wan.grid"
local mw = require "mw"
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
end)

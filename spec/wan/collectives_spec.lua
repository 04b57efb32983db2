local grid = require "spec.wan.grid"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"
local reference = require "spec.team.reference"
local wan = require "spec.wan.wan"

local it = wan.where_possible(it, pending)

describe("over four sites, #plain", function()
  it("collectives match a serial reference for random sizes, roots and layouts", function()
    wan.run_each({ "1", "2", "3" }, function()
      local random, layout = reference.random(tonumber(kit.variant)), {}
      for _, site in ipairs(wan.SITES) do layout[site] = { random(3) - 1, random(2) } end
      local all <close> = grid.open(wan.open(0.005), layout)
      for round = 1, 5 do
        local size = round == 1 and all.workers or random(all.workers)
        local steps = reference.program(random, size, 30, 300000)
        assert.equal(#steps, all.pool:team(size, reference.check, steps):get()[size])
      end
    end)
  end)

  it("a broadcast crosses once to each other site, and not through the master", function()
    wan.run(function()
      local SIZE = 2 << 20
      local network = wan.open(0.02)
      local all <close> = grid.open(network, grid.alike(wan.SITES, { 1, 2 }))
      all:await_direct_links()
      for _, root in ipairs { 1, 8 } do
        local before = network:bytes()
        local sites = all.pool:team(all.workers, function(comm)
          local value = kit.noise(SIZE, root)
          assert(comm:broadcast(comm.rank == root and value or nil, root) == value)
          return comm.sites[comm.rank]
        end):get()
        for from, row in pairs(network:bytes(before)) do
          for to, bytes in pairs(row) do
            local copies = from == sites[root] and to ~= from and to ~= "home" and 1 or 0
            assert.near(copies, bytes / SIZE, 0.1, ("from %s to %s"):format(from, to))
          end
        end
      end
    end)
  end)

  it("a team finishes through the tree while two managers cannot reach each other", function()
    wan.run_each({ "from the start", "before the team", "during the team" }, function()
      local SIZE = 1 << 20
      local network, disk = wan.open(0.01), kit.path("disk")
      if kit.variant == "from the start" then network:cut("a", "b") end
      local all <close> = grid.open(network, grid.alike(wan.SITES, { 1, 1 }), { lost_after = 8 })
      if kit.variant ~= "from the start" then all:await_direct_links() end
      if kit.variant == "before the team" then network:cut("a", "b") end
      local before = network:bytes()
      local steps = reference.program(reference.random(4), all.workers, 20, 100000)
      local team = all.pool:team(all.workers, function(comm)
        -- This goes on until the cut, so that the cut finds letters on their way.
        local sent = 0
        repeat
          sent = sent + 1
          assert(comm:allreduce(sent, math.max) == sent)
          if sent == 3 and comm.rank == 1 then probe.mark("running", nil, disk) end
        until comm:broadcast(comm.rank == 1 and probe.marks("cut", disk)[1])
        local is_at_a = comm.sites[comm.rank] == "a"
        comm:allgather(is_at_a and kit.noise(SIZE // 2, comm.rank) or "")
        return reference.check(comm, steps)
      end)
      if kit.variant == "during the team" then
        repeat until team:wait(0.01) or probe.marks("running", disk)[1]
        network:cut("a", "b")
      end
      probe.mark("cut", nil, disk)
      assert.equal(#steps, kit.get(team)[all.workers])
      local bytes = network:bytes(before)
      assert.is_true(bytes.a.home > SIZE and bytes.home.b > SIZE)
      assert.equal(0, all.pool:stats().workers_lost)
      if kit.variant ~= "during the team" then return end
      network:mend("a", "b")
      all:await_direct_links()
    end)
  end)
end)

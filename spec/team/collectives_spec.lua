local network = require "spec.team.network"
local reference = require "spec.team.reference"

-- In half of them the sites' ranks are interleaved.
local function random_layout(random)
  local count, sites = random(5), {}
  for rank = 1, random(18) do sites[rank] = "site " .. random(count) end
  if random(2) == 1 then table.sort(sites) end
  return sites
end

local function add(a, b) return a + b end

-- The letters that `fn` sends, without those that end the team.
local function letters_of(sites, fn)
  local net, END = network.new { sites = sites }, 0.4
  network.run(net, function(comm, seat)
    fn(comm)
    assert(seat.now < END)
    seat.now = END
  end)
  local letters = {}
  for _, letter in ipairs(net.letters) do
    if letter.at < END then letters[#letters + 1] = letter end
  end
  return letters
end

describe("the collectives", function()
  for _, is_chaotic in ipairs { false, true } do
    local title = is_chaotic and ", with letters reordered, repeated and left over" or ""
    it("match a serial reference on random layouts" .. title .. " #plain", function()
      for seed = 1, 16 do
        local random = reference.random(is_chaotic and -seed or seed)
        local sites = random_layout(random)
        local steps = reference.program(random, #sites, 40, 40000)
        local net = network.new { sites = sites, chaos = is_chaotic and random,
          near = { latency = 1e-5 * random(40), gap = 1e-5, per_byte = 1e-9 } }
        local results = network.run(net, function(comm) return reference.check(comm, steps) end)
        assert.same({ #sites, 40 }, { #results, results[#sites] }, "seed " .. seed)
      end
    end)
  end

  it("have one wide-area link on any path, and one coordinator a site #plain", function()
    for seed = 1, 12 do
      local random = reference.random(seed)
      local sites = random_layout(random)
      for _, verb in ipairs(reference.VERBS) do
        local step, speakers, used = { verb = verb, root = random(#sites), number = 1 }, {}, {}
        step.padding = 0
        for _, letter in ipairs(letters_of(sites, function(c) reference.perform(c, step) end)) do
          local case, link = verb .. " with seed " .. seed, letter.from .. ">" .. letter.to
          assert(letter.crossings <= 1, case)
          for _, rank in ipairs(letter.crosses and { letter.from, letter.to } or {}) do
            speakers[sites[rank]] = speakers[sites[rank]] or rank
            assert.equal(speakers[sites[rank]], rank, case)
          end
          assert(not (letter.crosses and used[link]), case)
          used[link] = true
        end
      end
    end
  end)

  it("send each item at most once to each site", function()
    local sites, item = network.blocks(3, 4), ("x"):rep(10000)
    local list = { table.unpack(setmetatable({}, { __index = function() return item end }), 1, 12) }
    local function first(a) return a end
    for verb, case in pairs {
      broadcast = { 2, item, 6 }, reduce = { 2, item, first, 6 }, allreduce = { 6, item, first },
      gather = { 8, item, 6 }, scatter = { 8, list, 6 }, allgather = { 24, item },
      alltoall = { 96, list }, reduce_scatter = { 24, list, first }, scan = { 3, item, first },
    } do
      local bytes = 0
      for _, letter in ipairs(letters_of(sites, function(c) c[verb](c, table.unpack(case, 2)) end))
      do
        bytes = bytes + (letter.crosses and letter.bytes or 0)
      end
      assert.near(case[1], bytes / #item, 0.05 * case[1], verb)
    end
  end)

  it("cross once for each other site in every small broadcast of a long run #plain", function()
    local net, END = network.new { sites = network.blocks(4, 4) }, 20
    network.run(net, function(comm, seat)
      for i = 1, 199 do
        seat.now = math.max(seat.now, comm.rank == 1 and i / 10 or 0)
        comm:broadcast(i)
      end
      seat.now = END
    end)
    local crossings = 0
    for _, letter in ipairs(net.letters) do
      if letter.crosses and letter.at < END then crossings = crossings + 1 end
    end
    assert.equal(199 * 3, crossings)
  end)

  it("take one wide-area latency, by the model's clock, for a small value", function()
    local function time_of(sites, verb, ...)
      local arguments = { ... }
      return math.max(table.unpack(network.run(network.new { sites = sites }, function(comm, seat)
        comm[verb](comm, table.unpack(arguments))
        return seat.now
      end)))
    end
    for verb, arguments in pairs {
      broadcast = { 1, 7 }, reduce = { 1, add, 7 }, allreduce = { 1, add }, scan = { 1, add },
      barrier = {}, allgather = { 1 }, gather = { 1, 7 },
    } do
      local alone = time_of(network.blocks(1, 32), verb, table.unpack(arguments))
      local spread = time_of(network.blocks(4, 8), verb, table.unpack(arguments))
      assert(spread > 0.02 and spread < 1.1 * 0.02 + alone, verb)
    end
  end)

  it("let nobody through a barrier before the last has come", function()
    local times = network.run(network.new { sites = network.blocks(3, 3) }, function(comm, seat)
      if comm.rank == 8 then seat.now = 60 end
      comm:barrier()
      return seat.now
    end)
    assert(math.min(table.unpack(times)) >= 60)
  end)

  it("put the same brackets whatever the root and the tree's shape #plain", function()
    local function bracket(a, b) return ("(%s %s)"):format(a, b) end
    local sites, seen = network.blocks(2, 11), {}
    for _, latency in ipairs { 0, 1e-3 } do
      local near = { latency = latency, gap = 1e-5, per_byte = 0 }
      network.run(network.new { sites = sites, near = near }, function(comm)
        for i = 1, 2 * #sites do
          seen[comm:allreduce(comm.rank, bracket)] = true
          local total = comm:reduce(comm.rank, bracket, i % #sites + 1)
          if total then seen[total] = true end
        end
      end)
    end
    assert.is_nil(next(seen, (next(seen))))
  end)
end)

require "mw" -- first, so that its parts are not loaded a second time
local partition = require "mw.workflow.partition"
local recorded = require "bench.partition.recorded"
local shapes = require "bench.partition.shapes"
local simulation = require "bench.partition.simulation"
local works = require "mw.workflow.partition.work"

local function sites_of(workers, speeds)
  local sites = {}
  for i, count in ipairs(workers) do
    sites[i] = { name = tostring(i), workers = count, speed = speeds and speeds[i] or 1 }
  end
  return sites
end

local function work_of(recording, only_site)
  return works.of(recording.graph, {
    cost = function(step) return recording.seconds[step] end,
    bytes = function(file) return recording.bytes[file] end,
    only_site = only_site,
  })
end

local function make(kind, tasks, spread) return recorded.of(shapes.make(kind, tasks, spread)) end

describe("dividing a workflow", function()
  it("classifies a graph by its shape", function()
    for kind, coupling in pairs {
      bag = "independent", chains = "loosely-coupled", reduction = "loosely-coupled",
      spreading = "loosely-coupled", stencil = "tightly-coupled", butterfly = "tightly-coupled",
    } do
      assert.equal(coupling, partition.classify(make(kind, 100).graph), kind)
    end
  end)

  it("cuts independent tasks into blocks by workers and speed", function()
    local sites = sites_of({ 1, 3, 2 }, { 2, 1, 0.5 })
    local site_of = partition.METHODS.independent(work_of(make("bag", 12, 0)), sites)
    assert.equal("111122222233", table.concat(site_of))
  end)

  it("cuts no chain, and gives each site its share of them #plain", function()
    local work = work_of(make("chains", 80, 0))
    for _, coupling in ipairs { "loosely-coupled", "tightly-coupled" } do
      local site_of, counts = partition.METHODS[coupling](work, sites_of { 4, 2, 2 }), { 0, 0, 0 }
      for _, site in ipairs(site_of) do counts[site] = counts[site] + 1 end
      assert.equal(0, (works.cut(work, site_of)))
      assert.same({ 40, 20, 20 }, counts)
    end
  end)

  it("gives every task of a random graph a site, and moves none that is fixed #plain", function()
    for seed = 1, 12 do
      local recording = recorded.of(shapes.build(function(add)
        math.randomseed(seed)
        local steps = {}
        for i = 1, math.random(12) do
          local parents = {}
          for _, step in ipairs(steps) do
            if math.random(4) == 1 then table.insert(parents, step) end
          end
          steps[i] = add(math.random(0, seed % 3), math.random(0, seed % 2), parents)
        end
      end))
      local sites = sites_of { table.unpack({ 1, 5, 2, 1 }, 1, 2 + seed % 3) }
      local work = work_of(recording, function(step) return step.index % 4 == 0 and 2 or nil end)
      for coupling, divide in pairs(partition.METHODS) do
        local site_of, label = divide(work, sites), ("seed %d, %s"):format(seed, coupling)
        for task, step in ipairs(work.steps) do
          assert(sites[site_of[task]] and (step.index % 4 > 0 or site_of[task] == 2), label)
        end
      end
    end
  end)

  it("takes steps in proportion to the graph's size #plain", function()
    for _, kind in ipairs { "reduction", "stencil" } do
      local counts = {}
      for i, tasks in ipairs { 2000, 8000 } do
        local recording = make(kind, tasks)
        local divide, sites = partition.METHODS[partition.classify(recording.graph)], { 4, 4 }
        counts[i] = 0
        local thread = coroutine.create(function() divide(work_of(recording), sites_of(sites)) end)
        debug.sethook(thread, function() counts[i] = counts[i] + 1 end, "", 10000)
        assert(coroutine.resume(thread))
      end
      assert.is_true(counts[2] < 6 * counts[1], kind)
    end
  end)
end)

describe("a simulated run on four sites #plain", function()
  local function compare(recording, trial)
    trial.sites, trial.rate, trial.latency = sites_of { 4, 4, 4, 4 }, 125e6, 0.02
    local placed = simulation.run(recording, trial)
    trial.fixed = function() return nil end
    local blind = simulation.run(recording, trial)
    return placed.written / blind.written, placed.seconds / blind.seconds
  end

  for _, kind in ipairs { "reduction", "spreading", "stencil", "tangle" } do
    it(("halves the bytes of a %s for at most 10%% more time"):format(kind), function()
      local bytes, seconds = compare(make(kind, 400), { is_first = true })
      assert.is_true(bytes < 0.5 and seconds < 1.1, ("%g, %g"):format(bytes, seconds))
    end)
  end

  it("keeps up when the sites are not as fast as they say", function()
    local bytes, seconds = compare(make("chains", 500), { true_speeds = { 0.4, 1, 1, 1.6 } })
    assert.is_true(bytes < 0.5 and seconds < 1.1, ("%g, %g"):format(bytes, seconds))
  end)
end)

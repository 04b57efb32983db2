local core = require "mw.core"
local matrices = require "spec.plan.matrices"
local plan = require "mw.plan"

local SEARCHES = { "annealing", "genetic", "best" }

local function mean(row)
  local sum = 0
  for _, time in ipairs(row) do sum = sum + time end
  return sum / #row
end

local function sympathy(row)
  local squares = 0
  for _, time in ipairs(row) do squares = squares + (time - mean(row)) * (time - mean(row)) end
  return mean(row) * squares / #row
end

local function segments(rows, count, metric)
  local order, keys, parts = {}, {}, {}
  for task, row in ipairs(rows) do order[task], keys[task] = task, metric and metric(row) or 0 end
  table.sort(order, function(a, b) return keys[a] > keys[b] or keys[a] == keys[b] and a < b end)
  for i = 1, count do
    parts[i] = table.move(order, #rows * (i - 1) // count + 1, #rows * i // count, 1, {})
  end
  return parts
end

local function soonest(first) return -first end

local DEFINITIONS = {
  ["mct"] = function(rows) return segments(rows, #rows), soonest end,
  ["min-min"] = function(rows) return segments(rows, 1), soonest end,
  ["max-min"] = function(rows) return segments(rows, 1), function(first) return first end end,
  ["sufferage"] = function(rows)
    return segments(rows, 1), function(first, second) return second - first end
  end,
  ["segmented-min-min"] = function(rows) return segments(rows, 4, mean), soonest end,
  ["segmented-sympathy"] = function(rows) return segments(rows, 4, sympathy), soonest end,
}

-- Every other matrix has machines that are busy at first.
local function each_matrix(count, most_tasks, most_machines, kinds, visit)
  for seed = 1, count do
    local random, kind = matrices.random(-seed), kinds[seed // 2 % #kinds + 1]
    local rows = matrices.new(kind, random(most_tasks), random(most_machines), seed)
    local ready = seed % 2 == 0 and matrices.new(kind, 1, #rows[1], seed + count)[1] or nil
    visit(rows, ready, ("seed %d, %s"):format(seed, kind))
  end
end

describe("a greedy heuristic", function()
  for heuristic, define in pairs(DEFINITIONS) do
    it(heuristic .. " follows its definition, ties and ready times included", function()
      each_matrix(80, 40, 6, { "inconsistent", "consistent", "related", "ties", "whole" },
        function(rows, ready, name)
          local parts, urgency = define(rows)
          assert.same(matrices.greedy(rows, parts, urgency, ready),
            (core.plan(rows, heuristic, 0, 0, 1, ready)), name)
        end)
    end)
  end

  it("keeps to that with queues too long to sort by insertion", function()
    for _, kind in ipairs { "inconsistent", "ties" } do
      local rows = matrices.new(kind, 300, 3, 1)
      for _, heuristic in ipairs { "min-min", "segmented-min-min" } do
        local parts, urgency = DEFINITIONS[heuristic](rows)
        assert.same(matrices.greedy(rows, parts, urgency),
          plan(rows, { heuristic = heuristic }).assignment)
      end
    end
  end)
end)

describe("against every assignment of a small problem", function()
  it("each heuristic tells its true makespan, and a bound that none beats", function()
    each_matrix(140, 7, 4, matrices.KINDS, function(rows, ready, name)
      local optimum = matrices.optimum(rows, ready)
      for _, heuristic in ipairs(core.HEURISTICS) do
        local assignment, makespan, bound = core.plan(rows, heuristic, math.huge, 2, 1, ready)
        assert.equal(matrices.makespan(rows, assignment, ready), makespan, name)
        assert.is_true(bound <= optimum * (1 + 1e-14), name .. ", " .. heuristic)
      end
    end)
  end)

  it("best finds the optimum, proves it, and so needs no limit", function()
    each_matrix(280, 8, 4, matrices.KINDS, function(rows, ready, name)
      local optimum = matrices.optimum(rows, ready)
      local _, makespan, bound = core.plan(rows, "best", math.huge, math.maxinteger, 1, ready)
      assert.near(optimum, makespan, optimum * 1e-8, name)
      assert.near(optimum, bound, optimum * 1e-8, name)
    end)
  end)
end)

describe("with machines that are busy at first, and few iterations", function()
  local function filled(tasks, machines, time)
    local rows = {}
    for task = 1, tasks do
      rows[task] = {}
      for machine = 1, machines do rows[task][machine] = time end
    end
    return rows
  end

  for _, case in ipairs {
    { "one task on one machine", filled(1, 1, 2), { 3 }, 5 },
    { "more machines than tasks", filled(2, 4, 2), { 9, 8, 9, 7.5 }, 10 },
    { "tasks that take no time", filled(5, 3, 0), { 1, 4, 2 }, 4 },
    { "no time at all", filled(5, 3, 0), { 0, 0, 0 }, 0 },
    { "equal times", filled(100, 3, 0.5), { 0, 10, 0.25 }, 20.25 },
    { "a machine that outlasts the rest", filled(6, 3, 1), { 0, 1e30, 0 }, 1e30 },
  } do
    it("each heuristic plans " .. case[1], function()
      local rows, ready, optimum = table.unpack(case, 2)
      for _, heuristic in ipairs(core.HEURISTICS) do
        for iterations = 0, 3 do
          local assignment, makespan, bound =
            core.plan(rows, heuristic, math.huge, iterations, 1, ready)
          assert.equal(optimum, matrices.makespan(rows, assignment, ready), heuristic)
          assert.equal(optimum, makespan, heuristic)
          assert.is_true(bound <= optimum and bound >= 0.95 * optimum, heuristic)
        end
      end
    end)
  end

  it("best already comes within 3% of the bound", function()
    local rows, ready = matrices.new("consistent", 400, 10, 4), {}
    for machine = 1, 10 do ready[machine] = 1e4 * machine end
    local _, makespan = core.plan(rows, "best", math.huge, 10, 1, ready)
    assert.is_true(makespan <= 1.03 * select(3, core.plan(rows, "mct", 0, 0, 1, ready)))
  end)
end)

describe("a search", function()
  for _, heuristic in ipairs(SEARCHES) do
    it(heuristic .. " beats Min-Min", function()
      for _, kind in ipairs { "inconsistent", "consistent", "related", "identical", "barred" } do
        local rows = matrices.new(kind, 120, 8, 1)
        local found = plan(rows, { heuristic = heuristic, iterations = 200 })
        assert.equal(matrices.makespan(rows, found.assignment), found.makespan, kind)
        assert.is_true(found.makespan < plan(rows, { heuristic = "min-min" }).makespan, kind)
      end
    end)

    it(heuristic .. " repeats itself for a seed and iterations, but not for another", function()
      local rows = matrices.new("consistent", 200, 8, 2)
      local function run(seed)
        return plan(rows, { heuristic = heuristic, iterations = 60, seed = seed })
      end
      assert.same(run(5), run(5))
      assert.not_same(run(5).assignment, run(6).assignment)
    end)

    it(heuristic .. " spends no more on its bound than its budget affords", function()
      local rows = matrices.new("consistent", 300, 16, 3)
      local full = plan(rows, { heuristic = "mct" }).lower_bound
      for _, limit in ipairs { "seconds", "iterations" } do
        local found = plan(rows, { heuristic = heuristic, [limit] = 0 })
        assert.is_true(found.lower_bound < 0.999 * full, limit)
      end
    end)

    it(heuristic .. " ends when its seconds do, with a plan", function()
      local rows = matrices.new("consistent", 300, 16, 3)
      for _, seconds in ipairs { 0, 0.02 } do
        local found = plan(rows, { heuristic = heuristic, seconds = seconds })
        assert.equal(matrices.makespan(rows, found.assignment), found.makespan)
      end
    end)
  end

  it("annealing levels the loads of slow and fast machines", function()
    local found = plan(matrices.new("related", 200, 16, 1),
      { heuristic = "annealing", iterations = 1000 })
    assert.is_true(found.makespan <= 1.01 * found.lower_bound)
  end)

  it("genetic starts from the best of its three seeds", function()
    local winners = {}
    for seed = 1, 30 do
      local rows = matrices.new(seed % 2 == 0 and "whole" or "consistent", 40, 5, seed)
      local least, winner = math.huge, nil
      for _, name in ipairs { "min-min", "segmented-min-min", "segmented-sympathy" } do
        local makespan = plan(rows, { heuristic = name }).makespan
        if makespan < least then least, winner = makespan, name end
      end
      winners[winner] = true
      assert.equal(least, plan(rows, { heuristic = "genetic", iterations = 0 }).makespan)
    end
    assert.same({ ["min-min"] = true, ["segmented-min-min"] = true, ["segmented-sympathy"] = true },
      winners)
  end)

  for _, kind in ipairs(matrices.KINDS) do
    it(("best comes within 1%% of its bound on %s times"):format(kind), function()
      local found = plan(matrices.new(kind, 400, 10, 4), { iterations = 1000 })
      assert.is_true(found.makespan <= 1.01 * found.lower_bound)
    end)
  end

  it("best does as well in any unit of time", function()
    for _, unit in ipairs { 1e-200, 1e80 } do
      local rows = matrices.new("inconsistent", 400, 10, 4)
      for _, row in ipairs(rows) do
        for machine, time in ipairs(row) do row[machine] = time * unit end
      end
      local found = plan(rows, { iterations = 1000 })
      assert.is_true(found.makespan <= 1.01 * found.lower_bound)
    end
  end)
end)

local cities = require "spec.examples.cities"
local example = require "spec.examples.example"
local folder = require "spec.support.folder"

package.path = "examples/tsp/?.lua;" .. package.path
local search = require "search"

describe("the TSP example's search", function()
  -- It starts with no tour, so it must find the best itself. Returns the nodes that it visited.
  local function check(distances, label)
    local optimum, best, tour = cities.optimum(distances), 1, nil
    for _, row in ipairs(distances) do best = best + math.max(table.unpack(row)) end
    local bound = {
      get = function() return best end,
      offer = function(_, length, witness)
        if length < best then best, tour = length, witness end
      end,
    }
    local open, visited = { search.root(#distances) }, 0
    while #open > 0 do
      local rest = search.explore(distances, table.remove(open), bound, 1)
      assert.is_true(#rest <= 3)
      table.move(rest, 1, #rest, #open + 1, open)
      visited = visited + 1
    end
    assert.same({ optimum, optimum }, { best, cities.length(distances, tour) }, label)
    return visited
  end

  it("agrees with a dynamic program, with many ties and with huge distances", function()
    for seed = 1, 150 do
      local longest = ({ 0, 2, 10, 1000, 1000000000000 })[seed % 5 + 1]
      check(cities.random(seed, 4 + seed % 8, longest), "seed " .. seed)
    end
  end)

  it("agrees with it where the lower bound is weak", function()
    local visited = 0
    for seed = 1, 20 do visited = visited + check(cities.prism(seed, 12), "seed " .. seed) end
    assert.is_true(visited > 200)
  end)
end)

describe("the TSP example", function()
  local function solve(dir, distances, ...)
    dir:write("in.tsp", cities.as_tsplib(distances))
    local run = example.succeed(dir, "tsp/solve.lua", "in.tsp", ...)
    local length, words = run.stdout:match("^length (%d+)\ntour ([%d ]+)\n$")
    local tour = {}
    for word in words:gmatch("%d+") do tour[#tour + 1] = tonumber(word) end
    assert.equal(tonumber(length), cities.length(distances, tour))
    return tonumber(length), run.stderr
  end

  for _, n in ipairs { 1, 2, 3, 4, 12 } do
    it(("prints a shortest tour of %d cities"):format(n), function()
      local dir <close> = folder.new()
      local distances = cities.random(n, n, 1000)
      assert.equal(cities.optimum(distances), (solve(dir, distances)))
    end)
  end

  it("splits a hard search into tasks, and keeps the tour in its checkpoint", function()
    local dir <close> = folder.new()
    local distances = cities.prism(1, 15)
    local optimum = cities.optimum(distances)
    assert.equal(optimum, (solve(dir, distances, "run.mw")))
    local length, notice = solve(dir, distances, "run.mw")
    assert.equal(optimum, length)
    assert.is_true(tonumber(notice:match("(%d+) results")) > 1)
  end)

  it("refuses the checkpoint of other cities", function()
    local dir <close> = folder.new()
    solve(dir, cities.random(1, 5, 100), "run.mw")
    dir:write("other.tsp", cities.as_tsplib(cities.random(2, 5, 100)))
    local run = example.run(dir, "tsp/solve.lua", "other.tsp", "run.mw")
    assert.same({ 2, "" }, { run.status, run.stdout })
    assert.matches("cannot resume", run.stderr)
  end)

  it("exits with status 2 for wrong use and unreadable input", function()
    local dir <close> = folder.new()
    dir:write("bad.tsp", "NAME: bad\nDIMENSION: many\n")
    for message, words in pairs {
      ["^usage:"] = {},
      ["^bad.tsp:2: DIMENSION"] = { "bad.tsp" },
      ["^absent.tsp: "] = { "absent.tsp" },
      ["^%.: "] = { "." },
    } do
      local run = example.run(dir, "tsp/solve.lua", table.unpack(words))
      assert.same({ 2, "" }, { run.status, run.stdout })
      assert.matches(message, run.stderr)
    end
  end)
end)

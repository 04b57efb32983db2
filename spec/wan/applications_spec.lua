local applications = require "spec.wan.applications"
local cities = require "spec.examples.cities"
local kit = require "spec.remote.kit"
local wan = require "spec.wan.wan"

local it = wan.where_possible(it, pending)

local FATES = { "spared", "killed", "silenced" }

describe("on four sites, #plain", function()
  it("SOR and shortest paths give their serial answers", function()
    wan.run_each({ "sor", "paths" }, function()
      local size = kit.variant == "sor" and 19 or 90
      assert.matches("\nequal\n$", applications.run(kit.variant, { size, applications.WORKERS }))
    end)
  end)

  it("TSP finds a shortest tour, even if a whole site is killed", function()
    wan.run_each(FATES, function()
      local distances = cities.prism(2, 15)
      local file = kit.write(kit.path("in.tsp"), cities.as_tsplib(distances))
      local output, tour = applications.search("tsp", "search", { file }, kit.variant), {}
      for city in output:match("\ntour(.*)"):gmatch("%d+") do tour[#tour + 1] = tonumber(city) end
      local optimum = cities.optimum(distances)
      assert.equal(optimum, tonumber(output:match("^length (%d+)")))
      assert.equal(optimum, cities.length(distances, tour))
    end)
  end)

  it("IDA* finds the serial length and count of nodes, even if a whole site is killed", function()
    wan.run_each(FATES, function()
      package.path = "examples/puzzle/?.lua;" .. package.path
      local tiles = require("generator").puzzles { seed = 3, count = 1, moves = 44 }[1].tiles
      assert.equal(("length %d\nnodes %d\n"):format(require("solver").solve(tiles)),
        applications.search("puzzle", "solver", tiles, kit.variant))
    end)
  end)
end)

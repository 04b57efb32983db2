-- Seeded travelling-salesman instances, and their optima by a method unlike the example's.
local cities = {}

local function symmetric(n, distance)
  local distances = {}
  for a = 1, n do
    distances[a] = { [a] = 0 }
    for b = 1, a - 1 do
      distances[a][b] = distance(a, b)
      distances[b][a] = distances[a][b]
    end
  end
  return distances
end

function cities.random(seed, n, longest)
  math.randomseed(seed)
  return symmetric(n, function() return math.random(0, longest) end)
end

-- Two triangles with long roads between their corners. The best 1-trees fall well short of the
-- best tour, so the search must branch.
function cities.prism(seed, n)
  math.randomseed(seed)
  local last = (n - 1) // 3
  return symmetric(n, function(a, b)
    local from, to = (a - 1) // 3, (b - 1) // 3
    local steps = (a - b) % 3 == 0 and from - to or math.min(from + to, 2 * last - from - to) + 1
    return 100 * steps + math.random(0, 20)
  end)
end

function cities.as_tsplib(distances)
  local lines = { "TYPE: TSP", "DIMENSION: " .. #distances, "EDGE_WEIGHT_TYPE: EXPLICIT",
    "EDGE_WEIGHT_FORMAT: FULL_MATRIX", "EDGE_WEIGHT_SECTION" }
  for _, row in ipairs(distances) do lines[#lines + 1] = table.concat(row, " ") end
  return table.concat(lines, "\n") .. "\nEOF\n"
end

-- A dynamic program: paths[set][last] is the shortest path from city n through the set.
function cities.optimum(distances)
  local n, paths = #distances, {}
  paths[0] = { [n] = 0 }
  local function extend(set, city)
    local best, row = math.maxinteger, distances[city]
    for last, length in pairs(paths[set]) do
      if length + row[last] < best then best = length + row[last] end
    end
    return best
  end
  for set = 1, (1 << n - 1) - 1 do
    paths[set] = {}
    for city = 1, n - 1 do
      local bit = 1 << city - 1
      if set & bit ~= 0 then paths[set][city] = extend(set ~ bit, city) end
    end
  end
  return extend((1 << n - 1) - 1, n)
end

-- Raises unless the tour has each city once.
function cities.length(distances, tour)
  local length, seen = 0, {}
  assert(#tour == #distances, "the tour has the wrong number of cities")
  for i, city in ipairs(tour) do
    assert(not seen[city], "the tour has a city twice")
    length, seen[city] = length + distances[city][tour[i - 1] or tour[#tour]], true
  end
  return length
end

return cities

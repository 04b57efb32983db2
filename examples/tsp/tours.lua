-- Measures tours, and guesses a good one so that the search can prune from its start.
local tours = {}

---Each city once, beginning with city 1.
---@alias Tour integer[]

---@param distances Distances
---@param tour Tour
---@return integer
function tours.length(distances, tour)
  local length = 0
  for i, city in ipairs(tour) do length = length + distances[city][tour[i % #tour + 1]] end
  return length
end

---Reverses stretches of the tour for as long as that shortens it (2-opt).
---@param distances Distances
---@return Tour
function tours.guess(distances)
  local tour, n = {}, #distances
  for city = 1, n do tour[city] = city end
  repeat
    local improved = false
    for i = 2, n - 1 do
      for j = i + 1, n do
        local a, b, c, d = tour[i - 1], tour[i], tour[j], tour[j % n + 1]
        if distances[a][c] + distances[b][d] < distances[a][b] + distances[c][d] then
          for k = 0, (j - i) // 2 do tour[i + k], tour[j - k] = tour[j - k], tour[i + k] end
          improved = true
        end
      end
    end
  until not improved
  return tour
end

return tours

-- Finds a shortest tour by branch and bound. With a checkpoint, a killed run resumes.
--
--   lua5.4 solve.lua FILE.tsp [CHECKPOINT]      (tsplib.lua describes the file)
package.path = (arg[0]:match("^.*/") or "./") .. "?.lua;" .. package.path

local mw = require "mw"
local search = require "search"
local tours = require "tours"
local tsplib = require "tsplib"

-- Enough to outweigh a task's messages, and few enough that a kill loses little.
local NODES_PER_TASK = 10

---@param distances Distances
---@param checkpoint? string
---@return integer length
---@return Tour tour
local function solve(distances, checkpoint)
  local _, _, best = mw.drive {
    checkpoint = checkpoint,
    order = { lowest = function(node) return node.at_least end },
    -- The tour is the bound's witness. Kept in a result instead, it could be lost with a task
    -- whose offer had already arrived, and the rerun would prune it.
    bound = { min = math.huge },

    setup = function(d)
      local tour = tours.guess(distances)
      d.bound:offer(tours.length(distances, tour), tour)
      if #distances > 3 then d:add(search.root(#distances)) end -- fewer have only one tour
    end,

    -- It captures `distances`, so a checkpoint of other cities is refused.
    work = function(node)
      return search.explore(distances, node, mw.current().bound, NODES_PER_TASK)
    end,

    on_result = function(d, _, unexplored)
      for _, node in ipairs(unexplored) do d:add(node) end
      d:prune(d.bound:get())
    end,
  }
  return best:best()
end

---@param status integer
---@param message any
local function quit(status, message)
  io.stderr:write(tostring(message), "\n")
  os.exit(status)
end

if #arg < 1 or #arg > 2 or arg[1]:find("^%-") or arg[#arg]:find("^%-") then
  quit(2, "usage: lua5.4 solve.lua FILE.tsp [CHECKPOINT]")
end
local distances, message = tsplib.read(arg[1])
if not distances then return quit(2, message) end

local ok, length, tour = pcall(solve, distances, arg[2])
-- A task's failure is a table; a checkpoint that cannot be used raises a string.
if not ok then quit(type(length) == "table" and 1 or 2, length) end
print("length " .. length)
-- Either way round is the same tour, and which is found depends on the order of the results.
if #tour > 2 and tour[2] > tour[#tour] then
  for i = 2, (#tour + 1) // 2 do tour[i], tour[#tour + 2 - i] = tour[#tour + 2 - i], tour[i] end
end
print("tour " .. table.concat(tour, " "))

-- What the log and the progress bar cost tasks that do nothing. Each run has a terminal, from
-- util-linux's `script`; the watched one draws its bar from the start.
--
--   lua5.4 bench/watching.lua [ROUNDS]
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path

local mw = require "mw"
local workload = require "workload"

local SECONDS = 1.5

local function nothing(x) return x end

---Each makes a function that does some tasks, and returns how many.
---@type { name: string, make: fun(view: mw.View, log: string?): fun(): integer }[]
local WORKS = {
  { name = "submit", make = function(view)
    return function()
      local futures = {}
      for i = 1, 100000 do futures[i] = view:submit(nothing, i) end
      for i, future in ipairs(futures) do assert(future:get() == i) end
      return #futures
    end
  end },
  { name = "map", make = function(view)
    local list = workload.integers(1000000)
    return function() return #view:map(nothing, list) end
  end },
  { name = "imap", make = function(view)
    local list = workload.integers(1000000)
    return function()
      for i, value in view:imap(nothing, list) do assert(value == i) end
      return #list
    end
  end },
  { name = "round trip", make = function(view)
    return function()
      for i = 1, 1000 do assert(view:submit(nothing, i):get() == i) end
      return 1000
    end
  end },
  { name = "driver", make = function(_, log)
    return function()
      local _, stats = mw.drive {
        workers = 2, log = log, progress = log ~= nil, work = nothing,
        setup = function(d)
          for i = 1, 100000 do d:add(i) end
        end,
      }
      return stats.done
    end
  end },
}

---@param work { name: string, make: function }
---@param log? string
---@return number tasks a second
local function measure(work, log)
  local pool <close> = mw.pool { workers = 2, log = work.name ~= "driver" and log or nil }
  local step = work.make(pool:with { progress = log ~= nil }, log)
  step()
  local began, tasks = mw.clock(), 0
  repeat tasks = tasks + step() until mw.clock() - began >= SECONDS
  return tasks / (mw.clock() - began)
end

if arg[1] == "--child" then
  print(("rate %f"):format(measure(WORKS[tonumber(arg[2])], arg[3])))
  return
end

local shell = require "mw.system.shell"

---@param index integer
---@param is_watched boolean
---@return number
local function run(index, is_watched)
  local log = os.tmpname()
  local command =
    shell.join { arg[-1], arg[0], "--child", tostring(index), is_watched and log or nil }
  local child <close> = assert(io.popen(
    shell.join { "script", "-qec", "stty cols 100; " .. command, "/dev/null" } .. " </dev/null"))
  local output = child:read("a")
  os.remove(log)
  return tonumber(output:match("rate ([%d.]+)")) or error(output)
end

---@param list number[]
---@return number median
---@return number least
---@return number most
local function summarize(list)
  table.sort(list)
  return list[(#list + 1) // 2], list[1], list[#list]
end

local rounds = math.tointeger(tonumber(arg[1] or 9))
if not rounds or rounds < 1 then
  io.stderr:write("usage: lua5.4 bench/watching.lua [ROUNDS]\n")
  os.exit(2)
end
print(("%-11s %12s %12s  %s"):format("tasks/s", "unwatched", "watched", "cost, and its range"))
for index, work in ipairs(WORKS) do
  local rates, costs = { [false] = {}, [true] = {} }, {}
  for round = 1, rounds do
    for _, is_watched in ipairs { round % 2 == 0, round % 2 == 1 } do
      rates[is_watched][round] = run(index, is_watched)
    end
    costs[round] = 100 * (rates[false][round] / rates[true][round] - 1)
  end
  print(("%-11s %12.0f %12.0f  %+.1f%% (%+.1f to %+.1f)"):format(work.name,
    (summarize(rates[false])), (summarize(rates[true])), summarize(costs)))
end

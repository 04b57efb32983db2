-- `mw plan`: maps tasks to machines, from a file of their expected times.
local core = require "mw.core"
local json = require "mw.json"

local plan = {}

local INVALID, INTERRUPTED = 2, 130

---A converter for argparse.
---@param flag string
---@param expected string
---@param convert fun(number: number): number?
---@param least number
---@return fun(word: string): number?, string?
local function number_for(flag, expected, convert, least)
  return function(word)
    local number = tonumber(word)
    number = number and convert(number)
    if number and number >= least then return number end
    return nil, ("%s takes %s, not '%s'"):format(flag, expected, word)
  end
end

---@param command table
function plan.describe(command)
  local function whole(flag, description, expected, least)
    command:option(flag, description):argname("N")
      :convert(number_for(flag, expected, math.tointeger, least))
  end
  command:summary("Map tasks to machines.")
  command:description("Map independent tasks to machines so that the last one ends early.")
  command:argument("file", "Each task's time on each machine: a Braun file, or CSV.")
  command:option("--heuristic", table.concat(core.HEURISTICS, ", ") .. " (the default).")
    :argname("NAME"):choices(core.HEURISTICS)
  command:option("--seconds", "How long to search (1, or no limit with --iterations).")
    :argname("S"):convert(number_for("--seconds", "a number of seconds", tonumber, 0))
  whole("--iterations", "A limit on the search that makes it repeatable.", "a count", 0)
  whole("--seed", "The seed of the search (1).", "an integer", math.mininteger)
  whole("--tasks", "How many tasks, if the file does not tell.", "a count of at least 1", 1)
  whole("--machines", "How many machines, likewise.", "a count of at least 1", 1)
  command:flag("--json", "Write one JSON object.")
end

---@param found mw.Plan
---@return string
local function verdict(found)
  if found.makespan <= found.lower_bound * (1 + 1e-9) then return "the plan is optimal" end
  local excess = math.ceil(1e4 * (found.makespan / found.lower_bound - 1)) / 100
  return ("the plan is within %.2f%% of optimal"):format(excess)
end

---@param found mw.Plan
---@param times number[][]
local function write_text(found, times)
  local ends, tasks = {}, {}
  for machine = 1, #times[1] do ends[machine], tasks[machine] = 0.0, {} end
  for task, machine in ipairs(found.assignment) do
    ends[machine] = ends[machine] + times[task][machine]
    table.insert(tasks[machine], task)
  end
  io.write(("makespan     %.12g\nlower bound  %.12g (%s)\n\n")
    :format(found.makespan, found.lower_bound, verdict(found)))
  io.write(("%-7s  %-14s  %s\n"):format("machine", "ends", "tasks"))
  for machine, list in ipairs(tasks) do
    io.write(("%-7d  %-14.12g  %s\n")
      :format(machine, ends[machine], #list > 0 and table.concat(list, " ") or "none"))
  end
end

---@param arguments table
---@return integer status
local function solve(arguments)
  local planner = require "mw.plan"
  local times, message =
    planner.load(arguments.file, { tasks = arguments.tasks, machines = arguments.machines })
  if not times then
    io.stderr:write("mw: ", message, "\n")
    return INVALID
  end
  local found = planner.solve(times, { heuristic = arguments.heuristic, seconds = arguments.seconds,
    iterations = arguments.iterations, seed = arguments.seed })
  if arguments.json then io.write(json.encode(found), "\n") else write_text(found, times) end
  return 0
end

---@param arguments table
---@return integer status
function plan.run(arguments)
  local succeeded, result = pcall(solve, arguments)
  if succeeded then return result end
  if not core.is_interruption(result) then error(result, 0) end
  io.stderr:write("mw: interrupted\n")
  return INTERRUPTED
end

return plan

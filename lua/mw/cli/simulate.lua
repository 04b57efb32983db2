-- `mw simulate`: predicts a run, for each count of workers and each pattern.
local check = require "mw.check"
local core = require "mw.core"
local json = require "mw.json"
local units = require "mw.units"

local simulate = {}

local WRONG_USE, INTERRUPTED = 2, 130
local MOST_SWITCHES_SHOWN = 20

local FRACTIONS = { ms = 1e-3, us = 1e-6 }
local function seconds(word)
  local count, unit = word:match("^([%d.]+)([mu]s)$")
  return tonumber(word) or tonumber(count) and count * FRACTIONS[unit] or units.seconds(word)
end

local function as_it_is(word) return word end

local TRUTHS = { yes = true, no = false, ["true"] = true, ["false"] = false }
local function truth(word) return TRUTHS[word] end

-- Each has the option's name, its value in the help, the help, and how a word is read. A value that
-- ends in dots is a list. For the work, each item of a list is a phase's.
local PLATFORM = {
  { "workers", "N,...", "Counts of workers (one for each CPU).", tonumber },
  { "pattern", "NAME,...", "Patterns, among them ideal; or all (load-balancing).", as_it_is },
  { "objective", "NAME", "throughput (the default), latency or deadline.", as_it_is },
  { "slots", "N", "Workers for each `mw worker` (none: they are local).", tonumber },
  { "managers", "N", "Managers between those and the master (none).", tonumber },
  { "speeds", "X,...", "Each host's speed (1).", tonumber },
  { "latency", "TIME,...", "One way to each host.", seconds },
  { "bandwidth", "SIZE,...", "Bytes a second to and from each host.", units.bytes },
  { "load", "X,...", "Other processes on each core of each host (0).", tonumber },
  { "load_period", "TIME", "How often the load changes (60).", seconds },
  { "lifetime", "TIME", "The mean time until a worker is evicted.", seconds },
  { "outage", "TIME", "The time until it is replaced (0).", seconds },
  { "error", "X", "The variability of costs around the true times (0).", tonumber },
  { "overhead", "TIME", "A worker's time on each task, besides the task's own.", seconds },
  { "history", "FILE", "Recorded times and bytes, for a workflow's tasks with no cost.", as_it_is },
  { "seed", "N", "The seed of all that is random (1).", tonumber },
}
local WORK = {
  { "tasks", "N,...", "In place of a file: how many tasks each phase has.", tonumber },
  { "seconds", "TIME,...", "Their mean time (1).", seconds },
  { "variability", "X,...", "Its standard deviation over the mean (0).", tonumber },
  { "distribution", "NAME,...", "gamma (the default), lognormal or uniform.", as_it_is },
  { "costs", "yes|no,...", "Whether they have costs (yes, if they vary).", truth },
  { "input", "SIZE,...", "Bytes that go to each.", units.bytes },
  { "output", "SIZE,...", "Bytes that come from each.", units.bytes },
  { "rate", "X,...", "How many arrive a second (all at once).", tonumber },
  { "deadline", "TIME,...", "Each one's, from its arrival.", seconds },
}

local function flag_of(name) return "--" .. name:gsub("_", "-") end

---A word that cannot be read stays text, so that the option's own rule refuses it.
---@param read fun(word: string): any
---@param is_list boolean
---@return fun(text: string): any
local function converter(read, is_list)
  return function(text)
    local values = {}
    for word in (text .. ","):gmatch(is_list and "%s*(.-)%s*," or "(.*),") do
      local value = read(word)
      if value == nil then value = word end
      values[#values + 1] = value
    end
    return is_list and values or values[1]
  end
end

---@param command table
function simulate.describe(command)
  command:summary("Predict a run.")
  command:description("Predict a run of a workflow, or of tasks from a distribution, by driving the"
    .. " scheduler on a virtual clock. Nothing runs.")
  command:argument("file", "A workflow in GRID-ADL, PSS, DAGMan or WfFormat."):args("?")
  for _, flags in ipairs { PLATFORM, WORK } do
    for _, flag in ipairs(flags) do
      command:option(flag_of(flag[1]), flag[3]):argname(flag[2])
        :convert(converter(flag[4], flag[2]:find("%.$") ~= nil))
    end
  end
  command:flag("--benchmark", "The speeds are known from the start.")
  command:flag("--json", "Write a JSON object, or for a sweep a list of them.")
end

---@param arguments table
---@return mw.Work
local function work_of(arguments)
  local count = 0
  for _, flag in ipairs(WORK) do
    if arguments[flag[1]] and arguments.file then
      error(("%s describes work, and so does the file"):format(flag_of(flag[1])), 0)
    end
    count = math.max(count, #(arguments[flag[1]] or {}))
  end
  if arguments.file then return arguments.file end
  if not arguments.tasks then error("give a workflow's file, or --tasks", 0) end
  local phases = {}
  for i = 1, count do phases[i] = {} end
  for _, flag in ipairs(WORK) do
    local values = arguments[flag[1]] or {}
    if #values > 1 and #values < count then
      error(("%s has %d values, for %d phases"):format(flag_of(flag[1]), #values, count), 0)
    end
    for i, phase in ipairs(phases) do phase[flag[1]] = values[math.min(i, #values)] end
  end
  return { phases = phases }
end

---@param arguments table
---@return mw.Sweep
local function sweep_of(arguments)
  local sweep = { benchmark = arguments.benchmark }
  for _, flag in ipairs(PLATFORM) do
    local value = arguments[flag[1]]
    sweep[flag[1]] = type(value) == "table" and #value == 1 and value[1] or value
  end
  if sweep.pattern == "all" then
    sweep.pattern = { "round-robin", "load-balancing", "fastest", "planned", "adaptive", "ideal" }
  end
  return sweep
end

---@param time number
---@return string
local function duration(time)
  if time >= 1000 then return ("%.0f s"):format(time) end
  if time >= 0.1 or time == 0 then return ("%#.4g s"):format(time) end
  return time >= 1e-4 and ("%#.4g ms"):format(time * 1e3) or ("%.3g us"):format(time * 1e6)
end

---@param rows string[][] whose second column is text
local function write_table(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for i, cell in ipairs(row) do widths[i] = math.max(widths[i] or 0, #cell) end
  end
  for _, row in ipairs(rows) do
    for i, cell in ipairs(row) do
      local padding = (" "):rep(widths[i] - #cell)
      io.write(i > 1 and "  " or "", i == 2 and cell .. padding or padding .. cell)
    end
    io.write("\n")
  end
end

---@param found mw.Prediction[]
---@param sweep mw.Sweep
---@return string[][]
local function rows_of(found, sweep)
  local shows_misses, phases = sweep.objective == "deadline", #found[1].phases
  for _, each in ipairs(found) do shows_misses = shows_misses or each.missed > 0 end
  local rows = { { "workers", "pattern", "makespan", "utilization", "latency" } }
  for i, each in ipairs(found) do
    rows[i + 1] = {
      tostring(each.workers), each.pattern, duration(each.makespan),
      ("%.1f%%"):format(100 * each.utilization), duration(each.latency),
    }
  end
  local function add_column(heading, text_of)
    table.insert(rows[1], heading)
    for i, each in ipairs(found) do table.insert(rows[i + 1], tostring((text_of(each)))) end
  end
  if shows_misses then add_column("missed", function(each) return each.missed end) end
  if sweep.lifetime then add_column("evictions", function(each) return each.evictions end) end
  for i = 1, phases > 1 and phases or 0 do
    add_column("phase " .. i, function(each) return duration(each.phases[i].makespan) end)
  end
  return rows
end

---@param switch mw.Switch
local function write_switch(switch)
  local names, situation = {}, switch.situation
  for name in pairs(switch.scores) do names[#names + 1] = name end
  table.sort(names, function(a, b)
    local x, y = switch.scores[a], switch.scores[b]
    return x < y or (x == y and a < b)
  end)
  for i, name in ipairs(names) do names[i] = ("%s %.2f"):format(name, switch.scores[name]) end
  io.write(("  at %s, from %s to %s, for %s\n")
    :format(duration(switch.time), switch.from, switch.to, (switch.why:gsub("_", " "))))
  io.write("    scores: ", table.concat(names, ", "), "\n")
  io.write(("    %.0f tasks of %s; variability %.2f in time, %.2f in speed, %.2f in estimates\n")
    :format(situation.tasks, duration(situation.task_time), situation.time_variability,
      situation.speed_variability, situation.estimate_error))
end

---@param found mw.Prediction[]
local function write_switches(found)
  for _, each in ipairs(found) do
    local count = #each.switches
    if each.pattern == "adaptive" then
      local plural = each.workers > 1 and "s" or ""
      io.write(("\nWith %d worker%s, adaptive "):format(each.workers, plural),
        count == 0 and "stays with load-balancing.\n" or "switches:\n")
    end
    for i = 1, math.min(count, MOST_SWITCHES_SHOWN) do write_switch(each.switches[i]) end
    if count > MOST_SWITCHES_SHOWN then
      io.write(("  and %d more times, which --json lists\n"):format(count - MOST_SWITCHES_SHOWN))
    end
  end
end

---@param arguments table
local function predict(arguments)
  local sweep = sweep_of(arguments)
  local found = require("mw.simulate").sweep(work_of(arguments), sweep)
  if not arguments.json then
    write_table(rows_of(found, sweep))
    return write_switches(found)
  end
  for _, each in ipairs(found) do each.switches = json.list(each.switches) end
  io.write(json.encode(#found == 1 and found[1] or found), "\n")
end

---@param arguments table
---@return integer status
function simulate.run(arguments)
  local succeeded, thrown = pcall(predict, arguments)
  if succeeded then return 0 end
  if core.is_interruption(thrown) then
    io.stderr:write("mw: interrupted\n")
    return INTERRUPTED
  end
  local name, why = tostring(thrown):match("bad option '([%w_]+)' to 'sweep' (.*)")
  local message = name and ("bad %s %s"):format(flag_of(name), why) or check.reason(thrown)
  io.stderr:write("mw: ", message, "\n")
  return WRONG_USE
end

return simulate

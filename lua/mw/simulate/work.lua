-- Turns workflows, distributions and lists of times into the phases that the simulator runs.
local check = require "mw.check"
local core = require "mw.core"
local draw = require "mw.simulate.draw"
local lazy = require "mw.lazy"
local options = require "mw.simulate.options"
local problem = require "mw.reading.problem"
local units = require "mw.units"

local work = {}

---@alias mw.PhaseWork string|mw.Workflow|mw.Distribution|number[]
---@alias mw.Work mw.PhaseWork|{ phases: mw.PhaseWork[] }
---@alias mw.Column number|number[] One for all tasks, or one for each.

---Tasks, column by column. The fields are those of mw_simulated_task in csrc/simulation.
---@class (private) mw.Phase
---@field count integer
---@field seconds mw.Column
---@field cost? mw.Column
---@field input? mw.Column
---@field output? mw.Column
---@field priority? mw.Column
---@field rank? mw.Column
---@field arrival? mw.Column
---@field deadline? mw.Column
---@field inner_deadline? mw.Column
---@field cores? mw.Column
---@field kind? integer
---@field parent_count? integer[]
---@field parents? integer[] those of each task in turn
---@field is_map? boolean
---@field are_programs? boolean
---@field has_costs? table<integer, boolean>|boolean which tasks the scheduler has an estimate for

local TIMES, ARRIVALS, ERRORS = 0, 1, 2

---@param column mw.Column
---@param task integer
---@return number
local function cell(column, task)
  return type(column) == "table" and column[task] or column --[[@as number]]
end

---@param shape mw.Distribution checked
---@param seed integer
---@param number integer
---@return mw.Phase
local function of_distribution(shape, seed, number)
  local count, mean = math.tointeger(shape.tasks) --[[@as integer]], shape.seconds
  local varies = shape.variability > 0
  local phase = {
    count = count, seconds = varies and {} or mean, deadline = shape.deadline,
    input = units.bytes(shape.input), output = units.bytes(shape.output),
    has_costs = shape.costs or shape.costs == nil and varies,
  }
  local dice, sample = draw.dice(seed, 3 * number + TIMES), draw.DISTRIBUTIONS[shape.distribution]
  for i = 1, varies and count or 0 do phase.seconds[i] = mean * sample(dice, shape.variability) end
  if not shape.rate then return phase end
  local time = 0
  dice, phase.arrival = draw.dice(seed, 3 * number + ARRIVALS), {}
  for i = 1, count do
    phase.arrival[i], time = time, time - math.log(dice:fraction()) / shape.rate
  end
  return phase
end

---@param times any[]
---@param verb string
---@return mw.Phase
local function of_times(times, verb)
  local count = #times
  check.argument(count <= options.MOST_TASKS, 1, verb,
    ("list of at most %d times"):format(options.MOST_TASKS), times)
  local rule = options.DISTRIBUTION.seconds
  local function refuse(...)
    core.blame(("bad argument #1 to '%s' (%s)"):format(verb, string.format(...)))
  end
  for i = 1, count do
    if times[i] == nil or not rule.accepts(times[i]) then
      refuse("item %d: %s expected, got %s", i, rule.expected, check.show(times[i]))
    end
  end
  for key in pairs(times) do
    if not check.whole(key, 1, count) then
      refuse("the list ends at item %d, but has the key %s", count, check.show(key))
    end
  end
  return { count = count, seconds = times, has_costs = true }
end

---@param files? mw.RecordedFile[]
---@return number?
local function bytes_of(files)
  local bytes
  for _, file in ipairs(files or {}) do
    if file.bytes then bytes = (bytes or 0) + file.bytes end
  end
  return bytes
end

local UNKNOWN = { input = 0, output = 0 }

---@param graph mw.Graph sealed
---@param history? mw.History
---@return table<mw.FlowStep, mw.StepForecast>
---@return number seconds of a step with neither a cost nor a record
local function recall(graph, history)
  if not history then return {}, 1 end
  local forecasts, mean = lazy.require("mw.workflow.times").apply(graph, history)
  local unknown, guess = 0, mean or 1
  for _, step in ipairs(graph.steps) do
    if not (step.cost or step.is_done or forecasts[step]) then unknown = unknown + 1 end
  end
  if unknown > 0 then
    core.say(("the history has no time for %d of %d tasks; each is taken to last %.3g s")
      :format(unknown, #graph.steps, guess))
  end
  return forecasts, guess
end

---@param graph mw.Graph sealed
---@param history? mw.History
---@return mw.Phase
local function of_graph(graph, history)
  local forecasts, guess = recall(graph, history)
  local phase, place = {
    count = #graph.order, are_programs = true, seconds = {}, has_costs = {}, input = {},
    output = {}, priority = {}, deadline = {}, inner_deadline = {}, cores = {}, parent_count = {},
    parents = {},
  }, {}
  for i, step in ipairs(graph.order) do
    ---@cast step mw.RecordedStep
    local forecast = forecasts[step] or UNKNOWN
    local cost = step.cost or forecast.seconds
    if (cost or guess) > options.LONGEST then
      problem.raise(step.where, "task '%s' takes more than 1e9 seconds", step.name)
    end
    place[step], phase.seconds[i] = i, step.is_done and 0 or cost or guess
    phase.has_costs[i] = cost ~= nil
    phase.input[i] = bytes_of(step.input_files) or forecast.input
    phase.output[i] = bytes_of(step.output_files) or forecast.output
    phase.priority[i], phase.cores[i] = step.priority or 0, step.job and step.job.options.cores or 0
    phase.deadline[i], phase.inner_deadline[i] = step.deadline, step.latest_end
    phase.parent_count[i] = #step.parents
    for _, parent in ipairs(step.parents) do phase.parents[#phase.parents + 1] = place[parent] end
  end
  return phase
end

---@param given any
---@param seed integer
---@param number integer
---@param verb string
---@param history? mw.History
---@return mw.Phase
local function read_phase(given, seed, number, verb, history)
  if type(given) == "string" then
    return of_graph(lazy.require("mw.workflow.load").file(given), history)
  end
  check.argument(type(given) == "table", 1, verb,
    "workflow, its file, distribution or list of times", given)
  if rawget(given, "_graph") then return of_graph(given._graph:seal(), history) end
  if given[1] ~= nil then return of_times(given, verb) end
  return of_distribution(options.distribution(given, verb), seed, number)
end

---Raises a problem for a faulty workflow, and an error for a wrong argument.
---@param given any
---@param seed integer
---@param verb string
---@param history_file? string
---@return mw.Phase[] phases with no costs yet
function work.read(given, seed, verb, history_file)
  if history_file and not core.files.look(history_file) then
    problem.raise(nil, "cannot open history '%s': there is no such file", history_file)
  end
  local history = history_file and lazy.require("mw.history").open(history_file) or nil
  local list = type(given) == "table" and rawget(given, "phases")
  if list then
    local is_list = type(list) == "table" and #list > 0 and next(given, (next(given))) == nil
    check.argument(is_list, 1, verb, "list of phases, and nothing beside it,", given)
  end
  local phases = {}
  for i = 1, list and #list or 1 do
    phases[i] = read_phase((list or { given })[i], seed, i, verb, history)
    phases[i].kind = i
  end
  return phases
end

---Each task's longest path to the end, as the workflow runner ranks it.
---@param phase mw.Phase
---@return number[]
local function rank(phase)
  local ranks, last = {}, #phase.parents
  for i = phase.count, 1, -1 do
    ranks[i] = (ranks[i] or 0) + (phase.cost[i] or 1)
    for at = last - phase.parent_count[i] + 1, last do
      local parent = phase.parents[at]
      ranks[parent] = math.max(ranks[parent] or 0, ranks[i])
    end
    last = last - phase.parent_count[i]
  end
  return ranks
end

---The phase as the scheduler is told of it.
---@param phase mw.Phase
---@param seed integer
---@param variability? number of the costs around the times; nil if all are known exactly
---@return mw.Phase
function work.estimate(phase, seed, variability)
  local told, has_costs = {}, phase.has_costs
  for name, column in pairs(phase) do told[name] = column end
  if not variability then has_costs = has_costs or type(phase.seconds) == "table" end
  if has_costs then
    local dice, sample = draw.dice(seed, 3 * phase.kind + ERRORS), draw.DISTRIBUTIONS.lognormal
    told.cost = {}
    for i = 1, phase.count do
      local factor = (variability or 0) > 0 and sample(dice, variability --[[@as number]]) or 1
      if has_costs == true or has_costs[i] then told.cost[i] = cell(phase.seconds, i) * factor end
    end
  end
  told.cost = told.cost or not variability and phase.seconds or nil
  told.rank = phase.parents and rank(told)
  told.is_map = not (has_costs or phase.arrival)
  return told
end

---@param phase mw.Phase
---@param name "seconds"|"cores"
---@return number most
---@return number sum
function work.measure(phase, name)
  local column = phase[name] or 0
  if type(column) ~= "table" then return column, column * phase.count end
  local most, sum = 0, 0
  for _, value in ipairs(column) do most, sum = math.max(most, value), sum + value end
  return most, sum
end

return work

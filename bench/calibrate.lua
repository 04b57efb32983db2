-- usage: lua5.4 bench/calibrate.lua fit [CASES] > lua/mw/adapt/weights.lua
--        lua5.4 bench/calibrate.lua try [CASES]
-- `fit` finds the weights of the built-in cost functions from simulations. `try` judges those that
-- are installed, on other cases.
package.path = arg[0]:gsub("[^/]*$", "?.lua;") .. package.path
local mw = require "mw"
local simulate = require "mw.simulate"

local behind = require("mw.simulate.run").behind
local cases = require "patterns.cases"
local costs = require "mw.adapt.costs"
local monitor = require "mw.adapt.monitor"
local patterns = require "mw.adapt.patterns"

local OBJECTIVES, UNIT = { "throughput", "latency", "deadline" }, 0.05

---Round-robin has no means to favour an urgent task over another worker's.
local function patterns_for(objective)
  return { table.unpack(patterns.BUILT_IN, objective == "deadline" and 2 or 1) }
end

-- A pattern that is never chosen, and notes what the monitor sees.
local seen = {}
local function watch(situation)
  seen[#seen + 1] = situation
  return math.huge
end
mw.register_pattern("spy", { costs = { throughput = watch, latency = watch, deadline = watch } })

---@return { situation: mw.Situation, behind: table<string, number>, switches: integer }
local function run_case(objective)
  local work, platform = cases.draw(objective)
  local case = { behind = {} }
  platform.pattern = { "ideal", "adaptive", table.unpack(patterns_for(objective)) }
  seen = {}
  local found = simulate.sweep(work, platform)
  for i = 2, #found do
    case.behind[found[i].pattern] = behind(found[i].phases[2], found[1].phases[2], objective)
  end
  case.situation, case.switches = seen[math.ceil(0.75 * #seen)], #found[2].switches
  return case
end

local function run_cases(objective, seed, count)
  math.randomseed(seed)
  local all = {}
  while #all < count do
    local case = run_case(objective)
    all[#all + 1] = case.situation and case
  end
  return all
end

local function sorted_keys(of)
  local keys = {}
  for key in pairs(of) do keys[#keys + 1] = key end
  table.sort(keys)
  return keys
end

---Least squares with no weight below its `least`, by coordinate descent. An error counts relative
---to the pattern's loss in that case, so that the hopeless cases do not drown the close ones.
local function fit(all, name, objective, least)
  local forms, rows, weights = costs.forms(name, objective), {}, {}
  local characteristics = sorted_keys(forms)
  for i, case in ipairs(all) do
    local score = math.max(case.behind[name], 0) / UNIT
    case.situation.overhead = monitor.overhead(case.situation, patterns.find(name).place)
    rows[i] = { rest = score - costs.BASE, trust = 1 / (2 + score) }
    for _, each in ipairs(characteristics) do
      weights[each], rows[i][each] = least[each] or 0, forms[each](case.situation)
      rows[i].rest = rows[i].rest - weights[each] * rows[i][each]
    end
  end
  for _ = 1, 300 do
    for _, each in ipairs(characteristics) do
      local along, square = 0, 1e-12
      for _, row in ipairs(rows) do
        along = along + row.trust * row[each] * row.rest
        square = square + row.trust * row[each] ^ 2
      end
      local step = math.max(along / square, (least[each] or 0) - weights[each])
      weights[each] = weights[each] + step
      for _, row in ipairs(rows) do row.rest = row.rest - step * row[each] end
    end
  end
  return weights
end

---Every pattern does all the work of load balancing on the master, and round-robin is load
---balancing without its remedies. Noise in the fit must not say otherwise.
local function least_for(name, balancing)
  return name == "round-robin" and balancing
    or {
      overhead = balancing.overhead, master_load = balancing.master_load,
      selection = balancing.selection,
    }
end

local function write_weights(count)
  print "-- The weights of the cost functions, as `bench/calibrate.lua fit` writes them."
  print "---@type table<mw.Objective, table<string, table<string, number>>>\nreturn {"
  for _, objective in ipairs(OBJECTIVES) do
    local all = run_cases(objective, 1, count)
    local balancing = fit(all, "load-balancing", objective, {})
    print(("  %s = {"):format(objective))
    for _, name in ipairs(patterns_for(objective)) do
      local weights, line = fit(all, name, objective, least_for(name, balancing)), "     "
      print(("    [%q] = {"):format(name))
      for _, each in ipairs(sorted_keys(weights)) do
        local item = weights[each] >= 0.005 and (" %s = %.3g,"):format(each, weights[each]) or ""
        if #line + #item > 100 then line = print(line) or "     " end
        line = line .. item
      end
      print(line .. "\n    },")
    end
    print "  },"
  end
  print "}"
end

local function summarize(values)
  local sum = 0
  for _, value in ipairs(values) do sum = sum + value end
  table.sort(values)
  return sum / #values, values[math.ceil(#values / 2)], values[math.ceil(0.9 * #values)]
end

local function try(count)
  print "Percent behind the ideal pattern (for deadlines, more tasks missed), and the score x 5."
  print(("%-11s %-15s %7s %7s %7s %10s"):format("objective", "pattern", "mean", "median", "90%",
    "predicted"))
  for _, objective in ipairs(OBJECTIVES) do
    local all = run_cases(objective, 2, count)
    for _, name in ipairs { "adaptive", table.unpack(patterns_for(objective)) } do
      local losses, scores, pattern = {}, {}, patterns.find(name)
      for i, case in ipairs(all) do
        losses[i] = 100 * case.behind[name]
        case.situation.overhead = monitor.overhead(case.situation, pattern and pattern.place)
        scores[i] = pattern
          and require("mw.adapt.decide").score(pattern.costs[objective], case.situation)
      end
      local predicted = pattern and ("%.1f"):format(100 * UNIT * summarize(scores)) or ""
      local mean, median, high = summarize(losses)
      print(("%-11s %-15s %7.1f %7.1f %7.1f %10s")
        :format(objective, name, mean, median, high, predicted))
    end
    local switches = {}
    for i, case in ipairs(all) do switches[i] = case.switches end
    print(("%-11s switches in a run: mean %.2f, most %d")
      :format(objective, summarize(switches), switches[#switches]))
  end
end

local action = ({ fit = write_weights, try = try })[arg[1]]
if not action then error("usage: calibrate.lua fit|try [CASES]", 0) end
action(math.tointeger(tonumber(arg[2] or "")) or 1000)

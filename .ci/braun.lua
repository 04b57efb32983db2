-- usage: lua5.4 .ci/braun.lua FOLDER
-- Compares the heuristics with the answers.tsv of a folder of Braun instances. The searches have
-- a budget of iterations, so the verdict does not depend on the machine's speed.
local plan = require "mw.plan"

local folder = assert(arg[1], "usage: lua5.4 .ci/braun.lua FOLDER")
local COLUMNS = { mct = "mct", ["min-min"] = "minmin", ["max-min"] = "maxmin",
  sufferage = "sufferage_one_per_step" }
local ROUNDING = 0.001

local failures = 0

local function expect(holds, format, ...)
  if holds then return end
  failures = failures + 1
  print("FAILED: " .. format:format(...))
end

---@return table[]
local function read_answers()
  local names, answers = nil, {}
  for line in io.lines(folder .. "/answers.tsv") do
    local answer, column = {}, 0
    for cell in line:gmatch("%S+") do
      column = column + 1
      answer[names and names[column] or column] = tonumber(cell) or cell
    end
    if names then answers[#answers + 1] = answer else names = answer end
  end
  return answers
end

---@return number excess of `best` over the best known makespan, in percent
local function judge(answer)
  local name, times = answer.instance, assert(plan.load(folder .. "/" .. answer.instance))
  for heuristic, column in pairs(COLUMNS) do
    local makespan = plan(times, { heuristic = heuristic }).makespan
    expect(math.abs(makespan - answer[column]) <= ROUNDING, "%s: %s gives %.3f, not %.3f", name,
      heuristic, makespan, answer[column])
  end
  local genetic = plan(times, { heuristic = "genetic", iterations = 500 }).makespan
  expect(genetic < answer.minmin - ROUNDING, "%s: genetic does not beat Min-Min", name)
  local best = plan(times, { iterations = 10000 })
  local excess = 100 * (best.makespan / answer.best_known - 1)
  expect(excess <= 2, "%s: best is over 2%% from the best known", name)
  expect(best.lower_bound <= answer.best_known and best.lower_bound >= 0.999 * answer.lp_bound,
    "%s: the lower bound is %.3f", name, best.lower_bound)
  print(("%s: genetic %+.2f%% from Min-Min, best %+.3f%% from the best known")
    :format(name, 100 * (genetic / answer.minmin - 1), excess))
  return excess
end

local answers, sum = read_answers(), 0
for _, answer in ipairs(answers) do sum = sum + judge(answer) end
expect(#answers > 0 and sum / #answers <= 1, "best is over 1%% from the best known on average")
print(("%d instances, %d failures"):format(#answers, failures))
os.exit(failures == 0)

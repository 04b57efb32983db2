-- Predicts a run, by driving the production scheduler on a virtual clock.
require "mw" -- it tells our lines from the caller's, whom errors blame
local options = require "mw.simulate.options"
local problem = require "mw.reading.problem"
local run = require "mw.simulate.run"
local work = require "mw.simulate.work"

---@class mw.Sweep: mw.Platform
---@field workers? integer|integer[]
---@field pattern? string|string[]

---@class mw.Simulator
---@overload fun(work: mw.Work, platform?: mw.Platform): mw.Prediction
local simulate = {}

local function as_list(value) return type(value) == "table" and value or { value } end

---@param given any
---@param sweep table checked
---@param verb string
---@return mw.Prediction[]
local function predict_all(given, sweep, verb)
  local phases, found = work.read(given, sweep.seed, verb, sweep.history), {}
  local counts, patterns = as_list(sweep.workers), as_list(sweep.pattern)
  for _, workers in ipairs(counts) do
    for _, pattern in ipairs(patterns) do
      sweep.workers, sweep.pattern = math.tointeger(workers), pattern
      found[#found + 1] = run.predict(phases, sweep)
    end
  end
  return found
end

---A problem names its own place.
---@param given any
---@param platform any
---@param verb "run"|"sweep"
---@return mw.Prediction[]
local function predict(given, platform, verb)
  local found, message = problem.catch(predict_all, given, options.platform(platform, verb), verb)
  return found or error(message, 0)
end

---@param given mw.Work
---@param platform? mw.Platform
---@return mw.Prediction
function simulate.run(given, platform) return predict(given, platform, "run")[1] end

---Runs each count of workers under each pattern, on the same work.
---@param given mw.Work
---@param sweep? mw.Sweep
---@return mw.Prediction[]
function simulate.sweep(given, sweep) return predict(given, sweep, "sweep") end

setmetatable(simulate --[[@as table]], { __call = function(_, ...) return simulate.run(...) end })

return simulate

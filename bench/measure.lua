-- The method that every Lua side follows. sides/python.py follows it too.
local measure = {}

local MIN_SECONDS = 0.4 -- checks included, or a fast side would spend minutes on them
local MIN_CALLS = 2

---@param values number[]
---@return number
function measure.median(values)
  local sorted = table.move(values, 1, #values, 1, {})
  table.sort(sorted)
  return (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2
end

---@param actual any
---@param expected any
---@return boolean
local function same(actual, expected)
  if type(actual) ~= "table" or type(expected) ~= "table" then return actual == expected end
  for key, value in pairs(expected) do
    if actual[key] ~= value and not same(actual[key], value) then return false end
  end
  for key in pairs(actual) do
    if expected[key] == nil then return false end
  end
  return true
end

---@param actual any
---@param expected any
function measure.check(actual, expected)
  if not same(actual, expected) then error("wrong result", 2) end
end

---The mean time of `work` after one call to warm up. Every result is checked, off the clock.
---@param clock fun(): number
---@param expected any
---@param work fun(): any
---@return number seconds
function measure.seconds(clock, expected, work)
  measure.check(work(), expected)
  local total, calls, deadline = 0, 0, clock() + MIN_SECONDS
  repeat
    local start = clock()
    local result = work()
    total, calls = total + clock() - start, calls + 1
    measure.check(result, expected)
  until calls >= MIN_CALLS and clock() >= deadline
  return total / calls
end

---The tasks' serial CPU time over twice the wall time of `work`, which runs them on two workers.
---Serial and parallel runs alternate, because a shared machine's speed drifts within a second.
---@param clock fun(): number
---@param busy BusyWork
---@param work fun(): number[]
---@return number percent
function measure.efficiency(clock, busy, work)
  measure.check(work(), busy.results)
  local task, inputs, samples = busy.task, busy.inputs, {}
  for pass = 1, 5 do
    local start, cpu_start = clock(), os.clock()
    for i = 1, #inputs // 4 do task(inputs[i]) end
    -- Other threads add to the CPU clock and other processes to the wall clock; trust the lesser.
    local serial = 4 * math.min(os.clock() - cpu_start, clock() - start)
    start = clock()
    local results = work()
    samples[pass] = 100 * serial / (2 * (clock() - start))
    measure.check(results, busy.results)
  end
  return measure.median(samples)
end

---Runs the measurement that the command line names, `NAME SIZE`, and prints its figure.
---@param measurements table<string, fun(size: integer): number>
function measure.main(measurements)
  local measurement = assert(measurements[arg[1]], "no such measurement")
  print(measurement(assert(math.tointeger(tonumber(arg[2])), "size expected")))
end

return measure

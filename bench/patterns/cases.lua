-- Random platforms and work, on which the patterns' cost functions are fitted and tried.
local cases = {}

local function pick(list) return list[math.random(#list)] end

local function between(low, high) return low + (high - low) * math.random() end

local function log_between(low, high) return math.exp(between(math.log(low), math.log(high))) end

local function sometimes(chance, value) return math.random() < chance and value or nil end

---@return number[] speeds with a mean of 1
local function draw_speeds(hosts)
  local speeds, sum, range = {}, 0, sometimes(0.65, log_between(1.3, 6)) or 1
  for i = 1, hosts do
    speeds[i] = range ^ math.random()
    sum = sum + speeds[i]
  end
  for i = 1, hosts do speeds[i] = speeds[i] * hosts / sum end
  return speeds
end

---A case in which the pool has already done some of the same work, so that it has its estimates.
---@param objective mw.Objective
---@return mw.Work work of which the last phase counts
---@return mw.Sweep
function cases.draw(objective)
  local workers = pick { 2, 4, 8, 16, 32 }
  local hosts, is_tiny = math.min(workers, 4), math.random() < 0.25
  local seconds = is_tiny and log_between(3e-6, 3e-3) or log_between(0.01, 30)
  local each = is_tiny and log_between(300, 3000) or log_between(0.3, 30)
  local shape = {
    tasks = math.ceil(each * workers), seconds = seconds,
    costs = math.random() < (is_tiny and 0.2 or 0.65),
    variability = sometimes(0.75, between(0.1, 1.2)) or 0,
  }
  local platform = {
    workers = workers, objective = objective, seed = math.random(1 << 30), benchmark = true,
    speeds = draw_speeds(hosts), error = sometimes(0.6, between(0.03, 0.5)),
    load = sometimes(0.25, between(0.1, 1)),
  }
  platform.load_period = platform.load and 3 * seconds
  if not is_tiny and math.random() < 0.3 then
    platform.latency = {}
    for i = 1, hosts do platform.latency[i] = seconds * log_between(0.001, 0.2) end
  end
  if objective ~= "throughput" and not is_tiny and math.random() < 0.6 then
    shape.tasks, each = 12 * workers, 2
    shape.rate = between(0.2, 0.8) * workers / seconds / (1 + (platform.load or 0))
  end
  if objective == "deadline" then shape.deadline = seconds * math.max(each, 1) * between(0.8, 2) end
  return { phases = { shape, shape } }, platform
end

return cases

-- Seeded matrices of expected times, and slow, plain answers to compare with.
local matrices = {}

-- A generator of its own, which leaves math.random alone: a fraction, or an integer from 1.
function matrices.random(seed)
  local state = seed
  return function(most)
    state = state + 0x9e3779b97f4a7c15
    local bits = (state ~ state >> 30) * 0xbf58476d1ce4e5b9
    bits = ((bits ~ bits >> 27) * 0x94d049bb133111eb) >> 11
    return most and bits % most + 1 or bits / 2 ^ 53
  end
end

local TIMES = {
  inconsistent = function(random, size) return size * (1 + 99 * random()) end,
  consistent = function(random, size) return size * (1 + 99 * random()) end,
  related = function(_, size, machine) return size * (1 + machine / 3) end,
  identical = function(_, size) return size end,
  ties = function(random) return random(4) - 1 end,
  whole = function(random) return random(100) end,
  barred = function(random, size) return random(3) == 1 and 1e30 or size * random() end,
}

matrices.KINDS = { "inconsistent", "consistent", "related", "identical", "ties", "whole", "barred" }

function matrices.new(kind, tasks, machines, seed)
  local random, rows = matrices.random(seed), {}
  for task = 1, tasks do
    local row, size = {}, 1 + 999 * random()
    for machine = 1, machines do row[machine] = TIMES[kind](random, size, machine) end
    if kind == "consistent" then table.sort(row) end
    rows[task] = row
  end
  return rows
end

local function starting_loads(rows, ready)
  local loads = {}
  for machine = 1, #rows[1] do loads[machine] = ready and ready[machine] or 0 end
  return loads
end

function matrices.makespan(rows, assignment, ready)
  assert(#assignment == #rows)
  local loads = starting_loads(rows, ready)
  for task, machine in ipairs(assignment) do
    loads[machine] = loads[machine] + rows[task][machine]
  end
  return math.max(table.unpack(loads))
end

-- Tries every assignment.
function matrices.optimum(rows, ready)
  local loads = starting_loads(rows, ready)
  local function least(task)
    if task > #rows then return math.max(table.unpack(loads)) end
    local best = math.huge
    for machine, load in ipairs(loads) do
      loads[machine] = load + rows[task][machine]
      best = math.min(best, least(task + 1))
      loads[machine] = load
    end
    return best
  end
  return least(1)
end

local function earliest(row, loads)
  local chosen, first, second = nil, math.huge, math.huge
  for machine, time in ipairs(row) do
    local finish = loads[machine] + time
    second = math.min(second, math.max(first, finish))
    if finish < first then chosen, first = machine, finish end
  end
  return chosen, first, second
end

-- Segment by segment, maps the task with the greatest `urgency(first, second)` of its finishes.
function matrices.greedy(rows, segments, urgency, ready)
  local loads, assignment = starting_loads(rows, ready), {}
  for _, segment in ipairs(segments) do
    table.sort(segment)
    while #segment > 0 do
      local place, most = nil, -math.huge
      for i, task in ipairs(segment) do
        local value = urgency(select(2, earliest(rows[task], loads)))
        if value > most then place, most = i, value end
      end
      local task = table.remove(segment, place)
      local machine, finish = earliest(rows[task], loads)
      assignment[task], loads[machine] = machine, finish
    end
  end
  return assignment
end

return matrices

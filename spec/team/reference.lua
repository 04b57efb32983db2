-- Random programs of collectives, and what a serial machine makes of them.
local reference = {}

reference.VERBS = {
  "barrier", "broadcast", "reduce", "allreduce", "gather", "scatter", "allgather", "alltoall",
  "reduce_scatter", "scan",
}

-- A generator of its own, so that a seed means the same everywhere.
function reference.random(seed)
  return function(most)
    seed = seed * 6364136223846793005 + 1442695040888963407
    return (seed >> 33) % most + 1
  end
end

-- Each step has a verb, a root, and how much padding its values have.
function reference.program(random, size, length, most_padding)
  local steps = {}
  for i = 1, length do
    steps[i] = { verb = reference.VERBS[random(#reference.VERBS)], root = random(size), number = i,
      padding = random(6) == 1 and random(most_padding) or 0 }
  end
  return steps
end

-- It is associative but does not commute, takes nil, and spoils its arguments.
local function join(left, right)
  if not (left and right) then return left or right end
  left.text, right.text = left.text .. right.text, nil
  return left
end

local function value_of(step, rank, item)
  if (step.number + 3 * rank + item) % 7 == 0 then return nil end
  local padding = item <= 1 and rank == step.root and step.padding or 0
  local unit = ("<%d:%d:%d>"):format(step.number, rank, item)
  return { text = unit:rep(1 + padding // #unit) }
end

local function list_of(size, item_at)
  local list = {}
  for i = 1, size do
    list[i] = item_at(i)
    if list[i] == nil then list.n = size end
  end
  return list
end

local function total_of(step, last, item)
  local total
  for rank = 1, last do total = join(total, value_of(step, rank, item)) end
  return total
end

local function expected(step, rank, size)
  local verb, is_root = step.verb, rank == step.root
  if verb == "broadcast" then return value_of(step, step.root, 0) end
  if verb == "scatter" then return value_of(step, step.root, rank) end
  if verb == "scan" then return total_of(step, rank, 0) end
  if verb == "reduce_scatter" then return total_of(step, size, rank) end
  if verb == "allreduce" or verb == "reduce" and is_root then return total_of(step, size, 0) end
  if verb == "allgather" or verb == "gather" and is_root or verb == "alltoall" then
    local item = verb == "alltoall" and rank or 0
    return list_of(size, function(from) return value_of(step, from, item) end)
  end
  return nil
end

function reference.perform(comm, step)
  local verb, own = step.verb, value_of(step, comm.rank, 0)
  if verb == "scatter" or verb == "alltoall" or verb == "reduce_scatter" then
    own = list_of(comm.size, function(item) return value_of(step, comm.rank, item) end)
  end
  if verb == "broadcast" or verb == "gather" or verb == "scatter" then
    return comm[verb](comm, own, step.root)
  end
  return comm[verb](comm, own, join, step.root)
end

local function is_same(a, b)
  if type(a) ~= "table" or type(b) ~= "table" then return a == b end
  for key, value in pairs(a) do
    if not is_same(value, b[key]) then return false end
  end
  for key in pairs(b) do
    if a[key] == nil then return false end
  end
  return true
end

-- A team's function. Returns how many steps gave what they should, or raises at the first other.
function reference.check(comm, steps)
  for _, step in ipairs(steps) do
    if not is_same(reference.perform(comm, step), expected(step, comm.rank, comm.size)) then
      error(("step %d, %s with root %d, is wrong at rank %d of %s"):format(step.number, step.verb,
        step.root, comm.rank, table.concat(comm.sites, ",")))
    end
  end
  return #steps
end

return reference

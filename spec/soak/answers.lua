-- What each kind of job must yield, as values by task. They are worked out serially, without mwlua.
local answers = {
  GRAPH = 60, MAP = 3000, IMAP = 1000, LARGE = 2, SHARED = 40, COMMANDS = 5, PARENTS = 4,
  LEAVES = 16, CALLS = 40, TEAMS = 3, MEMBERS = 2, TREE = 127, BRANCHES = 3,
}

-- Small enough for the shell's arithmetic.
local function mix(a, b) return (a * 7919 + b * 104729 + 1) % 1000003 end
answers.mix = mix

local function list(count, value_of)
  local values = {}
  for id = 1, count do values[id] = value_of(id, values) end
  return values
end

local function sum(first, last, salt)
  local total = 0
  for i = first, last do total = total + mix(salt, i) end
  return total
end

local function plain(count)
  return function(job) return list(count, function(id) return mix(job.salt, id) end) end
end

local of = {
  map = plain(answers.MAP), imap = plain(answers.IMAP), large = plain(answers.LARGE),
  shared = plain(answers.SHARED), commands = plain(answers.COMMANDS), actor = plain(answers.CALLS),
  driver = plain(answers.TREE),
}

function of.submit(job)
  return list(answers.GRAPH, function(id, values)
    return mix(mix(values[id // 2] or job.salt, values[id - 5] or job.salt), id)
  end)
end

function of.nested(job)
  return list(answers.PARENTS, function(id) return sum(1, answers.LEAVES, job.salt + id) end)
end

function of.team(job)
  return list(answers.TEAMS, function(id)
    return answers.MEMBERS * sum(1, answers.MEMBERS, job.salt + id)
  end)
end

-- Each branch has two tasks, and the last task sums the branches.
function of.workflow(job)
  local branches, total = answers.BRANCHES, 0
  return list(2 * branches + 1, function(id, values)
    if id <= branches then return mix(job.salt, id) end
    if id > 2 * branches then return total end
    total = total + mix(values[id - branches], id)
    return mix(values[id - branches], id)
  end)
end

-- The last value is the count of all the results that the driver's state has ever taken in.
function of.cycle(job)
  local values = of.driver(job)
  values[#values + 1] = job.number * answers.TREE
  return values
end

function answers.of(job) return of[job.kind](job) end

return answers

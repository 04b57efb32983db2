-- Tasks in every arrangement, and what a run keeps of them.
local kit = require "spec.limits.kit"
local mw = require "mw"

local equal, list, ONE = kit.equal, kit.list, kit.ONE_WORKER

local function echo(...) return ... end

local function get_all(futures)
  for i, future in ipairs(futures) do equal(i, future:get()) end
end

local function submit_each(pool, n, options_of)
  get_all(list(n, function(i) return pool:with(options_of(i)):submit(echo, i) end))
end

local function chain(pool, n, first)
  local last = pool:submit(first)
  for _ = 1, n do last = pool:submit(function(x) return x + 1 end, last) end
  return last
end

local function twice(n, options)
  local stats
  for _ = 1, 2 do
    local pool <close> = mw.pool(options)
    equal(n, pool:map(echo, list(n))[n])
    stats = pool:stats()
  end
  return stats
end

local function by_pattern(pattern)
  return { name = "costs, under " .. pattern, size = 5000,
    pool = { workers = 2, pattern = pattern },
    try = function(n, pool) submit_each(pool, n, function(i) return { cost = i } end) end }
end

return {
  { name = "items of a map", size = 1000000, pool = ONE, try = function(n, pool)
    equal(n, pool:map(echo, list(n))[n])
  end },
  { name = "items of an imap", size = 1000000, pool = ONE, try = function(n, pool)
    local sum = 0
    for _, value in pool:imap(echo, function(_, i) return i < n and i + 1 or nil end, nil, 0) do
      sum = sum + value
    end
    equal(n * (n + 1) // 2, sum)
  end },
  { name = "points of a grid", size = 500, pool = ONE, try = function(n, pool)
    equal(100 * n, #pool:map(function(point) return point.a end,
      mw.grid { a = list(n), b = list(100) }))
  end },
  { name = "failures in a map", size = 3000, pool = ONE, try = function(n, pool)
    equal(n, #select(2, pool:with { keep_going = true }:map(error, list(n))))
  end },
  { name = "futures, as completed", size = 50000, pool = ONE, try = function(n, pool)
    local seen = 0
    for _ in mw.as_completed(list(n, function(i) return pool:submit(echo, i) end)) do
      seen = seen + 1
    end
    equal(n, seen)
  end },
  { name = "callbacks of one future", size = 20000, pool = ONE, try = function(n, pool)
    local future, calls = pool:submit(echo), 0
    for _ = 1, n do future:on_done(function() calls = calls + 1 end) end
    future:get()
    pool:poll()
    equal(n, calls)
  end },
  { name = "cancelled futures", size = 20000, pool = ONE, try = function(n, pool)
    local view = pool:with { groups = "nobody" }
    local futures = list(n, function(i) return view:submit(echo, i) end)
    for i = n, 1, -1 do assert(futures[i]:cancel()) end
  end },
  { name = "links of a chain", size = 3000, pool = ONE, try = function(n, pool)
    equal(n, chain(pool, n, function() return 0 end):get())
  end },
  { name = "links of a chain that fails", size = 30000, pool = ONE, try = function(n, pool)
    local last = chain(pool, n, function() error("first", 0) end)
    last:wait()
    equal("first", last:error().cause.value)
  end },
  { name = "futures as arguments", size = 10000, pool = ONE, try = function(n, pool)
    local futures = list(n, function(i) return pool:submit(echo, i) end)
    equal(n, pool:submit(math.max, table.unpack(futures)):get())
  end },
  { name = "futures in `after`", size = 20000, pool = ONE, try = function(n, pool)
    local futures = list(n, function(i) return pool:submit(echo, i) end)
    equal(n, pool:with { after = futures }:submit(echo, n):get())
  end },
  { name = "futures in a map", size = 20000, pool = ONE, try = function(n, pool)
    equal(n, pool:map(echo, list(n, function(i) return pool:submit(echo, i) end))[n])
  end },
  { name = "dependents of one future", size = 20000, pool = ONE, try = function(n, pool)
    local first = pool:submit(echo)
    get_all(list(n, function(i) return pool:submit(echo, i, first) end))
  end },
  { name = "groups", size = 5000, pool = ONE, try = function(n, pool)
    pool:wait_for(1)
    local worker = pool:workers()[1]
    for i = 1, n do worker:join(i) end
    submit_each(pool, n, function(i) return { groups = i } end)
  end },
  { name = "groups of one task", size = 10000, pool = ONE, try = function(n, pool)
    pool:wait_for(1)
    pool:workers()[1]:join(n)
    equal(n, pool:with { groups = list(n) }:submit(echo, n):get())
  end },
  { name = "priorities and names", size = 10000, pool = ONE, try = function(n, pool)
    submit_each(pool, n, function(i) return { priority = i * 7919 % n, name = "task " .. i } end)
  end },
  { name = "amounts of memory", size = 2000, pool = ONE, try = function(n, pool)
    submit_each(pool, n, function(i) return { memory = 1000 * i } end)
  end },
  { name = "deadlines", size = 5000, pool = { workers = 1, objective = "deadline" },
    try = function(n, pool) submit_each(pool, n, function(i) return { deadline = n - i } end) end },
  by_pattern "round-robin", by_pattern "fastest", by_pattern "planned", by_pattern "adaptive",
  { name = "bounds", size = 1000, pool = ONE, try = function(n, pool)
    get_all(list(n, function(i)
      return pool:submit(function(bound) return bound:get() end, pool:bound { min = i })
    end))
  end },
  { name = "children of a task", size = 20000, pool = ONE, try = function(n, pool)
    pool:submit(function() get_all(list(n, function(i) return mw.submit(echo, i) end)) end):get()
  end },
  { name = "calls of an actor", size = 20000, pool = ONE, try = function(n, pool)
    local actor <close> = pool:actor(function() return { echo = function(_, x) return x end } end)
    get_all(list(n, function(i) return actor:echo(i) end))
  end },
  { name = "actors", size = 1000, pool = ONE, try = function(n, pool)
    local function new(i) return { number = function() return i end } end
    local actors = list(n, function(i) return pool:actor(new, i) end)
    get_all(list(n, function(i) return actors[i]:number() end))
  end },
  { name = "unread messages of a team", size = 3000, pool = { workers = 2 },
    try = function(n, pool)
      equal(1, pool:team(2, function(comm)
        local last
        for i = 1, n do comm:send(i, 3 - comm.rank, i) end
        for i = n, 1, -1 do last = comm:recv(nil, i) end
        return last
      end):get()[1])
    end },
  { name = "members of a team in a task", size = 100, pool = ONE, try = function(n, pool)
    equal(n, pool:submit(function()
      return mw.team(n, function(comm) return comm:allreduce(comm.rank, math.max) end):get()[1]
    end):get())
  end },
  { name = "open tasks of a driver, with a checkpoint", size = 20000, try = function(n)
    equal(n, mw.drive {
      workers = 1, checkpoint = "checkpoint", state = { done = 0 }, order = { lowest = echo },
      setup = function(d) for i = 1, n do d:add(i * 7919 % n) end end, work = echo,
      on_result = function(d) d.state.done = d.state.done + 1 end,
    }.done)
  end },
  { name = "results in a checkpoint", size = 200000, try = function(n)
    equal(n, twice(n, { workers = 1, checkpoint = "checkpoint" }).reused)
    assert(kit.mw("inspect", "checkpoint"):gsub(",", ""):find(n))
  end },
  { name = "tasks in a history", size = 30000, try = function(n)
    equal(n, twice(n, { workers = 1, history = "history" }).done)
  end },
  { name = "named tasks in a log", size = 10000, pool = { workers = 1, log = "log" },
    try = function(n, pool) submit_each(pool, n, function(i) return { name = "t" .. i } end) end },
  { name = "lines that a task prints", size = 50000, pool = ONE, try = function(n, pool)
    pool:submit(function() io.write(("123456789\n"):rep(n)) end):get()
    pool:submit(echo):get()
    equal(10 * n, #kit.read(".stdout"))
  end },
}

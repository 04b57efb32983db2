local kit = require "spec.api.kit"
local mw = require "mw"
local signals = require "spec.api.signals"

local function echo(...) return ... end
local function failure_of(future) return kit.raised(future.get, future) end

local function succeeds_on(attempt)
  local current = mw.current()
  return current.attempt == attempt and attempt or error("not yet", 0)
end

local function spin()
  while true do pcall(string.rep, "x", 10) end
end

kit.on_each_transport("a task option", function(pool, transport)
  it("belongs to its view, which builds on its parent and copies what it is given", function()
    local given = { name = "outer", retries = 1 }
    local outer = pool:with(given)
    given.name = "changed"
    local inner = outer:with { name = "inner" }
    local function facts(view)
      local failure = failure_of(view:submit(error))
      return { failure.name, failure.attempts }
    end
    assert.same({ { "inner", 2 }, { "outer", 2 }, { nil, 1 } },
      { facts(inner), facts(outer), facts(pool) })
  end)

  it("`retries` reruns after an error, that many times", function()
    local single <close> = mw.pool { workers = 1, transport = transport }
    local view = single:with { retries = 2 }
    assert.equal(3, view:submit(succeeds_on, 3):get())
    assert.same({ 1, 3, 2, 1 }, view:map(succeeds_on, { 1, 3, 2, 1 }))
    assert.equal(3, failure_of(view:submit(succeeds_on, 4)).attempts)
    assert.equal(9, single:with { retries = math.huge }:submit(succeeds_on, 9):get())
  end)

  it("`retries` prefers another worker", function()
    local flags <close> = signals.new()
    local fresh <close> = mw.pool { workers = 2, transport = transport }
    fresh:wait_for(2)
    fresh:with { retries = 1 }:submit(function()
      flags:log(mw.current().worker)
      error()
    end):wait()
    assert.is_true(flags:logged() == "1 2" or flags:logged() == "2 1", flags:logged())
  end)

  it("`timeout` ends each attempt, and the pool goes on", function()
    local failure = failure_of(pool:with { timeout = 0.02, retries = 1 }:submit(spin))
    assert.same({ "timeout", 2 }, { failure.kind, failure.attempts })
    assert.equal("timeout", failure_of(pool:with { timeout = 0.02 }:submit(mw.sleep, 1000)).kind)
    assert.same({ 1, 2 }, pool:with { timeout = 1000 }:map(echo, { 1, 2 }))
    assert.equal(1, pool:with { timeout = math.huge }:submit(echo, 1):get())
  end)

  it("`priority` runs higher first, and ties in order of submission", function()
    local flags <close> = signals.new()
    local fresh <close> = mw.pool { workers = 0, transport = transport }
    local futures = {}
    for i, priority in ipairs { 0, 2, -1, 2, 0.5, 0, math.huge } do
      futures[i] = fresh:with { priority = priority }:submit(flags.log, flags, i)
    end
    fresh:resize(1)
    for _, future in ipairs(futures) do future:get() end
    assert.equal("7 2 4 5 1 6 3", flags:logged())
  end)

  it("`after` waits for futures without taking their results", function()
    local flags <close> = signals.new()
    local first = pool:with { priority = -1 }:submit(flags.log, flags, "first")
    local function task(...) return flags:logged(), ... end
    assert.same({ "first", n = 1 }, table.pack(pool:with { after = first }:submit(task):get()))
    local second = pool:with { priority = -1 }:submit(flags.log, flags, "second")
    assert.same({ "first second" }, pool:with { after = { first, second } }:map(task, { 1 }))
  end)

  it("`after` fails the task if one of them fails", function()
    local view = pool:with { after = { pool:submit(echo), pool:submit(error) } }
    assert.equal("dependency", failure_of(view:submit(echo)).kind)
    local _, failures = view:with { keep_going = true }:map(echo, { 1, 2 })
    assert.same({ "dependency", "dependency" }, { failures[1].kind, failures[2].kind })
  end)

  it("`cost` and `version` leave results as they are", function()
    assert.same({ 1, 2 }, pool:with { cost = 1e9, version = "2" }:map(echo, { 1, 2 }))
    assert.equal(1, pool:with { cost = 0, version = 3 }:submit(echo, 1):get())
  end)
end)

describe("the task option", function()
  it("`max_crashes` limits the deaths that a task may cause", function()
    local output = kit.script [[
      local pool = mw.pool { workers = 1 }
      for _, view in ipairs { pool:with { max_crashes = 2, retries = 9 }, pool } do
        local future = view:submit(os.exit, 3)
        future:wait()
        print(future:error().kind, future:error().attempts)
      end
    ]]
    assert.equal("crash\t2\ncrash\t5\n", output)
  end)
end)

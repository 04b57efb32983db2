local plan = require "mw.plan"
local program = require "spec.support.program"

describe("mw.plan", function()
  it("can be called as its solve is", function()
    local rows = { { 1, 9 }, { 9, 2 }, { 3, 3 } }
    assert.same({ assignment = { 1, 2, 1 }, makespan = 4, lower_bound = 4 }, plan.solve(rows))
    assert.same(plan.solve(rows), plan(rows))
  end)

  it("plans no tasks, and tasks that take no time", function()
    assert.same({ assignment = {}, makespan = 0, lower_bound = 0 }, plan {})
    assert.same({ assignment = { 2, 1 }, makespan = 0, lower_bound = 0 },
      plan { { 1, -0.0 }, { 0, 0 } })
  end)

  for _, case in ipairs {
    { "list of rows expected", "times.csv" },
    { "list of rows expected", { a = { 1 } } },
    { "row 1: list of times expected, got number", { 1, 2 } },
    { "row 1 has no times", { {} } },
    { "row 2 has length 1, and row 1 has 2", { { 1, 2 }, { 1 } } },
    { "row 2, column 1: time from 0 to 1e+90 expected, got -1", { { 1 }, { -1 } } },
    { "row 1, column 2: time from 0 to 1e+90 expected, got string", { { 1, "2" } } },
    { "got inf", { { math.huge } } },
    { "nan", { { 0 / 0 } } },
    { "did you mean 'seconds'", { { 1 } }, { second = 1 } },
    { "one of mct, min-min", { { 1 } }, { heuristic = "minmin" } },
    { "bad option 'seconds'", { { 1 } }, { seconds = -1 } },
    { "bad option 'iterations'", { { 1 } }, { iterations = 1.5 } },
  } do
    it("blames the caller: " .. case[1], function()
      local _, message = pcall(function() return (plan(case[2], case[3])) end)
      assert.matches(case[1], message, 1, true)
      assert.matches("module_spec.lua:%d+:", message)
    end)
  end

  -- In a coroutine the interpreter cannot raise the error, so the search itself must.
  for _, heuristic in ipairs { "annealing", "genetic", "best" } do
    it("lets Ctrl-C end a search by " .. heuristic, function()
      local child <close> = program.start_lua([[
        local rows = require("spec.plan.matrices").new("consistent", 300, 16, 1)
        local plan = require "mw.plan"
        coroutine.wrap(function()
          print("searching")
          plan(rows, { heuristic = arg[1], seconds = math.huge })
        end)()
      ]], { args = { heuristic } })
      child:await_output("searching")
      child:kill("sigint")
      assert.matches("interrupted!", child:finish().stderr)
    end)
  end
end)

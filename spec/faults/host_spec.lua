local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a C host", function()
  local host
  setup(function() host = scenario.fixture("host") end)

  it("with no lua on PATH has tasks call its function, by `command` and mw.serve()", function()
    local run = scenario.run(([[
      local mw = require "mw"
      local pool <close> = mw.pool { workers = 2, command = { %q, "--serve" } }
      local captured = triple
      print(pool:submit(triple, 1):get(), pool:submit(function() return captured(2) end):get(),
        pool:map(function(n) return triple(n) end, { 3 })[1])
    ]]):format(host), { words = { host }, env = { PATH = "/no/such/folder" } })
    assert.same({ "3\t6\t9\n", "" }, { run.stdout, run.stderr })
  end)

  it("with no lua on PATH and no `command` is told what to do", function()
    scenario.run(function()
      assert.error_matches(function() mw.pool() end, "PATH.*'command'.*mw%.serve")
    end, { words = { host }, env = { PATH = "/no/such/folder" } })
  end)

  it("whose workers forget mw.serve() does not start workers without end", function()
    local run = scenario.run(([[
      local itself = { %q, os.getenv("TMPDIR") .. "/script.lua" }
      local pool = require("mw").pool { workers = 1, command = itself }
      print(pool:wait_for(1))
    ]]):format(host), { words = { host } })
    assert.equal("false\n", run.stdout)
    assert.matches("cannot start.*must call mw%.serve", run.stderr)
  end)

  it("opens and closes a Lua state 100 times, mid-task, and is left with nothing", function()
    local run = scenario.run(function()
      local source = [[
        local mw = require "mw"
        kept = mw.pool { workers = 1 }:submit(mw.sleep, 1000)
        while kept:state() ~= "running" do kept:wait(0.001) end
      ]]
      assert.is_true(_G.in_new_states(1, source))
      local before = probe.holdings()
      for _ = 2, 100 do assert.is_true(_G.in_new_states(1, source)) end
      probe.expect_no_more_than(before)
    end, { words = { host } })
    assert.equal(("mw: cancelled 1 unfinished task at exit\n"):rep(100), run.stderr)
  end)

  it("runs pools in several Lua states at once, and closing those spares its own", function()
    local run = scenario.run(function()
      local pool <close> = mw.pool { workers = 1 }
      local future = pool:submit(function() return probe.await_mark("go") end)
      assert.is_true(_G.in_new_states(4, [[
        local mw = require "mw"
        for round = 1, 3 do
          local pool, list = mw.pool { workers = 1 }, {}
          for n = 1, 500 do list[n] = n end
          for n, sum in ipairs(pool:map(function(n) return n + round end, list)) do
            assert(sum == n + round)
          end
          if round == 1 then pool:close() end
        end
      ]]))
      probe.mark("go", 42)
      assert.equal(42, future:get())
      assert.same({ pool:workers()[1].pid }, probe.holdings().children)
    end, { words = { host } })
    assert.equal("", run.stderr)
  end)
end)

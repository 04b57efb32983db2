local desk = require "spec.checkpoint.desk"

local edit = desk.edit

local START = [[
  local pool <close> = mw.pool { workers = 2, checkpoint = "run.mw", init = function() end }
  local best = pool:bound { min = 1000 }
  local view = pool:with { version = 1 }
  local function cost(x) return x + tonumber(io.open("offset"):read("a")) end
]]
local FINISH = " print(pool:stats().reused, best:best())"

-- The ways in which a task can come by a bound.
local HOLDERS = {
  { "captured", "view:map(function(x) best:offer(cost(x), 'at ' .. x) end, { 3, 1, 2 })" },
  { "an argument", [[
    for _, x in ipairs { 3, 1, 2 } do
      view:submit(function(b, x) b:offer(cost(x), "at " .. x) end, best, x):get()
    end]] },
  { "in a shared value", [[
    local shared = pool:share { best = best }
    view:map(function(x) shared:get().best:offer(cost(x), "at " .. x) end, { 3, 1, 2 })]] },
}

for _, holder in ipairs(HOLDERS) do
  local script = START .. holder[2] .. FINISH

  describe("a pool's bound that is " .. holder[1], function()
    it("comes back with its witness, though no task runs", function()
      local place <close> = desk.new()
      place:write("offset", "10")
      place:be_killed(script .. " die()")
      for _ = 1, 2 do assert.equal("3\t11\tat 1", (place:succeed(script))) end
    end)

    for _, change in ipairs {
      { "function", "return x +", "return 0 + x +" },
      { "version", "version = 1", "version = 2" },
      { "init", "function() end", "function() return 1 end" },
    } do
      it("is not taken for that of another " .. change[1] .. ", and is kept for its own", function()
        local place <close> = desk.new()
        place:write("offset", "10")
        place:succeed(script)
        place:write("offset", "20")
        assert.equal("0\t21\tat 1", (place:succeed(edit(script, change[2], change[3]))))
        assert.equal("3\t11\tat 1", (place:succeed(script)))
      end)
    end
  end)
end

describe("a pool's bounds", function()
  it("keep an offer that the master made before the first task", function()
    local place <close> = desk.new()
    local script = START .. "best:offer(tonumber(arg[1]), 'guess') " .. HOLDERS[1][2] .. FINISH
    place:write("offset", "10")
    assert.equal("0\t11\tat 1", (place:succeed(script, { args = { "50" } })))
    assert.equal("3\t5\tguess", (place:succeed(script, { args = { "5" } })))
    place:write("offset", "20")
    local other = edit(script, "version = 1", "version = 2")
    assert.equal("0\t15\tguess", (place:succeed(other, { args = { "15" } })))
  end)

  it("start afresh if their tasks cannot be told from others", function()
    local place <close> = desk.new()
    local script = START .. [[
      local set = { [{}] = 1, [{}] = 2 }
      view:map(function(x) best:offer(cost(x), type(set)) end, { 1 })]] .. FINISH
    for offset = 10, 20, 10 do
      place:write("offset", tostring(offset))
      assert.equal(("0\t%d\ttable"):format(offset + 1), (place:succeed(script)))
    end
  end)

  it("are told apart, and keep their types", function()
    local place <close> = desk.new()
    local script = [[
      local pool <close> = mw.pool { workers = 2, checkpoint = "run.mw" }
      local low, high = pool:bound { min = math.huge }, pool:bound { max = 0 }
      pool:map(function(x) low:offer(x + 0.0, { x }); high:offer(x) end, { 2, 9, 4 })
      print(pool:stats().reused, low:get(), select(2, low:best())[1], high:best())]]
    assert.equal("0\t2.0\t2\t9\tnil", (place:succeed(script)))
    assert.equal("3\t2.0\t2\t9\tnil", (place:succeed(script)))
  end)
end)

describe("a stored bound", function()
  local OPEN = [[
    local start, offset = tonumber(arg[1]), tonumber(arg[2])
    local best
    local pool <close> = mw.pool {
      workers = 1, checkpoint = "run.mw", on_worker = function() return best end,
    }
    best = pool:bound { min = start }
  ]]
  local function runs(script, ...)
    local place <close> = desk.new()
    for _, case in ipairs { ... } do
      local options = { args = { case[1], case[2] } }
      assert.equal(case[3], (place:succeed(OPEN .. script .. FINISH, options)))
    end
  end

  it("serves a better start, but not a worse one", function()
    runs("pool:map(function(x) best:offer(x, 'w') end, { 50, 60 })",
      { "10", "0", "0\t10\tnil" }, { "100", "0", "0\t50\tw" }, { "70", "0", "2\t50\tw" })
  end)

  it("is not that of a map with other items", function()
    runs("pool:map(function(x) best:offer(x, 'w') end, { 50, offset })",
      { "100", "1", "0\t1\tw" }, { "100", "70", "0\t50\tw" }, { "100", "1", "2\t1\tw" })
  end)

  it("is not shown before a call has held it", function()
    runs("if offset < best:get() then best:offer(offset, 'w') end",
      { "100", "1", "0\t1\tw" }, { "100", "70", "0\t70\tw" })
  end)

  it("that workers got as data comes back for the same tasks alone", function()
    runs("pool:map(function(x) mw.current().data:offer(x + offset, 'w') end, { 5, 6 })",
      { "100", "1", "0\t6\tw" }, { "100", "1", "2\t6\tw" }, { "100", "70", "0\t75\tw" })
  end)

  it("is found again by a result that holds it", function()
    runs("assert(pool:submit(function() return best end):get() == best)",
      { "100", "0", "0\t100\tnil" }, { "100", "0", "1\t100\tnil" })
  end)
end)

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

local kit = require "spec.api.kit"
local mw = require "mw"
local transports = require "spec.support.transports"

local function draw() return math.random(0) end

local function distinct(list)
  local seen, count = {}, 0
  for _, value in ipairs(list) do
    if not seen[value] then seen[value], count = true, count + 1 end
  end
  return count
end

-- What a mix of calls draws.
local function draws(options)
  local pool <close> = mw.pool(options)
  pool:wait_for(options.workers)
  local list = pool:map(draw, kit.range(3000))
  local futures = { pool:submit(draw), pool:with { priority = 5 }:submit(draw) }
  for _, future in ipairs(futures) do list[#list + 1] = future:get() end
  for _, value in pool:imap(draw, kit.range(300)) do list[#list + 1] = value end
  for _, nested in ipairs(pool:map(function()
    local before, inner = draw(), mw.map(function() return mw.submit(draw):get() end, { 1, 2 })
    return { before, inner[1], inner[2], mw.submit(draw):get(), draw() }
  end, kit.range(20))) do
    table.move(nested, 1, #nested, #list + 1, list)
  end
  return list
end

describe("with a seed, a task's random numbers", function()
  it("are its own, and the same on 1 or 8 workers and inline", function()
    local expected = draws { seed = 42, workers = 1 }
    assert.equal(#expected, distinct(expected))
    assert.same(expected, draws { seed = 42, workers = 8 })
    assert.same(expected, draws { seed = 42, workers = 3, transport = "inline" })
  end)

  it("differ for another seed", function()
    local all = {}
    for seed = -1, 2 do
      local list = draws { seed = seed, workers = 1, transport = "inline" }
      table.move(list, 1, #list, #all + 1, all)
    end
    assert.equal(#all, distinct(all))
  end)

  it("are the same after a retry and after its worker is killed", function()
    local output = kit.script [[
      local function run(mishap)
        local pool <close> = mw.pool { seed = 7, workers = 2 }
        local items = {}
        for i = 1, 2000 do items[i] = i end
        return table.concat(pool:with { retries = 1 }:map(function(i)
          local number = math.random(0)
          if i % 700 == 0 and mw.current().attempt == 1 then mishap() end
          return number
        end, items), " ")
      end
      local calm = run(function() end)
      local function die() os.execute("kill -9 " .. mw.current().pid) end
      print(calm == run(error), calm == run(die))
    ]]
    assert.equal("true\ttrue\n", output)
  end)

  it("are not disturbed by nested tasks, or by an earlier task's randomseed", function()
    local function second_draw(meddle)
      local pool <close> = mw.pool { seed = 1, workers = 1 }
      return pool:map(function()
        draw()
        if meddle then mw.map(draw, { 1, 2 }) end
        local number = draw()
        if meddle then math.randomseed(1) end
        return number
      end, { 1, 2 })
    end
    assert.same(second_draw(false), second_draw(true))
  end)
end)

for _, transport in ipairs(transports) do
  describe(("random numbers (%s)"):format(transport), function()
    it("are never shared by workers or pools without a seed", function()
      local all = {}
      for _ = 1, 2 do
        local pool <close> = mw.pool { workers = 3, transport = transport, benchmark = draw }
        pool:wait_for(3)
        for _, worker in ipairs(pool:workers()) do all[#all + 1] = worker.benchmark end
        table.move(pool:map(draw, kit.range(100)), 1, 100, #all + 1, all)
      end
      assert.equal(206, distinct(all))
    end)

    it("of the caller are left as they were", function()
      math.randomseed(5)
      local expected = { draw(), draw() }
      math.randomseed(5)
      local first = draw()
      draws { seed = 1, workers = 1, transport = transport }
      assert.same(expected, { first, draw() })
    end)
  end)
end

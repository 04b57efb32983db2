local kit = require "spec.driver.kit"

local function descending(count)
  local list = {}
  for i = 1, count do list[i] = count + 1 - i end
  return list
end

kit.drive_on_each_transport("a driver's order", function(drive)
  local function run(order, setup)
    return (drive { order = order, setup = setup, on_result = kit.collect })
  end

  it("is first in, first out by default", function()
    local tasks = kit.shuffled(200, 1)
    assert.same(tasks, run(nil, kit.adding(tasks)))
  end)

  it("can be last in, first out", function()
    assert.same(descending(200), run("lifo", kit.adding(kit.range(200))))
  end)

  it("can be by the lowest or the highest key", function()
    assert.same(kit.range(200), run({ lowest = tonumber }, kit.adding(kit.shuffled(200, 2))))
    assert.same(descending(200), run({ highest = tonumber }, kit.adding(kit.shuffled(200, 3))))
  end)

  it("takes integer, float and infinite keys together", function()
    assert.same({ -math.huge, math.mininteger, -1.5, 0, 0.5, math.maxinteger, math.huge },
      run({ lowest = tonumber },
        kit.adding { 0.5, math.maxinteger, math.huge, math.mininteger, 0, -math.huge, -1.5 }))
  end)

  it("keeps tasks with equal keys in the order of adding", function()
    assert.same({ "b", "a", "c", "zz", "aa" },
      run({ lowest = string.len }, kit.adding { "zz", "b", "aa", "a", "c" }))
  end)

  it("comes after priority", function()
    assert.same({ 8, 9, 1, 2, 0 }, run({ lowest = tonumber }, function(d)
      kit.adding { 2, 1 } (d)
      kit.adding({ 9, 8 }, { priority = 1 })(d)
      d:add(0, { priority = -1 })
    end))
  end)

  it("holds for the tasks that one callback adds while a worker idles", function()
    for _, order in ipairs { "lifo", { highest = tonumber } } do
      assert.same({ 0, 5, 4, 3, 2, 1 }, (drive {
        order = order,
        setup = function(d) d.pool:wait_for(1); d:add(0) end,
        on_result = function(d, n)
          table.insert(d.state, n)
          kit.dispatch(d)
          if n == 0 then kit.adding(kit.range(5))(d) end
        end,
      }))
    end
  end)

  it("can be changed, for open tasks and for later ones", function()
    local orders = {
      { "fifo", { 2, 4, 1, 3 } }, { "lifo", { 3, 1, 4, 2 } },
      { { lowest = tonumber }, { 1, 2, 3, 4 } }, { { highest = tonumber }, { 4, 3, 2, 1 } },
    }
    local before, after, expected = {}, {}, {}
    for _, old in ipairs(orders) do
      for _, new in ipairs(orders) do
        table.insert(before, old[1])
        table.insert(after, new[1])
        table.move(new[2], 1, 4, #expected + 1, expected)
      end
    end
    assert.same(expected, (drive {
      on_result = kit.collect,
      on_cycle = function(d)
        local round = #d.state // 4 + 1
        if not before[round] then return end
        d:reorder(before[round])
        kit.adding { 2, 4, 1 } (d)
        d:reorder(after[round])
        d:add(3)
      end,
    }))
  end)

  it("stays as it was if the new one fails on some task", function()
    assert.same({ 1, 2, 3 }, run({ lowest = tonumber }, function(d)
      kit.adding { 3, 1, 2 } (d)
      kit.raised(d.reorder, d, { highest = function(n) return n ~= 2 and n end })
      assert.equal(1, d:best_key())
    end))
  end)
end)

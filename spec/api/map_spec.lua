local kit = require "spec.api.kit"
local mw = require "mw"
local signals = require "spec.api.signals"

local function echo(...) return ... end
local function square(x) return x * x end

kit.on_each_transport("map", function(pool)
  it("gives the first results in order, with no n", function()
    assert.same({ 1, 4, 9 }, pool:map(function(x) return x * x, "more" end, { 1, 2, 3 }))
    assert.same({ false }, pool:map(echo, { false }))
    assert.same({}, pool:map(square, {}))
  end)

  it("takes more items than it keeps under way", function()
    local results = pool:map(square, kit.range(300000))
    assert.equal(300000, #results)
    for i, result in ipairs(results) do
      if result ~= i * i then error(i) end
    end
  end)

  it("sets n if a result is nil, and heeds n in its list", function()
    local results = pool:map(function(x) if x == 2 then return x end end, { 1, 2, 3 })
    assert.same({ nil, 2, nil, n = 3 }, results)
    assert.same({ "nil", "2", "nil" }, pool:map(tostring, results))
  end)

  it("waits for futures among its items", function()
    local items = { 1, pool:submit(echo, 2), 3, pool:submit(square, 2) }
    assert.same({ 1, 4, 9, 16 }, pool:map(square, items))
    assert.equal("dependency", kit.raised(pool.map, pool, square, { 1, pool:submit(error) }).kind)
  end)

  it("reads a list through __len and __index", function()
    local virtual = setmetatable({}, {
      __len = function() return 3 end,
      __index = function(_, i) return 10 * i end,
    })
    assert.same({ 10, 20, 30 }, pool:map(echo, virtual))
  end)

  it("raises a failure, and leaves nothing unfinished", function()
    local failure = kit.raised(pool.map, pool, function(x)
      if x == 7 then error { item = x } end
    end, kit.range(5000))
    assert.same({ "error", { item = 7 }, 0 },
      { failure.kind, failure.value, pool:stats().unfinished })
  end)

  it("leaves nothing unfinished if a late item cannot travel", function()
    local items = kit.range(20000)
    items[20000] = io.stdout
    kit.contains("item 20000", kit.raised(pool.map, pool, echo, items))
    assert.equal(0, pool:stats().unfinished)
  end)

  it("returns failures by index with keep_going", function()
    local patient = pool:with { keep_going = true }
    local results, failures = patient:map(function(x)
      if x % 2 == 0 then error(x, 0) end
      return x ~= 3 and x or nil
    end, kit.range(5))
    assert.same({ 1, nil, nil, nil, 5, n = 5 }, results)
    local thrown = {}
    for index, failure in pairs(failures) do thrown[index] = failure.value end
    assert.same({ [2] = 2, [4] = 4 }, thrown)
    assert.same({ { 1 }, {} }, { patient:map(echo, { 1 }) })
  end)

  it("takes a grid", function()
    local grid = mw.grid { b = { 1, 2 }, a = { "x", "y" } }
    local function label(point) return point.a .. point.b end
    assert.same({ "x1", "x2", "y1", "y2" }, pool:map(label, grid))
    for index, value in pool:imap(label, grid) do assert.equal(label(grid[index]), value) end
    assert.equal("y1", pool:submit(function() return label(grid[3]) end):get())
  end)
end)

describe("map", function()
  it("cancels the rest at the first failure, without waiting for earlier items", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 2 }
    local failure = kit.raised(pool.map, pool, function(x)
      if x == "fails" then error(x, 0) end
      flags:await("never")
    end, { "hangs", "fails" })
    assert.same({ "fails", 1 }, { failure.value, pool:stats().cancelled })
    assert.same({ 1, 4 }, pool:map(square, { 1, 2 }))
  end)

  it("fails, and does not hang, on a pool with no workers", function()
    local pool <close> = mw.pool { workers = 0 }
    assert.equal("unschedulable", kit.raised(pool.map, pool, square, { 1, 2 }).kind)
  end)
end)

describe("a grid", function()
  it("lists the combinations by sorted name, the last varying fastest", function()
    local grid, points = mw.grid { z = { false, true }, a = { 1, 2 }, m = { "only" } }, {}
    for index, point in ipairs(grid) do points[index] = { point.a, point.m, point.z } end
    assert.same({ { 1, "only", false }, { 1, "only", true }, { 2, "only", false },
      { 2, "only", true } }, points)
    assert.same({ 4 }, { #grid, grid[0], grid[5], grid[1.5], grid.a })
  end)

  it("is lazy", function()
    local axis = kit.range(1000)
    local grid = mw.grid { a = axis, b = axis, c = axis, d = axis }
    assert.equal(1000 ^ 4, #grid)
    assert.same({ a = 1000, b = 1000, c = 1000, d = 999 }, grid[#grid - 1])
  end)

  it("is empty if an axis is", function() assert.equal(0, #mw.grid { a = { 1 }, b = {} }) end)
end)

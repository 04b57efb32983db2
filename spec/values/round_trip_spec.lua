local generate = require "spec.values.generate"
local isomorphic = require "spec.values.isomorphism"
local kit = require "spec.api.kit"
local mw = require "mw"

local function check_seeds(count, copy)
  for seed = 1, count do
    math.randomseed(seed)
    local value, is_class = generate.graph(12)
    local same, where = isomorphic(value, copy(value), is_class)
    assert.is_true(same, ("seed %d differs at %s"):format(seed, where))
  end
end

describe("the check for a faithful copy", function()
  local function counters()
    local n = 0
    return function() return n end, function() return n end
  end

  it("notices lost or invented sharing, changed bits and missing parts", function()
    local shared = {}
    local split = { (counters()), (select(2, counters())) }
    for _, case in ipairs {
      { { shared, shared }, { {}, {} } },
      { { {}, {} }, { shared, shared } },
      { { counters() }, split },
      { { 0.0 }, { -0.0 } },
      { { 1 }, { 1.0 } },
      { { 1 }, { 1, 2 } },
      { { [{ id = 1 }] = 1 }, { [{ id = 1, 2 }] = 1 } },
      { setmetatable({}, {}), {} },
      { shared, shared },
    } do
      assert.is_false((isomorphic(case[1], case[2])))
    end
    assert.is_true(isomorphic({ 0 / 0, counters() }, { 0 / 0, counters() }))
  end)
end)

describe("a random value", function()
  it("is decoded as it was encoded", function()
    check_seeds(600, function(value) return mw.decode(mw.encode(value)) end)
  end)
end)

kit.on_each_transport("a random value", function(pool)
  local function echo(...) return ... end

  it("comes back unchanged as an argument", function()
    check_seeds(60, function(value) return pool:submit(echo, value):get() end)
  end)

  it("comes back unchanged as a capture", function()
    check_seeds(60, function(value) return pool:submit(function() return value end):get() end)
  end)

  it("comes back unchanged as an item, a shared value and a dependency", function()
    check_seeds(40, function(value)
      local opened = pool:submit(function(handle) return handle:get() end, pool:share(value))
      return pool:map(echo, { 0, opened })[2]
    end)
    check_seeds(40, function(value) return pool:map(echo, { {}, value, {} })[2] end)
  end)
end)

local isomorphic = require "spec.values.isomorphism"
local kit = require "spec.api.kit"

local function echo(...) return ... end

kit.on_each_transport("data sent to a task and back", function(pool)
  local function round_trip(...) return pool:submit(echo, ...):get() end

  it("keeps the type and bits of numbers and strings, alone and in arrays", function()
    local payload_nan = string.unpack("d", string.pack("j", 0x7ff8000000abcdef))
    local values = { 1, 1.0, math.maxinteger, math.mininteger, 0.0, -0.0, 0 / 0, payload_nan,
      1 / 0, 2 ^ 63, "a\0b", "", "1", true, false }
    assert.is_true(isomorphic(values, { round_trip(table.unpack(values)) }))
    assert.is_true(isomorphic(values, round_trip(values)))
    assert.is_true(isomorphic(values, pool:map(echo, values)))
  end)

  it("keeps the count of arguments and results", function()
    assert.same({ nil, 2, nil, n = 3 }, table.pack(round_trip(nil, 2, nil)))
    assert.same({ n = 0 }, table.pack(round_trip()))
    assert.same({ nil, {}, nil, n = 3 }, table.pack(round_trip(nil, {}, nil)))
    assert.equal(5000, select("#", round_trip(table.unpack(kit.range(5000)))))
  end)

  it("keeps references that several arguments share", function()
    local shared = {}
    shared[shared] = shared
    local a, b = round_trip(shared, { shared })
    assert.is_true(rawequal(a, b[1]) and rawequal(a[a], a))
  end)

  it("keeps holes, and keys of every kind", function()
    local sparse = { 1, nil, 3, nil, nil, 6, [0] = 0, [-1] = 1, [1 << 40] = 2, [0.5] = 3,
      [true] = 4 }
    assert.is_true(isomorphic(sparse, round_trip(sparse)))
    assert.same({ 1 }, round_trip({ [math.floor] = { 1 } })[math.floor])
  end)

  it("is read raw, whatever its metamethods say", function()
    local function forbidden() error("a metamethod was called") end
    local Class = { __index = forbidden, __newindex = forbidden, __len = forbidden,
      __pairs = forbidden, __eq = forbidden, __metatable = "locked" }
    local copy = round_trip(setmetatable({ 1, key = 2 }, Class))
    assert.same({ 1, 2, "locked" }, { copy[1], copy.key, getmetatable(copy) })
  end)

  it("may be a linked list of 100,000 nodes", function()
    local list
    for i = 1, 100000 do list = { value = i, next = list } end
    local count, node = 0, round_trip(list)
    while node and node.value == 100000 - count do count, node = count + 1, node.next end
    assert.equal(100000, count)
  end)

  it("may be a chain of 20,000 closures", function()
    local chain = function() return nil end
    for _ = 1, 20000 do
      local rest = chain
      chain = function() return rest end
    end
    local count, link = 0, round_trip(chain)()
    while link do count, link = count + 1, link() end
    assert.equal(20000, count)
  end)

  it("may be megabytes long", function()
    local text, numbers = ("0123456789"):rep(500000), {}
    for i = 1, 200000 do numbers[i] = i % 1000 == 0 and i or i / 3 end
    local text_copy, numbers_copy = round_trip(text, numbers)
    assert.is_true(text == text_copy and #numbers == #numbers_copy)
    for i, number in ipairs(numbers) do
      local copy = numbers_copy[i]
      if number ~= copy or math.type(number) ~= math.type(copy) then error(i) end
    end
  end)

  it("is a copy, taken at the call", function()
    local list = { 1 }
    local future = pool:submit(function(copy) return table.remove(copy) end, list)
    list[1] = 2
    assert.same({ 1, { 2 } }, { future:get(), list })
  end)
end)

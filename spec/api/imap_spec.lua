local folder = require "spec.support.folder"
local kit = require "spec.api.kit"
local mw = require "mw"
local signals = require "spec.api.signals"

local function echo(...) return ... end

-- An endless iterator, and a function that tells how far it has been read.
local function counter()
  local count = 0
  return function()
    count = count + 1
    return count
  end, function() return count end
end

local function values_of(...)
  local values = {}
  for index, value, failure in ... do
    values[#values + 1] = { index, value, failure and failure.value }
  end
  return values
end

kit.on_each_transport("imap", function(pool, transport)
  it("yields index and value in order, nil and false too", function()
    assert.same({ { 1, "a" }, { 2 }, { 3, false } },
      values_of(pool:imap(echo, { "a", nil, false, n = 3 })))
    assert.same({}, values_of(pool:imap(echo, {})))
  end)

  it("yields each index once when it is not ordered", function()
    local seen, count = {}, 0
    for index, value in pool:with { ordered = false }:imap(echo, kit.range(20000)) do
      if seen[index] or value ~= index then error(index) end
      seen[index], count = true, count + 1
    end
    assert.equal(20000, count)
  end)

  it("calls the function with all that an iterator returns", function()
    local function join(a, b) return a .. "=" .. b end
    assert.same({ { 1, "1=x" }, { 2, "2=y" } }, values_of(pool:imap(join, ipairs { "x", "y" })))
    assert.same({ { 1, "a=1" }, { 2, "b=2" } },
      values_of(pool:imap(join, ("a1b2"):gmatch "(.)(.)")))
    assert.same({}, values_of(pool:imap(join, pairs {})))
  end)

  it("can read from another imap, and run inside one", function()
    local function double(_, x) return 2 * x end
    for index, value in pool:imap(double, pool:imap(echo, kit.range(50))) do
      assert.same({ 2 * index }, pool:map(echo, { value }))
    end
  end)

  it("reads little ahead of a short loop, and cancels the rest on leaving", function()
    local numbers, read = counter()
    for index in pool:imap(echo, numbers) do
      if index == 3 then break end
    end
    assert.is_true(read() < 100)
    assert.equal(0, pool:stats().unfinished)
  end)

  it("stays a bounded way ahead of a long loop", function()
    local numbers, read = counter()
    local lead = 0
    for index in pool:imap(echo, numbers) do
      lead = math.max(lead, read() - index)
      if index == 400000 then break end
    end
    assert.is_true(lead <= 1 << 17)
  end)

  it("raises a failure in its turn, and cancels the rest", function()
    local last
    local failure = kit.raised(function()
      for index in pool:imap(function(x) return x ~= 40 or error(x, 0) end, (counter())) do
        last = index
      end
    end)
    assert.same({ 40, 39, 0 }, { failure.value, last, pool:stats().unfinished })
  end)

  it("yields failures with keep_going", function()
    local function odd(x) return x % 2 == 1 and x or error("even", 0) end
    assert.same({ { 1, 1 }, { 2, nil, "even" }, { 3, 3 } },
      values_of(pool:with { keep_going = true }:imap(odd, { 1, 2, 3 })))
  end)

  it("passes on an error of its iterator, and cancels the rest", function()
    local numbers = counter()
    assert.equal("dry", kit.raised(values_of, pool:imap(echo, function()
      return numbers() < 30 or error("dry", 0)
    end)))
    assert.equal(0, pool:stats().unfinished)
  end)

  it("closes the file of io.lines however the loop ends", function()
    local home <close> = folder.new()
    local path = home:write("lines", ("line\n"):rep(1000))
    for _, loop in ipairs {
      function(...) for i in pool:imap(string.len, ...) do if i == 2 then break end end end,
      function(...) for _ in pool:imap(string.len, ...) do error("in the body") end end,
      function(...) values_of(pool:imap(error, ...)) end,
      function(...) values_of(pool:imap(string.len, ...)) end,
      function(...) pool:imap("not a function", ...) end,
    } do
      local iterator, state, control, file = io.lines(path)
      pcall(loop, iterator, state, control, file)
      assert.equal("closed file", io.type(file))
    end
  end)

  it("can be stepped by hand, past its end", function()
    local step = pool:imap(echo, { "only" })
    assert.same({ 1, "only" }, { step() })
    assert.is_nil(step())
    assert.is_nil(step())
  end)

  it("raises if its pool is closed during the loop", function()
    local doomed = mw.pool { workers = 1, transport = transport }
    local problem = kit.raised(function()
      for _ in doomed:imap(echo, (counter())) do doomed:close() end
    end)
    assert.matches("closed", tostring(problem))
  end)
end)

describe("imap", function()
  it("does not hold results behind a slow task when it is not ordered", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 2 }
    local order = {}
    for index in pool:with { ordered = false }:imap(function(x)
      if x == 1 then flags:await("the others are in") end
    end, kit.range(50)) do
      order[#order + 1] = index
      if #order == 49 then flags:raise("the others are in") end
    end
    assert.equal(1, order[50])
  end)

  it("reads fewer items ahead when they are large", function()
    local pool <close> = mw.pool { workers = 1, transport = "inline" }
    local item, read, lead = ("x"):rep(4 << 20), 0, 0
    for index in pool:imap(string.len, function()
      read = read + 1
      return read <= 50 and item or nil
    end) do
      lead = math.max(lead, read - index)
    end
    assert.is_true(lead <= 20)
  end)
end)

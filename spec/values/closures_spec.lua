local kit = require "spec.api.kit"
local mw = require "mw"

kit.on_each_transport("a task's function", function(pool)
  it("may have _ENV after other upvalues", function()
    local offset = 0.5
    local function task(x) return offset + math.floor(x) end
    assert.equal("_ENV", (debug.getupvalue(task, 2)))
    assert.equal(2.5, pool:submit(task, 2.9):get())
  end)

  it("may be recursive, alone or with another", function()
    local function factorial(n) return n == 0 and 1 or n * factorial(n - 1) end
    local is_odd
    local function is_even(n) return n == 0 or is_odd(n - 1) end
    function is_odd(n) return n ~= 0 and is_even(n - 1) end
    assert.equal(120, pool:submit(factorial, 5):get())
    assert.same({ false, true }, pool:map(is_even, { 7, 8 }))
  end)

  it("may be a C function or a callable table", function()
    local Scale = { __call = function(self, x) return self.factor * x end }
    assert.equal("ababab", pool:submit(string.rep, "ab", 3):get())
    assert.same({ 3, 6 }, pool:map(setmetatable({ factor = 3 }, Scale), { 1, 2 }))
  end)

  it("keeps shared upvalues shared and others apart, both ways", function()
    local function counter()
      local n = 0
      return { add = function() n = n + 1 end, get = function() return n end }
    end
    local a, b = pool:submit(function(a, b)
      a.add()
      return a, b
    end, counter(), counter()):get()
    a.add()
    assert.same({ 2, 0 }, { a.get(), b.get() })
  end)

  it("sees its captures as they were at each submit", function()
    local number, settings, futures = 0, {}, {}
    local function task() return number + settings.extra end
    for i = 1, 20 do
      number, settings.extra = i // 2, i // 3 * 100
      futures[i] = pool:submit(task)
    end
    number, settings.extra = -1, -1
    for i, future in ipairs(futures) do assert.equal(i // 2 + i // 3 * 100, future:get()) end
  end)

  it("sees its captures as they were when a loop over imap began", function()
    local factor = 2
    for index, value in pool:imap(function(x) return factor * x end, kit.range(200)) do
      factor = 0
      assert.equal(2 * index, value)
    end
  end)

  it("is told apart from another closure of the same code", function()
    local function constant(value) return function() return value end end
    local a, b = constant("a"), constant("b")
    local futures = { pool:submit(a), pool:submit(b), pool:submit(a) }
    assert.equal("aba", futures[1]:get() .. futures[2]:get() .. futures[3]:get())
  end)

  it("may return a closure", function()
    local add = pool:submit(function(n) return function(x) return math.abs(x) + n end end, 3):get()
    assert.equal(7, add(-4))
    assert.equal(8, pool:submit(add, 5):get())
  end)
end)

describe("a function that is submitted again and again", function()
  it("sends its code to a worker once", function()
    local pool <close> = mw.pool { workers = 1 }
    local source = ("local n = ... return function() return n, #%q end"):format(("x"):rep(50000))
    local make = load(source, "=long")
    for i = 1, 20 do
      assert.same({ i, 50000 }, { pool:submit(make(i)):get() })
      collectgarbage()
    end
    assert.is_true(pool:stats().bytes_sent < 2 * 50000)
  end)

  it("draws one warning if it captures much, which names the variable and share", function()
    local _, messages = kit.script [[
      local small, lookup = {}, {}
      for i = 1, 20000 do lookup[i] = i / 2 end
      local function helper(i) return lookup[i] end
      for i = 1, 12 do
        assert(mw.submit(function() return helper(i) + #small end):get() == i / 2)
        collectgarbage()
      end
    ]]
    assert.equal(1, kit.count("\n", messages), messages)
    kit.contains("script.lua:5 captures 'lookup'", messages)
    kit.contains("share(lookup)", messages)
  end)

  it("draws no warning for a small capture, a share, a map or a single submit", function()
    local _, messages = kit.script [[
      local lookup = ("x"):rep(200000)
      local shared = mw.share(lookup)
      mw.submit(function() return #lookup end):get()
      for i = 1, 6 do
        mw.submit(function() return #shared:get() + i end):get()
        mw.map(function(x) return #lookup + x end, { 1, 2, 3, 4 })
      end
    ]]
    assert.equal("", messages)
  end)
end)

local kit = require "spec.api.kit"
local mw = require "mw"
local transports = require "spec.support.transports"

local function echo(...) return ... end

kit.on_each_transport("a value that cannot travel", function(pool)
  local function refusal(...) return kit.raised(pool.submit, pool, ...) end

  it("is refused at once, by its path, and the pool stays usable", function()
    local cfg = { log = io.stdout }
    local function task() return cfg.name end
    kit.contains("'cfg.log' in the task's function: it is an open file", refusal(task))
    cfg.log = coroutine.create(print)
    kit.contains("'cfg.log' in the task's function: it is a coroutine", refusal(task))
    cfg.log, cfg.name = nil, "fine"
    assert.equal("fine", pool:submit(task):get())
  end)

  it("is found through lists, odd keys, metatables, helpers and globals", function()
    local file = io.stdout
    local function helper() return file end
    local env = setmetatable({ settings = { file } }, { __index = _G })
    kit.contains("argument #2: it is an open file", refusal(echo, 1, file))
    kit.contains([=['a[2]["b c"]' in argument #2]=],
      refusal(echo, {}, { a = { 0, { ["b c"] = file } } }))
    kit.contains("'set[a key]'", refusal(echo, { set = { [file] = true } }))
    kit.contains("'x.(metatable).log'", refusal(echo, { x = setmetatable({}, { log = file }) }))
    kit.contains("'helper -> file'", refusal(function() return helper() end))
    kit.contains("'settings[1]'", refusal(load("return settings", "", "t", env)))
  end)

  it("has a short path however deep it lies", function()
    local list = { io.stdout }
    for _ = 1, 5000 do list = { next = list } end
    assert.matches("'next%.next.*more.*next%[1%]'", refusal(echo, list))
    assert.is_true(#refusal(echo, list) < 400)
  end)

  it("is named as an item, a shared value or a group's value", function()
    local bad = { log = io.stdout }
    kit.contains("'log' in item 3", kit.raised(pool.map, pool, echo, { 1, 2, bad }))
    kit.contains("'log' in the shared value", kit.raised(pool.share, pool, bad))
    pool:wait_for(1)
    local worker = pool:workers()[1]
    kit.contains("'log' in the group's value", kit.raised(worker.join, worker, "g", bad))
  end)

  it("is explained if it is one of mw's own, a userdata or a nameless C function", function()
    kit.contains("'pool' in the task's function: it is a pool", refusal(function() return pool end))
    kit.contains("it is a future", refusal(echo, { pool:submit(echo) }))
    kit.contains("mw.register", refusal(echo, require("lpeg").P("a")))
    kit.contains("C function", refusal(echo, ("a"):gmatch(".")))
    kit.contains("pointer", refusal(echo, debug.upvalueid(refusal, 1)))
  end)

  it("fails its task once if it is a result", function()
    local future = pool:with { retries = 3 }:submit(function() return 1, { out = io.stdout } end)
    local failure = kit.raised(future.get, future)
    assert.same({ "error", 1 }, { failure.kind, failure.attempts })
    kit.contains("'out' in result #2: it is an open file", failure.message)
  end)
end)

for _, transport in ipairs(transports) do
  describe(("max_value_size (%s)"):format(transport), function()
    local LIMIT = 4096
    local NAMED = "limit of 4096 bytes (max_value_size)"
    local pool
    lazy_setup(function()
      pool = mw.pool { workers = 1, transport = transport, max_value_size = LIMIT }
    end)
    lazy_teardown(function() pool:close() end)

    it("lets a value just below it go and return", function()
      local text = ("x"):rep(LIMIT - 16)
      assert.same({ text, text, text }, pool:map(echo, { text, text, text }))
    end)

    it("refuses a larger argument, capture, item or share at once", function()
      for _, large in ipairs { ("x"):rep(LIMIT), { ("x"):rep(LIMIT) }, kit.range(LIMIT) } do
        kit.contains(NAMED, kit.raised(pool.submit, pool, echo, large))
        kit.contains(NAMED, kit.raised(pool.submit, pool, function() return large end))
        kit.contains("item 2", kit.raised(pool.map, pool, echo, { 1, large }))
        kit.contains(NAMED, kit.raised(pool.share, pool, large))
      end
      kit.contains(NAMED, kit.raised(pool.submit, pool, echo, table.unpack(kit.range(LIMIT))))
    end)

    it("fails only the task with a larger result, once", function()
      local results, failures = pool:with { retries = 2, keep_going = true }:map(function(size)
        return ("x"):rep(size)
      end, { 1, LIMIT, 2 })
      assert.same({ "x", nil, "xx", n = 3 }, results)
      assert.same({ "error", 1 }, { failures[2].kind, failures[2].attempts })
      kit.contains(NAMED, failures[2].message)
    end)

    it("does not keep a larger error from being reported", function()
      local future = pool:submit(function() error(("long "):rep(100000)) end)
      local failure = kit.raised(future.get, future)
      assert.equal("error", failure.kind)
      kit.contains("long long", failure.message)
    end)
  end)
end

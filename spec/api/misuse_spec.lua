local kit = require "spec.api.kit"
local mw = require "mw"

local function echo(...) return ... end

kit.on_each_transport("a pool", function(pool)
  it("yields the results before an iterator's error, and then raises that", function()
    for _, bad in ipairs { 1, 6, 5000 } do
      local read, last, problem = 0, 0, { "bad line" }
      local function source()
        read = read + 1
        return read == bad and error(problem) or read
      end
      assert.equal(problem, kit.raised(function()
        for _, value in pool:imap(echo, source) do last = value end
      end))
      assert.equal(bad - 1, last)
    end
  end)

  it("yields the results before an item that cannot travel", function()
    local seen = {}
    kit.contains("item 3", kit.raised(function()
      for i, value in pool:imap(echo, { { 1 }, { 2 }, { 3, io.stdout } }) do seen[i] = value end
    end))
    assert.same({ { 1 }, { 2 } }, seen)
  end)

  it("does not take a task's words for Ctrl-C", function()
    local _, failures = pool:with { keep_going = true }:map(error, { "download interrupted!" })
    assert.equal("download interrupted!", failures[1].value)
  end)

  it("refuses tasks nested too deeply, again and again, and goes on", function()
    local function descend(levels)
      if levels == 0 then return 0 end
      local future = mw.submit(descend, levels - 1)
      if future:error() then error(future:error().value, 0) end
      return 1 + future:get()
    end
    local function padded(calls, levels)
      if calls == 0 then return descend(levels) end
      return select(2, pcall(padded, calls - 1, levels))
    end
    for calls = 1, 6 do kit.contains("nested too deeply", pool:submit(padded, calls, 99):get()) end
    assert.equal(30, pool:submit(descend, 30):get())
  end)

  it("refuses options as a third argument of map", function()
    kit.contains("'with'", kit.raised(pool.map, pool, echo, { 1 }, { timeout = 1 }))
  end)

  it("names the line of a submit made just after a map from further out", function()
    local function inner() return (pool:submit(echo)), debug.getinfo(1, "l").currentline end
    for _ = 1, 2 do
      local future, line = inner(pool:map(echo, { 1 }))
      kit.contains(("misuse_spec.lua:%d)"):format(line), future)
    end
  end)
end)

describe("a script", function()
  it("is told that on_worker cannot wait for its pool", function()
    local pool
    pool = mw.pool { workers = 1, on_worker = function() return pool:submit(echo, 1):get() end }
    finally(function() pool:close() end)
    kit.contains("on_worker cannot wait", kit.raised(pool.wait_for, pool, 1))
  end)

  it("sees tasks fail that it awaits on two pools with no workers", function()
    local one <close> = mw.pool { workers = 0 }
    local two <close> = mw.pool { workers = 0 }
    local _, future = mw.as_completed { one:submit(echo), two:submit(echo) }()
    assert.equal("unschedulable", future:error().kind)
  end)

  it("can submit a function from a finalizer", function()
    assert.equal("2\n", (kit.script [[
      local pool, later = mw.pool { workers = 1 }, nil
      do
        local holder = setmetatable({}, { __gc = function(it) later = pool:submit(it.job, 2) end })
        holder.job = function(x) return x end
        pool:submit(holder.job, 1):get()
      end
      collectgarbage()
      print(later:get())
    ]]))
  end)

  it("gets an error, not a crash, from a task that has spoiled a standard global", function()
    local pool <close> = mw.pool { workers = 1 }
    local future = pool:submit(load("_G.next = nil; error { code = 1 }", "=task", "t", _G))
    assert.equal("error", kit.raised(future.get, future).kind)
    assert.equal(0, pool:stats().workers_lost)
  end)

  it("has what it wrote before a wait come before what tasks print", function()
    assert.equal("head\ntask\n", (kit.script [[
      local pool <close> = mw.pool { workers = 1, on_worker = function() end }
      io.write "head\n"
      pool:submit(print, "task"):get()
    ]]))
  end)
end)

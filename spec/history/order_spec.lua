local core = require "mw.core"
local folder = require "spec.support.folder"
local history = require "mw.history"
local kit = require "spec.history.kit"
local mw = require "mw"
local program = require "spec.support.program"

local nap = kit.nap

describe("with a history, the longest task goes first", function()
  local shared
  lazy_setup(function() shared = folder.new() end)
  lazy_teardown(function() local _ <close> = shared end)

  local function is_known(what, work, later)
    it(what, function()
      local bench <close> = kit.bench()
      bench:teach(work)
      assert.same(kit.LONGEST_FIRST, bench:order(later or work))
    end)
  end

  is_known("by its arguments, whether it was mapped or submitted", kit.mapped, function(pool)
    return kit.each(function(seconds) return pool:submit(nap, seconds) end)
  end)

  is_known("by the contents of a table", function(pool)
    local grid = mw.grid { seconds = kit.TIMES, style = { { a = 1, b = 2 } } }
    return pool:map(function(point) return nap(point.seconds) end, grid)
  end)

  is_known("by an argument with cycles", function(pool)
    return kit.each(function(seconds)
      local ring = { seconds = seconds }
      for i = 1, 20 do ring[i] = ring end
      return pool:submit(function(given) return nap(given.seconds) end, ring)
    end)
  end)

  is_known("by what its function captures", function(pool)
    return kit.each(function(seconds) return pool:submit(function() return nap(seconds) end) end)
  end)

  is_known("by its name, though its function and arguments are new", function(pool)
    return kit.each(function(seconds, i)
      return pool:with { name = "t" .. i }:submit(nap, seconds)
    end)
  end, function(pool)
    return kit.each(function(_, i) return pool:with { name = "t" .. i }:submit(mw.clock) end)
  end)

  is_known("by its arguments, if its name is shared", function(pool)
    return kit.mapped(pool:with { name = "all" })
  end)

  local function from_source(comments)
    return function(pool)
      local source = "local kit = ...\n%sreturn function(x)\n%sreturn kit.nap(x) end"
      return pool:map(load(source:format(comments, comments))(kit), kit.TIMES)
    end
  end
  is_known("though the script has new comments", from_source(""), from_source("-- new\n"))

  local functions = {
    function() return nap(0.015) end, function() return nap(0.25) end,
    function() return nap(0.12) end,
  }
  local function called_with(argument)
    return function(pool)
      return kit.each(function(_, i) return pool:submit(functions[i], argument) end)
    end
  end
  is_known("by its function's mean", called_with("old"), called_with("new"))

  is_known("by its command", function(pool, scale)
    -- The command must be the same at every scale, so it reads its seconds from a file.
    local starts = kit.each(function(seconds, i)
      local file = shared:write("nap" .. i, tostring(seconds * (scale or 0)))
      return pool:exec { "sh", "-c", 'date +%s.%N; read s <"$0"; sleep $s', file }
    end)
    for i, future in ipairs(starts) do starts[i] = tonumber(future:get().stdout) end
    return starts
  end)

  it("in a driver", function()
    local bench <close> = kit.bench()
    local function drive(scale)
      return mw.drive(bench:options(scale, {
        state = {}, bound = { min = 0 },
        setup = function(d) for i = 1, 3 do d:add(i) end end,
        work = function(i) return nap(kit.TIMES[i]) end,
        on_result = function(d, i, began) d.state[i] = began end,
      }))
    end
    bench:insist(kit.ALL, function(scale) return select(2, drive(scale)).work_seconds end)
    assert.same(kit.LONGEST_FIRST, kit.order_of((drive(false))))
  end)
end)

describe("a history", function()
  local taught
  lazy_setup(function()
    taught = kit.bench()
    taught:teach(kit.mapped)
  end)
  lazy_teardown(function() local _ <close> = taught end)

  it("changes no order while it is empty", function()
    local bench <close> = kit.bench()
    assert.same(kit.AS_SUBMITTED, bench:order(kit.mapped))
  end)

  it("serves each pattern and objective that goes by time", function()
    assert.same(kit.LONGEST_FIRST, taught:order(kit.mapped, { pattern = "planned" }))
    assert.same({ 1, 3, 2 }, taught:order(kit.mapped, { objective = "latency" }))
    assert.same(kit.LONGEST_FIRST, taught:order(function(pool)
      return kit.mapped(pool:with { deadline = 1000 })
    end, { pattern = "load-balancing", objective = "deadline" }))
  end)

  it("gives way to a cost", function()
    assert.same(kit.AS_SUBMITTED, taught:order(function(pool)
      return kit.each(function(seconds, i)
        return pool:with { cost = 4 - i }:submit(nap, seconds)
      end)
    end))
  end)

  it("follows a change in the work", function()
    local bench <close> = kit.bench()
    local function work(pool)
      return pool:map(function(i)
        local began, lesson = mw.clock(), mw.current().data
        if lesson and i == lesson.slow then mw.sleep(0.4 * lesson.scale) end
        return began
      end, { 1, 2 })
    end
    bench:insist(1.2, function(scale)
      local function teach(slow) return bench:run({ slow = slow, scale = scale }, work) end
      return teach(1) + teach(2) + teach(2)
    end)
    assert.same({ 2, 1 }, bench:order(work))
  end)

  it("finds a long item among tiny ones", function()
    local bench <close> = kit.bench()
    local items = {}
    for i = 1, 300 do items[i] = i end
    local function work(pool)
      return pool:map(function(i) return i == 200 and nap(0.25) or mw.clock() end, items)
    end
    bench:insist(0.25, function(scale) return bench:run(scale, work, { workers = 1 }) end)
    local order = bench:order(work)
    assert.is_true(order[1] == 200 or order[2] == 200)
  end)

  it("learns the bytes of results and of a command's files", function()
    local bench <close> = kit.bench()
    local input, output = bench.home:write("in", ("x"):rep(30000)), bench.home:file("out")
    local pool = mw.pool { workers = 1, history = bench.path }
    pool:with { name = "text" }:submit(string.rep, "x", 50000):get()
    pool:exec { "cat", name = "copy", stdin = input, stdout = output }:get()
    pool:close()
    local stored = history.open(bench.path)
    assert.near(50000, select(3, stored:forecast(core.identify("text"))), 100)
    local _, bytes_in, bytes_out = stored:forecast(core.identify("copy"))
    assert.equal(30000, bytes_in)
    assert.near(30000, bytes_out, 1000)
  end)

  it("learns nothing from tasks that fail, are cancelled or are reused", function()
    local bench <close> = kit.bench()
    local run = program.run_lua([[
      local mw = require "mw"
      local pool = mw.pool { workers = 1, checkpoint = "run.mw" }
      pool:submit(mw.clock):get()
      pool:close()
      pool = mw.pool { workers = 1, checkpoint = "run.mw", history = "times.mwh" }
      pool:submit(mw.clock):get()
      pool:submit(error, "no"):wait()
      pool:exec { "false" }:wait()
      pool:submit(mw.sleep, 60):cancel()
      print(pool:stats().reused)
    ]], { cwd = bench.home.path })
    assert.same({ 0, "1\n" }, { run.status, run.stdout })
    assert.is_nil(bench:read())
  end)
end)

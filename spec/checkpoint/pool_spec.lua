local desk = require "spec.checkpoint.desk"
local probe = require "spec.support.probe"

local POOL = 'local pool <close> = mw.pool { workers = 2, checkpoint = "run.mw" }\n'
local SQUARES = POOL .. [[
  local items = {}
  for i = 1, tonumber(arg[1] or 3) do items[i] = i end
  print(table.concat(pool:map(function(x) return x * x end, items), " "))]]

describe("a pool's checkpoint", function()
  it("says nothing at first, and in one line how much a resume reused", function()
    local place <close> = desk.new()
    assert.same({ "1 4 9", "" }, { place:succeed(SQUARES) })
    assert.same({ "1 4 9 16", "mw: resumed from 'run.mw': reused 3 of 4 results\n" },
      { place:succeed(SQUARES, { args = { "4" } }) })
  end)

  it("says so also if the script leaves the pool open, or exits", function()
    local place <close> = desk.new()
    place:succeed(SQUARES)
    for _, ending in ipairs { "", " os.exit(0)" } do
      local _, said = place:succeed(desk.edit(SQUARES, " <close>", "") .. ending)
      assert.equal("mw: resumed from 'run.mw': reused 3 of 3 results\n", said)
    end
  end)

  it('starts over with resume = "fresh"', function()
    local place <close> = desk.new()
    place:succeed(SQUARES, { args = { "5" } })
    local fresh = desk.edit(SQUARES, "workers = 2", 'workers = 2, resume = "fresh"')
    assert.same({ "1 4 9", "" }, { place:succeed(fresh) })
    assert.equal(3, place:contents().results)
  end)

  it("has a result before the script sees it", function()
    local place <close> = desk.new()
    place:be_killed(SQUARES .. " die()")
    assert.equal(3, place:contents().results)
  end)

  it("serves submit, map and imap alike", function()
    local place <close> = desk.new()
    local start = POOL .. 'local items = { 1, 2.5, "a", ("b"):rep(300), ("c"):rep(70000), { 1 } }\n'
    place:succeed(start .. "pool:map(type, items)")
    for _, use in ipairs {
      "for _, item in ipairs(items) do pool:submit(type, item):get() end",
      "for _ in pool:imap(type, items) do end",
    } do
      assert.equal("6", (place:succeed(start .. use .. " print(pool:stats().reused)")))
    end
  end)

  it("knows a table again, however it was built", function()
    local place <close> = desk.new()
    local script = POOL .. [[
      local t, step = { [true] = 1, [false] = 2, [0.5] = 3, [{}] = 4 }, tonumber(arg[1])
      for i = 1, 101 do
        local n = i * step % 101
        t[n], t[-n], t["key" .. n] = n, n, { n = n, parent = t }
      end
      pool:submit(function(_) return #t end, t):get()
      local shared = pool:share(t)
      pool:submit(function() return #shared:get() end):get()
      print(pool:stats().reused)]]
    assert.same({ "0", "" }, { place:succeed(script, { args = { "1" } }) })
    for _, step in ipairs { "100", "37", "2" } do
      assert.equal("2", (place:succeed(script, { args = { step } })))
    end
  end)

  it("does not confuse values that only look alike", function()
    local place <close> = desk.new()
    local script = POOL .. [[
      local one = {}
      local all = { { 1 }, { 1.0 }, { "1" }, { 0.0 }, { -0.0 }, {}, { n = 1 }, { false },
        { "a", "b" }, { "ab" }, { { 1 } }, { { one, one } }, { { {}, {} } } }
      for i = tonumber(arg[1]), #all, 2 do
        pool:submit(select, "#", table.unpack(all[i], 1, all[i].n)):get()
      end
      print(pool:stats().reused)]]
    assert.equal("0", (place:succeed(script, { args = { "1" } })))
    assert.equal("0", (place:succeed(script, { args = { "2" } })))
    assert.equal("7", (place:succeed(script, { args = { "1" } })))
  end)

  it("keeps equal calls distinct", function()
    local place <close> = desk.new()
    local script = POOL .. [[
      local futures, draws = {}, {}
      for i = 1, tonumber(arg[1]) do futures[i] = pool:submit(math.random, 0) end
      for i, future in ipairs(futures) do draws[i] = future:get() end
      print(table.concat(draws, " "))]]
    local before, seen, count = place:succeed(script, { args = { "5" } }), {}, 0
    local after, said = place:succeed(script, { args = { "8" } })
    assert.matches("reused 5 of 8", said)
    for draw in after:gmatch("%S+") do seen[draw], count = true, count + (seen[draw] and 0 or 1) end
    assert.equal(8, count)
    for draw in before:gmatch("%S+") do assert.is_true(seen[draw]) end
  end)

  it("tries failures and crashes again", function()
    local place <close> = desk.new()
    local script = POOL .. [[
      local results = pool:with { keep_going = true, max_crashes = 1 }:map(function(x)
        if x == 1 or io.open("mended") then return x end
        return x == 2 and error("broken") or os.exit(3)
      end, { 1, 2, 3 })
      print(results[1], results[2], results[3], pool:stats().reused)]]
    assert.equal("1\tnil\tnil\t0", (place:succeed(script)))
    place:write("mended", "")
    assert.equal("1\t2\t3\t1", (place:succeed(script)))
  end)

  it("warns once of keys that cannot be ordered, and computes just those tasks again", function()
    local place <close> = desk.new()
    local script = POOL .. [[
      local set = { [{}] = 1, [{}] = 2 }
      local shared = pool:share(set)
      pool:map(type, { set, {}, set })
      pool:submit(type, pool:submit(function() return { type(set) } end)):get()
      pool:submit(function() return type(shared:get()) end):get()
      print(pool:stats().reused)]]
    for _, reused in ipairs { "0", "1" } do
      local output, said = place:succeed(script)
      assert.equal(reused, output)
      assert.equal(1, select(2, said:gsub("keys cannot be ordered", "")))
    end
  end)

  it("keeps the type, bits and count of results", function()
    local place <close> = desk.new()
    place:write("class.lua", "local Class = {}; Class.__index = Class; return Class")
    local script = POOL .. [[
      local function values()
        return 1, 1.0, math.mininteger, math.maxinteger, -0.0, 0 / 0, 1 / 0, "a\0b", false, nil
      end
      local function show(...)
        local all = table.pack(...)
        for i = 1, all.n do
          local v = all[i]
          all[i] = math.type(v) == "float" and ("%q"):format(("d"):pack(v)) or ("%q"):format(v)
        end
        return table.concat(all, " ")
      end
      assert(show(pool:submit(values):get()) == show(values()))
      assert(show(pool:submit(function() return nil, 2, nil end):get()) == "nil 2 nil")
      assert(show(pool:submit(function() end):get()) == "")
      assert(pool:map(function() return nil end, { 1, 2 }).n == 2)
      local ring, add = pool:submit(function(n)
        local t = setmetatable({}, require "class")
        t.next = t
        return t, function(x) return x + n end
      end, 5):get()
      assert(ring.next == ring and getmetatable(ring) == require "class" and add(1) == 6)
      print(pool:stats().reused)]]
    assert.equal("0", (place:succeed(script)))
    assert.equal("6", (place:succeed(script)))
  end)

  it("gives seeded tasks the numbers of an undisturbed run, and another seed others", function()
    local place <close> = desk.new()
    local script = [[
      local pool <close> = mw.pool { workers = 2, seed = tonumber(arg[1]), checkpoint = arg[2] }
      local function draw() return math.random(0) end
      for round = 1, 4 do
        print(pool:submit(draw):get(), table.unpack(pool:map(draw, { 0, 0, 0 })))
        if round == tonumber(arg[3]) then die() end
      end]]
    local undisturbed = place:succeed(script, { args = { "7" } })
    place:be_killed(script, { args = { "7", "run.mw", "2" } })
    local resumed, said = place:succeed(script, { args = { "7", "run.mw" } })
    assert.equal(undisturbed, resumed)
    assert.matches("reused 8 of 16", said)
    assert.matches("reused 0 of 16", select(2, place:succeed(script, { args = { "8", "run.mw" } })))
  end)

  it("has what was done when Ctrl-C ends the script", function()
    local place <close> = desk.new()
    local script = POOL .. [[
      for i, square in pool:imap(function(x)
        while x > 3 and not io.open("go") do mw.sleep(0.01) end
        return x * x
      end, { 1, 2, 3, 4 }) do
        print(square)
        io.stdout:flush()
      end]]
    local child <close> = place:start(script)
    child:await_output("9\n")
    probe.kill(child.pid, "sigint")
    assert.equal(1, child:finish().status)
    assert.matches("interrupted", child.stderr)
    place:write("go", "")
    assert.same({ "1\n4\n9\n16", "mw: resumed from 'run.mw': reused 3 of 4 results\n" },
      { place:succeed(script) })
  end)
end)

local desk = require "spec.checkpoint.desk"
local probe = require "spec.support.probe"

local edit = desk.edit

-- With an argument, it dies on that result. A snapshot follows the second.
local SUM = [[
  local power = 2
  local state, stats = mw.drive {
    workers = 1, checkpoint = "run.mw", checkpoint_every = { seconds = 1e6 },
    state = { sum = 0, count = 0 },
    init = function() return "init" end, seed = 1, version = 1,
    on_worker = function() return "enrolled" end,
    setup = function(d)
      print("setup")
      for i = 1, 6 do d:add(i) end
    end,
    work = function(x) return math.tointeger(x ^ power) + require "offset" end,
    on_result = function(d, _, result)
      d.state.sum, d.state.count = d.state.sum + result, d.state.count + 1
      if d.state.count == 2 then d:checkpoint() end
      if d.state.count == tonumber(arg[1]) then die() end
    end,
  }
  print(state.sum, stats.done)]]

local function with(option) return edit(SUM, "workers = 1,", "workers = 1, " .. option .. ",") end

local function half_done()
  local place = desk.new()
  place:write("offset.lua", "return 0")
  place:be_killed(SUM, { args = { "4" } })
  return place
end

describe("a resumed driver", function()
  it("skips setup, counts each result once, and says in one line what it reuses", function()
    local place <close> = half_done()
    local output, said = place:succeed("-- A comment.\n" .. SUM)
    assert.equal("91\t6", output)
    assert.matches("^mw: resuming from 'run.mw': reusing 2 results in the saved state and up to"
      .. " [234] stored since\n$", said)
  end)

  it("returns at once if it had finished, with no worker and no callback", function()
    local place <close> = half_done()
    place:succeed(SUM)
    local idle = with('command = { "/bin/false" }, on_cycle = error')
    assert.same({ "91\t6", "mw: 'run.mw' holds a finished run: reused all its 6 results\n" },
      { place:succeed(idle, { args = { "1" } }) })
  end)

  for _, change in ipairs {
    { "work", "x ^ power", "x ^ power + 1" },
    { "what work captures", "power = 2", "power = 3" },
    { "init", '"init"', '"other"' },
    { "seed", "seed = 1", "seed = 2" },
    { "version", "version = 1", "version = 2" },
    { "a module that work requires", "power = 2", "power = 2", "return 1" },
  } do
    it("refuses a change of " .. change[1] .. ", and says how to go on", function()
      local place <close> = half_done()
      local before = place:read()
      place:write("offset.lua", change[4] or "return 0")
      assert.matches('script.lua:%d+: .*\'work\' has changed.*resume = "fresh".*resume = "force"',
        place:fail(edit(SUM, change[2], change[3])))
      assert.equal(before, place:read())
    end)
  end

  it('starts over with resume = "fresh"', function()
    local place <close> = half_done()
    assert.same({ "setup\n441\t6", "" },
      { place:succeed(edit(with('resume = "fresh"'), "power = 2", "power = 3")) })
  end)

  it('keeps the state, and runs the open tasks by the new work, with resume = "force"', function()
    local place <close> = half_done()
    local output = place:succeed(edit(with('resume = "force"'), "power = 2", "power = 3"))
    assert.equal(1 + 4 + 27 + 64 + 125 + 216 .. "\t6", output)
  end)

  it("warns of a changed on_worker, and goes on", function()
    local place <close> = half_done()
    local output, said = place:succeed(edit(SUM, '"enrolled"', '"other"'))
    assert.equal("91\t6", output)
    assert.matches("'on_worker' has changed", said)
  end)

  it("tries again the task whose failure stopped it, once for each result", function()
    local place <close> = desk.new()
    local script = edit(SUM, 'require "offset"', '(x == 5 and assert(io.open("ok")) and 0 or 0)')
    assert.matches("ok: No such file", place:fail(script))
    place:write("ok", "")
    assert.equal("91\t6", (place:succeed(script)))
  end)

  it("counts once the result in whose callback Ctrl-C came", function()
    local place <close> = desk.new()
    place:write("offset.lua", "return 0")
    local script = edit(SUM, "die()", "print('waiting') io.stdout:flush() mw.sleep(1000)")
    local child <close> = place:start(script, { args = { "4" } })
    child:await_output("waiting")
    probe.kill(child.pid, "sigint")
    assert.equal(1, child:finish().status)
    assert.equal("91\t6", (place:succeed(script)))
  end)

  it("draws the seeded numbers of an undisturbed run, in tasks that tasks spawn", function()
    local place <close> = desk.new()
    local script = [[
      local left = tonumber(arg[2])
      print(mw.drive {
        workers = 2, seed = 5, checkpoint = arg[1], checkpoint_every = { tasks = 4 },
        state = { sum = 0 },
        setup = function(d) d:add(4) end,
        work = function() return math.random(1 << 40) end,
        on_result = function(d, depth, draw)
          d.state.sum = d.state.sum + draw
          for _ = 1, depth > 0 and 2 or 0 do d:add(depth - 1) end
          left = left and left - 1
          if left == 0 then die() end
        end,
      }.sum)]]
    for _ = 1, 2 do place:be_killed(script, { args = { "run.mw", "10" } }) end
    assert.equal(place:succeed(script), (place:succeed(script, { args = { "run.mw" } })))
  end)

  it("has its state with cycles, classes and the bound with its witness", function()
    local place <close> = desk.new()
    place:write("class.lua", "local Class = {}; Class.__index = Class; return Class")
    local script = [[
      local Known = {}
      mw.register("Known", Known)
      local state, _, bound = mw.drive {
        workers = 1, checkpoint = "run.mw", bound = { max = 0 },
        setup = function(d)
          d.state = { a = setmetatable({}, require "class"), b = setmetatable({}, Known), c = 1.0 }
          d.state.self, d.state.bound = d.state, d.bound
          d:add(7)
        end,
        work = function(x) mw.current().bound:offer(x, { tour = x }) end,
        on_result = function() if arg[1] then die() end end,
      }
      assert(getmetatable(state.a) == require "class" and getmetatable(state.b) == Known)
      assert(state.self == state and state.bound == bound)
      print(state.c, bound:get(), select(2, bound:best()).tour)]]
    place:be_killed(script, { args = { "die" } })
    assert.equal(1, place:contents().results)
    for _ = 1, 2 do assert.equal("1.0\t7\t7", (place:succeed(script))) end
  end)

  -- The first run has no result, since it dies as its worker arrives.
  local QUEUE = [[
    print(table.concat(mw.drive {
      workers = 1, transport = "inline", checkpoint = "run.mw", order = %s,
      setup = function(d) %s end,
      on_worker = function(_, worker)
        if arg[1] then die() end
        worker:join("g", "G")
      end,
      work = function(x) return x end,
      on_result = function(d, _, x) table.insert(d.state, x) end,
    }, " "))]]
  local ADD = "for _, x in ipairs { 2, 4, 1, 3 } do d:add(x) end "

  for _, row in ipairs {
    { "FIFO order", '"fifo"', ADD, "2 4 1 3" },
    { "LIFO order", '"lifo"', ADD, "3 1 4 2" },
    { "order by key", "{ lowest = math.abs }", ADD, "1 2 3 4" },
    { "order after reorder", '"fifo"', ADD .. "d:reorder { highest = function(x) return x end }",
      "4 3 2 1" },
    { "order after a reorder to FIFO", "{ lowest = math.abs }", ADD .. "d:reorder 'fifo'",
      "2 4 1 3" },
    { "priorities", '"fifo"', ADD .. "d:add(9, { priority = 1 })", "9 2 4 1 3" },
    { "queue without what was pruned or cancelled", "{ lowest = math.abs }",
      ADD .. "d:prune(3) d:add(0):cancel()", "1 2" },
    { "tasks' changed groups", '"fifo"', "d:add(1, { groups = 'none' }):join('g')", "1" },
  } do
    it("has its " .. row[1], function()
      local place <close> = desk.new()
      local script = QUEUE:format(row[2], row[3])
      place:be_killed(script, { args = { "die" } })
      local output, said = place:succeed(script)
      assert.equal(row[4], output)
      assert.matches("resuming", said)
    end)
  end

  it("has its tasks' options", function()
    local place <close> = desk.new()
    local script = [[
      mw.drive {
        workers = 1, checkpoint = "run.mw",
        setup = function(d)
          d:add({ name = "retried" }, { retries = 2 })
          d:add({ name = "grouped" }, { groups = "none" })
        end,
        on_worker = function() if arg[1] then die() end end,
        work = function() error("no") end,
        on_failure = function(_, task, why) print(task.name, why.kind, why.attempts) end,
      }]]
    place:be_killed(script, { args = { "die" } })
    local output = place:succeed(script)
    assert.matches("retried\terror\t3", output)
    assert.matches("grouped\tunschedulable", output)
  end)
end)

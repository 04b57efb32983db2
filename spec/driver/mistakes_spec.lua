local kit = require "spec.driver.kit"
local mw = require "mw"

local function refuses(part, call)
  local problem = kit.raised(call)
  kit.contains(part, problem)
  kit.contains(("mistakes_spec.lua:%d:"):format(debug.getinfo(call, "S").linedefined), problem)
end

local function in_setup(order, body)
  mw.drive { transport = "inline", order = order, work = tostring, setup = body }
end

describe("a mistake is refused at the caller's line", function()
  it("in a driver's options", function()
    refuses("table of options expected, got nil", function() mw.drive() end)
    refuses("option 'work' is missing", function() mw.drive {} end)
    for _, case in ipairs {
      { "on_results", print, "did you mean 'on_result'?" },
      { "work", 1, "bad option 'work' to 'drive' (function expected, got 1)" },
      { "on_lost", true, "bad option 'on_lost'" },
      { "workers", -1, "bad option 'workers'" },
      { "retries", "two", "bad option 'retries'" },
      { "order", "random", '"fifo", "lifo"' },
      { "order", { lowest = 1 }, "bad option 'order'" },
      { "order", { lowest = print, highest = print }, "bad option 'order'" },
      { "bound", 5, "{ min = number } or { max = number }" },
      { "bound", { min = 0 / 0 }, "bad option 'bound'" },
      { "checkpoint_every", { minutes = 1 }, "bad option 'checkpoint_every'" },
      { "keep_going", true, "'keep_going' to 'drive' (a driver does not take it)" },
      { "after", {}, "'after' to 'drive' (a driver does not take it)" },
    } do
      refuses(case[3], function() mw.drive { work = tostring, [case[1]] = case[2] } end)
    end
  end)

  it("in what work captures", function()
    local log = { file = io.stdout }
    refuses("log.file", function() mw.drive { work = function() return log end } end)
  end)

  it("in a task, which leaves the run as it was", function()
    in_setup("fifo", function(d)
      local future = d.pool:submit(os.time)
      future:wait()
      refuses("bad argument #1 to 'add' (task expected, got nil)", function() d:add() end)
      refuses("task expected", function() d:add(future) end)
      refuses("log", function() d:add { log = io.stdout } end)
      refuses("stays on the master", function() d:add { d } end)
      refuses("bad argument #2 to 'add' (table of options", function() d:add(1, "gpu") end)
      refuses("did you mean 'groups'?", function() d:add(1, { group = "gpu" }) end)
      refuses("bad option 'priority' to 'add'", function() d:add(1, { priority = "high" }) end)
      refuses("a driver does not take it", function() d:add(1, { ordered = false }) end)
      refuses("it is an option of the whole driver", function() d:add(1, { seed = 1 }) end)
      refuses("use 'd:add(...)'", function() d.add(1) end)
      assert.same({ queued = 0, running = 0, done = 0, failed = 0, pruned = 0 }, d:counts())
    end)
  end)

  it("in keys and orders", function()
    in_setup("lifo", function(d)
      refuses("'prune' needs an order by key", function() d:prune(1) end)
      refuses("'best_key' needs an order by key", function() d:best_key() end)
      refuses("bad argument #1 to 'reorder'", function() d:reorder("best") end)
    end)
    in_setup({ lowest = function(task) return task.key end }, function(d)
      refuses("must return a number, not nil", function() d:add {} end)
      refuses("must return a number", function() d:add { key = 0 / 0 } end)
      refuses('number expected, got "1"', function() d:prune("1") end)
      refuses("bad argument #1 to 'prune'", function() d:prune(0 / 0) end)
    end)
  end)

  it("in the use of a handle", function()
    in_setup("fifo", function(d)
      local handle = d:add(1)
      refuses("string or integer expected, got 1.5", function() handle:join(1.5) end)
      refuses("string or integer expected, got nil", function() handle:leave() end)
      refuses("use 'task:cancel(...)'", function() handle.cancel() end)
      refuses("handle of a driver's task", function() d:add { handle } end)
    end)
  end)

  it("in adding to a run that is over", function()
    local late
    in_setup("fifo", function(d) late = d end)
    refuses("closed", function() late:add(1) end)
    assert.equal(0, late:counts().queued)
  end)

  it("in the use of a bound", function()
    local pool <close> = mw.pool { transport = "inline" }
    local bound = pool:bound { min = 10 }
    refuses("{ min = number } or { max = number } expected", function() pool:bound() end)
    refuses("bad argument #1 to 'bound'", function() pool:bound { min = 1, max = 2 } end)
    refuses('number expected, got "1"', function() bound:offer("1") end)
    refuses("bad argument #1 to 'offer'", function() bound:offer(0 / 0) end)
    refuses("the witness", function() bound:offer(1, { io.stdout }) end)
    for _, verb in ipairs { "get", "best", "offer" } do
      refuses(("use 'bound:%s(...)'"):format(verb), function() bound[verb](1) end)
    end
    assert.equal(10, bound:get())
  end)
end)

local await = require "spec.support.await"
local kit = require "spec.api.kit"
local mw = require "mw"
local signals = require "spec.api.signals"

-- Quick tasks teach the pool to send many ahead. Then one of the same function blocks, and only
-- ends once all those behind it have run.
describe("tasks sent ahead of one that blocks", function()
  local function task_for(flags)
    return function(x)
      if x == "blocks" then
        flags:raise("blocked")
        flags:await("go")
      elseif type(x) == "string" then
        flags:log(x)
      end
      return x
    end
  end

  it("go to a worker that is idle", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 1 }
    local task, futures = task_for(flags), {}
    pool:map(task, kit.range(5000))
    local blocker = pool:submit(task, "blocks")
    for i = 1, 50 do futures[i] = pool:submit(task, i) end
    flags:await("blocked")
    pool:resize(2)
    for i, future in ipairs(futures) do assert.equal(i, future:get()) end
    assert.is_false(blocker:wait(0))
    flags:raise("go")
    blocker:get()
  end)

  it("are split off a map, down to single items", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 2 }
    local items, count = kit.range(20000), 0
    items[15000] = "blocks"
    for _, value in pool:with { ordered = false }:imap(task_for(flags), items) do
      count = count + 1
      if (value == "blocks") ~= (count == #items) then error("out of turn: " .. value) end
      if count == #items - 1 then flags:raise("go") end
    end
    assert.equal(#items, pool:stats().done)
  end)

  it("give way to more urgent work", function()
    local flags <close> = signals.new()
    local pool <close> = mw.pool { workers = 1 }
    local task, ballast = task_for(flags), ("x"):rep(4000)
    pool:map(task, kit.range(5000))
    local before = pool:stats()
    pool:submit(task, "blocks")
    local ordinary = pool:submit(task, "ordinary", ballast)
    flags:await("blocked")
    pool:with { priority = 1 }:submit(task, "urgent")
    pool:poll()
    await("the recall", function()
      local now = pool:stats()
      local was_sent_ahead = now.bytes_sent - before.bytes_sent >= #ballast
      return not was_sent_ahead or now.recalled > before.recalled
    end)
    flags:raise("go")
    ordinary:get()
    assert.equal("urgent ordinary", flags:logged())
  end)
end)

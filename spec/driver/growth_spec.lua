local kit = require "spec.driver.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local scenario = require "spec.support.scenario"

describe("a driver's memory #plain", function()
  it("stays flat over a long run that adds, prunes and cancels", function()
    scenario.run(function()
      local live = {}
      mw.drive {
        workers = 1,
        order = { lowest = function(task) return task.key end },
        bound = { max = 0 },
        on_worker = function(_, worker) worker:join("all") end,
        setup = function(d)
          d:add { key = 1e9 } -- it stays open, and the oldest, to the end
          for key = 1, 200 do d:add { key = key } end
        end,
        work = function(task) mw.current().bound:offer(task.key, task) end,
        on_result = function(d, task)
          local done = d:counts().done
          if done == 3000 or done == 30000 then
            for _ = 1, 3 do collectgarbage() end
            table.insert(live, 1024 * collectgarbage("count"))
          end
          if done == 30000 then d:stop() end
          d:add { key = task.key + 200 }
          d:add { key = 2e9 }
          if done % 10 == 0 then d:add({ key = 3e9 }, { groups = "all" }):cancel() end
          assert(d:prune(2e9) == 1 and d:best_key())
        end,
      }
      assert(live[2] < live[1] + (1 << 20), ("%d bytes grew to %d"):format(live[1], live[2]))
      assert(probe.peak_memory("self") < 32 << 20, probe.peak_memory("self"))
    end)
  end)
end)

describe("the cost of prune and best_key", function()
  -- In hundreds of Lua instructions, for `size` rounds on a queue of that size.
  local function cost(size)
    local hundreds = 0
    mw.drive {
      transport = "inline", workers = 1, work = tostring, order = { lowest = tonumber },
      setup = function(d)
        kit.adding(kit.shuffled(size, 6))(d)
        local hook = table.pack(debug.gethook())
        debug.sethook(function() hundreds = hundreds + 1 end, "", 100)
        for round = 1, size do
          local best = d:add(-round)
          d:add(round / 2 + size)
          d:prune(size + 1 - round // 2)
          d:best_key()
          if round % 2 == 0 then best:cancel() end
        end
        debug.sethook(table.unpack(hook, 1, hook[1] and hook.n or 0))
        d:stop()
      end,
    }
    return hundreds
  end

  it("does not grow with the square of the queue", function()
    assert.is_true(cost(4000) < 2 * 16 * cost(250))
  end)
end)

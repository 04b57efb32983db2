-- Maps that are split, recalled and retried, over groups, with a bound and a worker's set-up.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local pool <close> = mw.pool {
  workers = 2, transport = arg[1], pattern = arg[2],
  benchmark = function() return 2 end,
  on_worker = function(worker)
    worker:join("heavy", { factor = 3 })
    return { offset = 1 }
  end,
  init = function(data) return data.offset end,
}

script.answer(function()
  local items, sum, length = {}, 0, 0
  for i = 1, 60 do items[i] = i end
  local best = pool:bound { max = 0 }
  for _, value in ipairs(pool:with { groups = "heavy", retries = 1, cost = 1 }:map(function(x)
    local current = mw.current()
    if x == 20 and current.attempt == 1 then error("once more") end
    if x == 5 then mw.sleep(0.01) end
    if x % 20 == 10 then best:offer(x, { item = x }) end
    return x * current.groups.heavy.factor + current.data
  end, items)) do sum = sum + value end
  for _, row in pool:imap(function(n) return { ("x"):rep(100 * n) } end, { 1, 2, 3, 4 }) do
    length = length + #row[1]
  end
  local value, witness = best:best()
  return sum, length, value, witness.item
end)

-- Tasks inside tasks, some of which are stolen, and some of which are for another group.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local count = 0
local pool <close> = mw.pool {
  workers = 2,
  on_worker = function(worker)
    count = count + 1
    worker:join(count % 2 == 1 and "odd" or "even")
  end,
}

local function sum(first, last)
  if first == last then
    mw.sleep(0.003)
    return first
  end
  local middle = (first + last) // 2
  local left, right = mw.submit(sum, first, middle), mw.submit(sum, middle + 1, last)
  return mw.submit(function(a, b) return a + b end, left, right):get()
end

script.answer(function()
  pool:wait_for(2)
  return pool:submit(sum, 1, 6):get(), pool:submit(function()
    local function echo(n) return ("y"):rep(n) end
    return #table.concat(mw.with { groups = "odd" }:map(echo, { 20, 30 }))
      + #mw.with { groups = "even" }:submit(echo, 40):get()
  end):get()
end)

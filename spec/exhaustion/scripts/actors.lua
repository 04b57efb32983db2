-- An actor that the master and tasks call.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local Tally = {}
Tally.__index = Tally

function Tally:add(amount)
  self.total = self.total + amount
  return { total = self.total, padding = ("-"):rep(40) }
end

local pool <close> = mw.pool { workers = 2, transport = arg[1] }

script.answer(function()
  local start = pool:submit(function() return 100 end)
  local tally <close> = pool:actor(function(n) return setmetatable({ total = n }, Tally) end, start)
  local first = tally:add(1)
  local second = tally:add(pool:submit(function(x) return x.total end, first))
  local attempts = pool:map(function(x)
    tally:add(x):get()
    return mw.current().attempt
  end, { 1, 2 })
  local total = tally:add(0):get().total
  -- A task that runs again calls again.
  return second:get().total, total == 205 or total > 205 and attempts[1] + attempts[2] > 2
end)

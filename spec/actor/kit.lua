-- A class that travels by name, for scenarios.
local mw = require "mw"

local Counter = {}
Counter.__index = Counter

local kit = { Counter = Counter }

function kit.counter(start) return setmetatable({ count = start or 0 }, Counter) end

function Counter:add(amount)
  self.count = self.count + amount
  return self.count
end

function Counter.pid() return mw.current().pid end
function Counter.call(_, fn, ...) return fn(...) end

-- Nil if it succeeds.
function kit.failure(future)
  future:wait()
  return future:error()
end

return kit

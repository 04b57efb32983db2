-- Tasks on a remote worker, with its own group, a large shared value and a checkpoint.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local pool <close> = mw.pool { workers = 0, listen = arg[1], checkpoint = "run.mw", lost_after = 3 }
script.await_station(pool)

script.answer(function()
  pool:wait_for(1)
  local text, best = pool:share(("mwlua "):rep(2000)), pool:bound { max = 0 }
  local lengths = pool:with { groups = "far" }:map(function(n)
    best:offer(n, "witness")
    if n == 1 then io.write("printed\t" .. ("!"):rep(300) .. "\n") end
    return #text:get() * n
  end, { 1, 2, 3 })
  local site = pool:submit(function() return mw.current().site end):get()
  return lengths[1] + lengths[2] + lengths[3], site, best:best()
end)

-- A team's messages and collectives.
local mw = require "mw"
local script = require "spec.exhaustion.script"

local pool <close> = mw.pool { workers = 2 }

script.answer(function()
  return table.unpack(pool:team(2, function(comm)
    return comm:allreduce(comm.rank, function(a, b) return a + b end)
  end):get())
end)

-- A host of two workers, and a task that needs all of it.
local actors = require "spec.actor.kit"
local mw = require "mw"
local probe = require "spec.support.probe"
local remote = require "spec.remote.kit"

local rivals = { KINDS = { "team", "cores", "memory" } }

function rivals.worker() return mw.current().worker end

-- Calls `need` in a task of the group "near", once the variant's rival waits for its worker.
function rivals.run(need, meanwhile)
  local key = remote.key()
  local pool <close> = mw.pool {
    workers = 0, listen = "tcp://127.0.0.1:0", key_file = key,
    on_worker = function(worker) worker:join(worker.id == 1 and "near" or "far") end,
  }
  local host <close> = remote.start_mw {
    "worker", pool.address, "--slots", 2, "--memory", "2G", "--key-file", key,
  }
  assert(pool:wait_for(2))
  local actor = pool:with { groups = { "near" } }:actor(actors.counter)
  remote.get(actor:pid())
  local parent = pool:with { groups = { "near" }, memory = "1G" }:submit(function()
    probe.mark("begun")
    probe.await_mark("rival")
    return need(actor)
  end)
  probe.await_mark("begun")
  local urgent = pool:with { priority = 1 }
  local rival = remote.variant == "team" and urgent:team(2, os.clock)
    or urgent:with(remote.variant == "cores" and { cores = 2 } or { memory = "2G" })
      :submit(os.clock)
  if meanwhile then meanwhile(pool, actor) end
  pool:poll()
  probe.mark("rival")
  local result = remote.get(parent)
  remote.get(rival)
  host:kill("sigterm")
  host:finish()
  return result
end

return rivals

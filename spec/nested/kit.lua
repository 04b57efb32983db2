-- Ways for a scenario's tasks to make sure that their children run elsewhere.
local mw = require "mw"
local probe = require "spec.support.probe"

local kit = {}

-- A pool whose workers are all ready.
function kit.pool(options)
  local pool = mw.pool(options)
  assert(pool:wait_for(options.workers))
  return pool
end

local submitted = 0

-- In a task: submits `fn(...)`, and returns its future once another worker has begun it. A wait for
-- a mark is no wait of mwlua's, so the task cannot run the child itself.
function kit.elsewhere(view, fn, ...)
  submitted = submitted + 1
  local name = ("begun-%d-%d"):format(mw.current().pid, submitted)
  local future = (view or mw.with {}):submit(function(...)
    probe.mark(name)
    return fn(...)
  end, ...)
  probe.await_mark(name)
  return future
end

function kit.for_ever()
  while true do mw.sleep(1) end
end

return kit

-- usage: master.lua MODE TRANSPORT LOST_AFTER [ADDRESS]
-- A master of the soak. It does the job of each line "KIND NUMBER SALT" of its input, and prints
-- "result NUMBER ID VALUE LIFE" for each result and then "done NUMBER".
local mw = require "mw"
local jobs = require "spec.soak.jobs"

local mode, transport, lost_after, address = ...

local function say(...)
  io.write(table.concat({ ... }, " "), "\n")
end

local function orders()
  local kind, number, salt = (io.read() or ""):match("^(%a+) (%d+) (%d+)$")
  return kind and {
    kind = kind, number = tonumber(number), salt = tonumber(salt),
    accept = function(id, value, life)
      say("result", number, id, value, life or "-")
      if life then io.flush() end
    end,
    finish = function()
      -- Twice, for what finalizers hold. The conductor then measures what is kept, not garbage.
      collectgarbage()
      collectgarbage()
      say("done", number)
      io.flush()
    end,
  }
end

local function options()
  return {
    workers = address and 0 or transport ~= "inline" and 2 or nil,
    transport = not address and transport or nil,
    listen = address,
    lost_after = tonumber(lost_after),
    checkpoint = mode ~= "steady" and "checkpoint" or nil,
  }
end

-- One worker is spared all faults, so that it lives long enough to show a leak. It stays out of
-- teams and nested tasks too, where another's death would restart it.
local function steady_pool()
  local chosen, elder = options(), nil
  if transport == "inline" then return mw.pool(chosen) end
  chosen.workers = address and 0 or 3
  function chosen.on_worker(worker)
    if not elder and worker.job ~= "mortal" then
      elder = worker.id
      say("elder", worker.pid)
      io.flush()
    end
    if worker.id ~= elder then worker:join("young") end
  end
  return mw.pool(chosen), "young"
end

if mode == "cycling" then return jobs.cycles(options(), orders) end

local pool, groups
if mode == "steady" then pool, groups = steady_pool() end
for order in orders do
  if jobs.alone[order.kind] then
    jobs.alone[order.kind](options(), order.salt, order.accept)
  else
    pool = pool or mw.pool(options())
    jobs.on_pool[order.kind](pool, order.salt, order.accept, groups)
  end
  order.finish()
end
if pool then assert(pool:close() == 0, "tasks were left open") end

-- The faults. Each gets a rig, the process that has just given a cue, and a source of fractions.
-- It returns false if it cannot strike there, or else a function that waits and then repairs.
local loop = require "spec.soak.loop"
local rigs = require "spec.soak.rig"

local faults = {}

local function past_lost_after(random) return rigs.LOST_AFTER * (1.1 + 0.6 * random()) end

local function pick(list, random) return list[1 + math.floor(#list * random())] end

local function kill_part(rig, part, random)
  if part.child.status or not rig:signal(part.child.pid, "sigkill") then return false end
  part.is_killed = true
  rig:note("fault", "killed the " .. part.name)
  return function()
    loop.wait(60, function() return part.child.status and part.child.is_read end)
    if rig.transport == "inline" then rig:forgive_leftovers() end
    -- Mostly at once, and sometimes after the others have given it up.
    loop.sleep(random() < 0.25 and past_lost_after(random) or 0.3 * random())
    if not rig.is_closed then rig:start(part) end
  end
end

local function freeze(rig, pid, name, random)
  if not rig:signal(pid, "sigstop") then return false end
  rig:note("fault", ("froze %s %d"):format(name, pid))
  return function()
    loop.sleep(past_lost_after(random))
    rig:signal(pid, "sigcont")
  end
end

function faults.kill(rig, pid)
  if pid == rig.elder or not rig:signal(pid, "sigkill") then return false end
  rig:note("fault", "killed worker " .. pid)
  return function() end
end

function faults.freeze(rig, pid, random)
  return pid ~= rig.elder and freeze(rig, pid, "worker", random)
end

function faults.kill_host(rig, _, random)
  local mortals = {}
  for _, host in ipairs(rig.hosts) do mortals[#mortals + 1] = host.is_mortal and host or nil end
  return kill_part(rig, pick(mortals, random), random)
end

function faults.freeze_host(rig, _, random)
  local host = pick(rig.hosts, random)
  return freeze(rig, host.child.pid, "the " .. host.name, random)
end

function faults.cut(rig, _, random)
  local link, is_silent = pick(rig.links, random), random() < 0.5
  local seconds = random() < 0.5 and past_lost_after(random) or 0.5 * random()
  link.cut(is_silent)
  rig:note("fault", ("cut %s for %.1f s"):format(link.near, seconds))
  return function()
    loop.sleep(seconds)
    if not rig.is_closed then link.mend() end
  end
end

function faults.restart(rig, _, random) return kill_part(rig, rig.master, random) end

return faults

-- What Linux's /proc says about a process.
local shell = require "shell"

local proc = {}

---@param field string
---@param pid? integer
---@return integer
local function bytes_of(field, pid)
  local file <close> = assert(io.open(("/proc/%s/status"):format(pid or "self")))
  return tonumber(file:read("a"):match(field .. ":%s*(%d+) kB")) * 1024
end

---@param pid? integer by default, this process
---@return integer bytes
function proc.resident(pid) return bytes_of("VmRSS", pid) end

---@return integer bytes the most that this process has had resident
function proc.peak() return bytes_of("VmHWM") end

---@return integer
function proc.own_pid()
  local file <close> = assert(io.open("/proc/self/stat"))
  return file:read("n")
end

---@param pid integer
---@return number seconds of CPU that its threads have used
function proc.cpu_seconds(pid)
  -- schedstat counts nanoseconds. The 10 ms ticks in stat are too coarse for an idle process,
  -- and serve only where the kernel has nothing better.
  local threads, total = shell.run(("cat /proc/%d/task/*/schedstat"):format(pid)), 0
  for nanoseconds in (threads or ""):gmatch("(%d+) %d+ %d+") do total = total + nanoseconds end
  if total > 0 then return total / 1e9 end
  local file <close> = assert(io.open(("/proc/%d/stat"):format(pid)))
  local user, system = file:read("a"):match(".*%) " .. ("%S+ "):rep(11) .. "(%d+) (%d+)")
  return (user + system) / 100
end

return proc

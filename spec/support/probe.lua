-- Looks at processes through /proc, and lets those of one scenario signal each other by marks.
local await = require "spec.support.await"
local uv = require "spec.support.uv"

local probe = {}

local function read(path)
  local file <close> = io.open(path, "rb")
  return file and file:read("a") or ""
end

-- ThreadSanitizer leaves a file in TMPDIR if a process is killed as it starts.
function probe.list(path)
  local names = {}
  for name in uv.fs_scandir_next, (assert(uv.fs_scandir(path))) do
    if not name:find("^tsan%.rodata%.%d+$") then names[#names + 1] = name end
  end
  return names
end

-- A field of /proc/PID/status, or nil if there is no such process.
function probe.status(pid, field)
  return read(("/proc/%s/status"):format(pid)):match("\n" .. field .. ":%s*(%w+)")
end

-- A zombie counts as dead: in a container, nothing may ever reap an orphan.
function probe.is_alive(pid) return not (probe.status(pid, "State") or "X"):find("[ZX]") end

function probe.await_end(pid)
  await(("process %d to end"):format(pid), function() return not probe.is_alive(pid) end)
end

function probe.kill(pid, signal) assert(uv.kill(pid, signal or "sigkill")) end

function probe.freeze(pid)
  probe.kill(pid, "sigstop")
  await("it to stop", function() return probe.status(pid, "State") == "T" end)
end

function probe.thaw(pid) probe.kill(pid, "sigcont") end

function probe.peak_memory(pid) return 1024 * tonumber(probe.status(pid, "VmHWM")) end

local function processes_where(condition)
  local found = {}
  for _, name in ipairs(probe.list("/proc")) do
    if name:find("^%d+$") and condition(name) then found[#found + 1] = tonumber(name) end
  end
  return found
end

-- The live processes that have inherited this folder as their TMPDIR.
function probe.processes_in(folder)
  return processes_where(function(pid)
    local variables = "\0" .. read(("/proc/%s/environ"):format(pid))
    return variables:find(("\0TMPDIR=%s\0"):format(folder), 1, true)
  end)
end

function probe.pool_folders_in(folder)
  local found = {}
  for _, name in ipairs(probe.list(folder)) do found[#found + 1] = name:match("^mw%-.*") end
  return found
end

-- All that a pool could leave behind in this process. Zombies count among the children.
function probe.holdings()
  local own = tostring(math.tointeger(uv.os_getpid()))
  return {
    descriptors = #probe.list("/proc/self/fd"),
    threads = #probe.list("/proc/self/task"),
    children = processes_where(function(pid) return probe.status(pid, "PPid") == own end),
    folders = probe.pool_folders_in(os.getenv("TMPDIR")),
  }
end

-- Threads are waited for, since one stays listed for a moment after it has been joined.
function probe.expect_no_more_than(before)
  local now = probe.holdings()
  assert(now.descriptors == before.descriptors, "a descriptor is left")
  assert(#now.children == 0, "a child is left")
  assert(#now.folders == 0, "a folder is left")
  await("threads to end", function() return #probe.list("/proc/self/task") <= before.threads end)
end

local function mark_path(name, folder)
  return (folder or os.getenv("TMPDIR")) .. "/mark-" .. name
end

-- Adds a number, by default this process's id, to those under this name.
function probe.mark(name, number, folder)
  local file <close> = assert(io.open(mark_path(name, folder), "a"))
  assert(file:write(("%d\n"):format(number or uv.os_getpid())))
end

function probe.marks(name, folder)
  local numbers = {}
  for line in read(mark_path(name, folder)):gmatch("(%d+)\n") do
    numbers[#numbers + 1] = tonumber(line)
  end
  return numbers
end

-- Returns the mark at this position, by default the first.
function probe.await_mark(name, position, folder)
  return await("the mark " .. name, function() return probe.marks(name, folder)[position or 1] end)
end

-- Calls os.execute or io.popen. The shell crashes if ThreadSanitizer's runtime is preloaded.
function probe.shell(run, command)
  local preloaded = os.getenv("LD_PRELOAD")
  uv.os_unsetenv("LD_PRELOAD")
  local results = table.pack(run(command))
  if preloaded then uv.os_setenv("LD_PRELOAD", preloaded) end
  return table.unpack(results, 1, results.n)
end

-- Never returns: a shell starts a job with this prefix, adds its id to the mark "job", and sleeps.
function probe.sleep_in_shell(prefix)
  local command = "%s sleep 999 & echo $! >> $TMPDIR/mark-job; sleep 999"
  probe.shell(os.execute, command:format(prefix or ""))
end

-- The numbers from 1 to `count`.
function probe.range(count)
  local list = {}
  for i = 1, count do list[i] = i end
  return list
end

return probe

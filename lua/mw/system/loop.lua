-- Runs chores side by side, as coroutines that take turns whenever they wait.
local core = require "mw.core"

local loop = {}

---@type table<thread, { program: mw.Program?, deadline: number }>
local chores = {}

---@param chore thread
local function resume(chore)
  local ok, program, seconds = coroutine.resume(chore)
  local is_over = coroutine.status(chore) == "dead"
  chores[chore] = not is_over and { program = program, deadline = core.clock() + seconds } or nil
  if not ok then error(debug.traceback(chore, tostring(program)), 0) end
end

---The chore begins at the next turn.
---@param body function
function loop.spawn(body) chores[coroutine.create(body)] = { deadline = 0 } end

---Waits until the program has news, or for so long. Outside a chore, it blocks.
---@param seconds number
---@param program? mw.Program
function loop.wait(seconds, program)
  if chores[coroutine.running()] and coroutine.isyieldable() then
    coroutine.yield(program, seconds)
  else
    core.system.await_any({ program }, seconds)
  end
end

---Runs the chores for so long. An error in one ends it, and is raised here.
---@param seconds number
function loop.run(seconds)
  local finish = core.clock() + seconds
  repeat
    local waiting, programs, wake = {}, {}, finish
    for chore, wait in pairs(chores) do
      waiting[chore], programs[#programs + 1] = wait, wait.program
      wake = math.min(wake, wait.deadline)
    end
    local ready = core.system.await_any(programs, wake - core.clock())
    local now = core.clock()
    for chore, wait in pairs(waiting) do
      if ready[wait.program] or wait.deadline <= now then resume(chore) end
    end
  until now >= finish
end

return loop

-- Kills a worker in the middle of a task. Only a demonstration needs this.
local mw = require "mw"

local sabotage = {}

---Submits `fn(...)`, and kills the worker that first runs it.
---@param pool table
---@param fn function
---@param ... any
---@return table future
---@return { id: integer, pid: integer } victim
function sabotage.submit(pool, fn, ...)
  local note = os.tmpname()
  local _ <close> = setmetatable({}, { __close = function() os.remove(note) end })

  -- Until the note is gone, an attempt says where it runs and then never stops working, so the kill
  -- cannot come too early or too late.
  local future = pool:submit(function(...)
    local file = io.open(note, "r+")
    if not file then return fn(...) end
    assert(file:write(mw.current().pid, "\n")):close()
    while true do fn(...) end
  end, ...)

  repeat
    local file <close> = assert(io.open(note))
    local pid = file:read("n")
    for _, worker in ipairs(pool:workers()) do
      if pid and worker.pid == pid then
        local victim = { id = worker.id, pid = pid }
        os.remove(note)
        os.execute(("kill -KILL %d"):format(pid))
        return future, victim
      end
    end
  until future:wait(0.005)
  error(future:error() or "the task ended before its worker was killed")
end

return sabotage

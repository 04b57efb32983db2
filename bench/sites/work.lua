-- Runs sleeping tasks on a pool, and checks their results.
local mw = require "mw"
local probe = require "spec.support.probe"

local work = {}

---@param milliseconds integer 0 for a task that only returns its argument
---@return fun(item: integer): integer
local function task_of(milliseconds)
  if milliseconds == 0 then return function(item) return item end end
  return function(item)
    mw.sleep(milliseconds / 1000)
    return item
  end
end

local function submit_each(pool, task, items)
  local results = {}
  for i, item in ipairs(items) do results[i] = pool:submit(task, item) end
  for i, future in ipairs(results) do results[i] = future:get() end
  return results
end

---@param pool mw.Pool
---@param settings { tasks: number, milliseconds: number, verb: "map"|"submit" }
---@return { seconds: number, messages: integer } messages those that the master sent and received
function work.run(pool, settings)
  local task, items = task_of(math.floor(settings.milliseconds)), probe.range(settings.tasks)
  local before, began = pool:stats(), mw.clock()
  local results = (settings.verb == "map" and pool.map or submit_each)(pool, task, items)
  local seconds, after = mw.clock() - began, pool:stats()
  for i = 1, #items do assert(results[i] == i, "wrong result") end
  return {
    seconds = seconds,
    messages = after.messages_sent + after.messages_received
      - before.messages_sent - before.messages_received,
  }
end

return work

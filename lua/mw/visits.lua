-- What a worker runs outside its spans: actors' methods, the tasks that those are held up by, and
-- descendants of a waiting task. All but the last have a coroutine, which yields when it waits for
-- a call, since they may need the task that they interrupt.
local check = require "mw.check"
local core = require "mw.core"
local worker = require "mw.worker"

local visits = {}

local NO_FRAME = 1
local SLICE, INLINE_PAUSE = 0.1, 0.0002

---An actor on its worker. With no id, a task that can be suspended like a method.
---@class (private) mw.Tenant
---@field id? integer
---@field object any
---@field own_calls? table<mw.Future, true> that it has made of itself

---A visit that has begun.
---@class (private) mw.Stay
---@field visit mw.Visit
---@field servant mw.Servant
---@field stand_in mw.Servant for the stack of tasks
---@field coroutine? thread
---@field awaited? mw.Future
---@field deadline? number

---@param stay mw.Stay
---@param note any
---@param stage string
local function fail(stay, note, stage)
  local described, detail, is_final = pcall(stay.servant.describe, stay.servant, note, stage)
  if not described then
    local text = detail == "not enough memory" and "not enough memory to describe its error"
      or "an error that the worker could not describe"
    detail = core.pack("the error", math.maxinteger, text, text)
  end
  stay.visit:fail(detail, is_final or stage ~= "running")
end

local WANT = "the worker had not enough memory, or too deep a stack, to run it"
local FOR_WANT = core.pack("the error", math.maxinteger, WANT, WANT)

---An error of the worker's own must not leave the visit open, with others waiting for it.
---@param visit mw.Visit
---@param action function
---@param ... any
local function see_through(visit, action, ...)
  local succeeded, problem = pcall(action, ...)
  if succeeded then return end
  pcall(visit.fail, visit, FOR_WANT, false) -- unless it has ended
  error(problem, 0)
end

---@param tenant mw.Tenant
---@param name string
---@return function
local function method_of(tenant, name)
  local method = tenant.object[name]
  if check.is_callable(method) then return method end
  error(("the actor has no method '%s'"):format(name), 0)
end

---@param stay mw.Stay
local function perform(stay)
  local visit, tenant, stage = stay.visit, stay.stand_in.tenant, "arriving"
  local function finish(...)
    visit:join()
    stage = "leaving"
    visit:succeed(...)
  end
  local function call(callee, ...)
    stage = "running"
    if not (tenant and tenant.id) then return finish(callee(...)) end
    finish(method_of(tenant, callee)(tenant.object, ...))
  end
  local succeeded, note = xpcall(function() call(visit:open()) end, core.note_error)
  if succeeded then return end
  fail(stay, note, stage)
  local thrown = type(note) == "table" and note.value
  if stay.servant.engine and core.is_interruption(thrown) then error(thrown, 0) end
end

---Runs a method until it ends or waits.
---@param stay mw.Stay
---@param ... any
local function advance(stay, ...)
  local thread = stay.coroutine --[[@as thread]]
  local resumed, awaited, timeout = stay.visit:within(coroutine.resume, thread, ...)
  if not resumed then error(awaited, 0) end
  if coroutine.status(thread) == "dead" then return end
  if getmetatable(awaited) ~= core.Future or type(timeout) ~= "number" then
    stay.visit:within(coroutine.close, thread)
    return fail(stay, "attempt to yield from outside a coroutine", "running")
  end
  local own_calls = stay.stand_in.tenant.own_calls
  if own_calls and own_calls[awaited] and timeout == math.huge then
    return advance(stay, "a method cannot wait for a call of its own actor, which comes after it")
  end
  stay.awaited, stay.deadline = awaited, core.clock() + timeout
  table.insert(stay.servant.suspended, stay)
  core.note_suspended(stay.servant.runner, true)
end

---@param servant mw.Servant
---@param visit mw.Visit
---@param actor? integer|true
local function begin(servant, visit, actor)
  local tenant = actor == true and {} or servant.actors[actor]
  local stand_in = setmetatable({ tenant = tenant }, { __index = servant, __newindex = servant })
  local stay = { visit = visit, servant = servant, stand_in = stand_in }
  local _ <close> = worker.stack(stand_in)
  if not actor then return visit:within(perform, stay) end
  if not tenant then return fail(stay, "the actor was lost", "leaving") end
  stay.coroutine = coroutine.create(perform)
  advance(stay, stay)
end

---@param stay mw.Stay
local function go_on(stay)
  core.note_suspended(stay.servant.runner, #stay.servant.suspended > 0)
  local _ <close> = worker.stack(stay.stand_in)
  advance(stay)
end

---Resumes one method whose wait is over.
---@param servant mw.Servant
---@return number? deadline the first of those that wait, unless one was resumed
local function resume(servant)
  local suspended, first = servant.suspended, math.huge
  for i, stay in ipairs(suspended) do
    if core.is_settled(stay.awaited) or core.clock() >= stay.deadline then
      table.remove(suspended, i)
      see_through(stay.visit, go_on, stay)
      return nil
    end
    first = math.min(first, stay.deadline --[[@as number]])
  end
  return first
end

---Goes on with one visit, or sleeps until there may be news.
---@param servant mw.Servant
---@param frame integer the one that waits; with 0 it does not sleep
---@param deadline number
---@return boolean worked
local function step(servant, frame, deadline)
  local first = resume(servant)
  if not first then return true end
  local visit, actor = core.take_visit(servant.runner, frame, math.min(first, deadline))
  if visit then see_through(visit, begin, servant, visit, actor) end
  return visit ~= nil
end

---Between spans. An inline worker must return to its master's wait, which calls this again.
---@param servant mw.Servant
---@return boolean worked
function visits.receive(servant)
  local suspended = servant.suspended
  servant.is_held_up = false
  local worked = step(servant, suspended[1] and NO_FRAME or 0, 0)
  while suspended[1] and not servant.engine do step(servant, NO_FRAME, core.clock() + SLICE) end
  if not suspended[1] then core.end_wait(servant.runner) end
  return worked
end

---In an inline pool, a task that waits must keep the master and the other workers going. Those wait
---with it: a span of theirs would lie on its stack, and might need it to end first.
---@param servant mw.Servant
---@param frame integer
---@param deadline number
local function idle_inline(servant, frame, deadline)
  for _ = 1, 3 do
    servant.engine:turn()
    local worked = step(servant, frame, 0)
    for _, other in ipairs(servant.siblings) do
      if other ~= servant then
        other.is_held_up = true
        worked = step(other, other.busy and 0 or NO_FRAME, 0) or worked
      end
    end
    if worked then return end
  end
  if core.clock() < deadline then core.sleep(INLINE_PAUSE) end
end

---For a task that can only wait.
---@param stand_in mw.Servant
---@param frame integer 0 to do only what can be done at once
---@param deadline number
function visits.idle(stand_in, frame, deadline)
  local servant = stand_in.itself
  if servant.engine then return idle_inline(servant, frame, deadline) end
  if frame ~= 0 then return step(servant, frame, deadline) end
  for _ = 0, #servant.suspended do step(servant, 0, 0) end
end

return visits

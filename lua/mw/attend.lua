-- What a pool does on the user's thread, inside a wait or a poll: callbacks and inline workers.
local core = require "mw.core"
local handle = require "mw.handle"
local inquiry = require "mw.inquiry"
local lazy = require "mw.lazy"
local progress = require "mw.progress"
local worker = require "mw.worker"

local attend = {}

---@class (private) mw.Watch
---@field future mw.Future
---@field listeners fun()[] ours, which are told at once
---@field callbacks fun(future: mw.Future)[] the user's, which take turns

---@class (private) mw.Agenda
---@field watches table<integer, mw.Watch|mw.DriverTask|false>
---@field closed_watches integer since the table was made
---@field kept_watches integer that it was made with
---@field due { [1]: function, [2]: mw.Future }[]
---@field changes fun()[] for workers that have come or gone, in order
---@field unwritten? string why the checkpoint takes no more, until that has been raised
---@field servants mw.Servant[]
---@field is_review_due? boolean of its pattern
---@field is_asked? boolean for its status
---@field calling boolean?

---@return mw.Agenda
function attend.new_agenda()
  return {
    watches = {}, closed_watches = 0, kept_watches = 0, due = {}, changes = {}, servants = {},
  }
end

---The watch on an unfinished future, and its pool. Nil if it has finished.
---@param future mw.Future
---@return mw.Watch?
---@return mw.Pool?
function attend.watch(future)
  local pool, subject = core.watch(future)
  if not pool then return nil end
  local watches = pool._agenda.watches
  watches[subject] = watches[subject] or { future = future, listeners = {}, callbacks = {} }
  return watches[subject] --[[@as mw.Watch]], pool
end

---Lua rehashes a full table at each new key after a removal, which makes a steady 2^k of them take
---quadratic time. So entries are removed in bulk.
---@param agenda mw.Agenda
---@param subject integer
local function close_watch(agenda, subject)
  agenda.watches[subject], agenda.closed_watches = false, agenda.closed_watches + 1
  if agenda.closed_watches < agenda.kept_watches + 1024 then return end
  local kept, count = {}, 0
  for each, watch in pairs(agenda.watches) do
    if watch then kept[each], count = watch, count + 1 end
  end
  agenda.watches, agenda.closed_watches, agenda.kept_watches = kept, 0, count
end

local readers = {}

---@param pool mw.Pool
function readers.settled(pool, subject)
  local agenda = pool._agenda
  local watch = agenda.watches[subject]
  if not watch then return end
  close_watch(agenda, subject)
  if watch._notify then return watch:_notify() end
  for _, listener in ipairs(watch.listeners) do listener() end
  for _, callback in ipairs(watch.callbacks) do
    table.insert(agenda.due, { callback, watch.future })
  end
end

---@param pool mw.Pool
function readers.enrol(pool, id)
  table.insert(pool._agenda.changes, function()
    local newcomer = handle.of(pool, id)
    if newcomer.state == "gone" then return end
    local engine, outer = pool._engine, nil
    local _ <close> = setmetatable({}, {
      __close = function() return outer == nil or engine:set_enrolling(outer) end,
    })
    outer = engine:set_enrolling(true)
    for _, name in ipairs(select(2, core.machine(engine, id)) or {}) do
      newcomer:join(lazy.require("mw.defaults").read_group(name))
    end
    local on_worker = pool._settings.on_worker
    local data = on_worker and on_worker(newcomer)
    engine:enrol(id, pool:_seal_data("what on_worker returned", data))
  end)
end

---@param pool mw.Pool
function readers.lost(pool, id, pid)
  local lost = handle.lose(pool, id, pid)
  if not pool._on_lost then return end
  table.insert(pool._agenda.changes, function()
    pool._engine:turn() -- starts its stand-in, which may be the only heir
    local _ <close> = handle.show_lost(lost)
    pool._on_lost(lost.worker)
  end)
end

---@param pool mw.Pool
function readers.unwritten(pool, _, why) pool._agenda.unwritten = why end

---@param pool mw.Pool
function readers.census(pool) pool._agenda.is_review_due = true end

---@param pool mw.Pool
function readers.asked(pool) pool._agenda.is_asked = true end

---@param pool mw.Pool
function readers.dial(pool, session)
  if pool._engine:is_closed() then return end
  table.insert(pool._agenda.servants, worker.new(core.dial(pool._engine, session), pool))
end

---@param pool mw.Pool
function readers.spoiled(pool)
  pool._is_spoiled = true
  core.blame("the pool has run out of memory, and cannot go on")
end

---For a coroutine of its own, where Ctrl-C cannot come between taking an item and acting on it.
---@param pool mw.Pool
local function read_news(pool)
  local engine = pool._engine
  for kind, subject, detail in engine.news, engine do readers[kind](pool, subject, detail) end
end

---If `on_worker` raises, the worker keeps its place, and the next wait tries again. Making a guard
---can raise too, so it comes before the step that it undoes.
---@param changes fun()[]
local function follow(changes)
  while #changes > 0 do
    local change
    local _ <close> = setmetatable({}, {
      __close = function() return change and table.insert(changes, 1, change) end,
    })
    change = table.remove(changes, 1)
    change()
    change = nil
  end
end

---Callbacks never nest, so one that waits cannot overflow the stack with the others. An error in
---one does not cost the others their turn; the first is raised at the end.
---@param agenda mw.Agenda
local function call_due(agenda)
  local failed, first_error = false, nil
  local _ <close> = setmetatable({}, { __close = function() agenda.calling = false end })
  agenda.calling = true
  while #agenda.due > 0 do
    local due = agenda.due
    agenda.due = {}
    for _, each in ipairs(due) do
      local succeeded, problem = pcall(each[1], each[2])
      if not succeeded and failed then
        core.say("an on_done callback failed: " .. tostring(problem))
      elseif not succeeded then
        failed, first_error = true, problem
      end
    end
  end
  if failed then error(first_error, 0) end
end

---@param pool mw.Pool
---@return boolean worked whether an inline worker did anything
function attend.to(pool)
  local engine, agenda = pool._engine, pool._agenda
  local has_read, problem = coroutine.resume(coroutine.create(read_news), pool)
  if problem == "not enough memory" then engine:spoil() end -- an item may be lost
  if not has_read then error(problem, 0) end
  if #agenda.due > 0 and not agenda.calling then call_due(agenda) end
  local why = agenda.unwritten
  agenda.unwritten = nil
  if why then
    core.blame(("cannot write checkpoint '%s': %s"):format(pool._settings.checkpoint, why))
  end
  if engine:is_closed() then return false end
  if agenda.is_review_due then
    agenda.is_review_due = false
    pool._adapter:review()
  end
  if agenda.is_asked then
    agenda.is_asked = false
    inquiry.answer(pool)
  end
  follow(agenda.changes)
  progress.tick()
  return #agenda.servants > 0 and worker.run_inline(agenda.servants)
end

core.hooks.attend = attend.to

return attend

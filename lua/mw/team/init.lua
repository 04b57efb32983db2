-- Submitting a team: one call, which the scheduler starts on several workers at once.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local view = require "mw.view"

local team = {}

local MOST_MEMBERS = 1 << 24

---What a member has thrown travels under its rank's label; see member.lua.
function codec.builders.thrown_by_member(value) return value end

---The task's code is part of a stored result's key, so a change here disowns those of all teams.
---@param size integer
---@param fn function
---@param in_one_task boolean
---@return function
local function task_for(size, fn, in_one_task)
  return function(...)
    return require("mw.lazy").require("mw.team.member").run(size, fn, in_one_task, ...)
  end
end

---@param self mw.View
---@param size integer
---@return mw.View
local function widen(self, size)
  local options = { _width = size }
  for name, value in pairs(self._options) do options[name] = value end
  return view.new(self._pool, options)
end

---@param pool mw.Pool
---@param size integer
local function check_room(pool, size)
  local most = pool._engine:most_workers()
  if size <= most then return end
  core.blame(("a team of %d needs as many workers at once, and this pool can have at most %d")
    :format(size, most))
end

---A task that waited for a team of other workers could hold the very worker that the team lacks. So
---a team inside a task takes turns on that task's worker, as an inline pool's does on the master.
---@param self mw.View
---@param size any
---@param fn any
---@param ... any
---@return mw.Future
function team.submit(self, size, fn, ...)
  view.check(self, "team")
  local count, pool = check.whole(size, 1, MOST_MEMBERS), self._pool
  check.argument(count, 1, "team", ("count of members from 1 to %d"):format(MOST_MEMBERS), size)
  check.argument(check.is_callable(fn), 2, "team", "function", fn)
  ---@cast count integer
  if not pool._nested then check_room(pool, count) end
  local in_one_task = pool._nested or pool._settings.transport == "inline"
  return (in_one_task and self or widen(self, count)):submit(task_for(count, fn, in_one_task), ...)
end

return team

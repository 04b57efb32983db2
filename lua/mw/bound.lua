-- Live bounds: the best value so far and its witness, seen by the master and by running tasks.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local lazy = require "mw.lazy"
local worker = require "mw.worker"

local bound = {}

---@class mw.Bound
---@field get fun(self: mw.Bound): number The best value so far. It costs a local read.
local Bound = core.Bound

---@type table<integer, mw.Bound>
local by_id = setmetatable({}, { __mode = "v" })
---@type table<string, mw.Bound> of pools with a checkpoint, for results of earlier runs
local by_name = setmetatable({}, { __mode = "v" })
---@type table<mw.Bound, string>
local names = setmetatable({}, { __mode = "k" })

local function is_number(value) return type(value) == "number" and value == value end

---@param value number
---@param witness? string encoded
---@return string
local function state_of(value, witness)
  local is_integer = math.type(value) == "integer"
  local number = is_integer and string.pack("<Bi8", 1, value) or string.pack("<Bd", 0, value)
  return number .. (witness or "")
end

---@param state string
---@return number
function bound.value_in(state)
  return (string.unpack(state:byte() == 1 and "<i8" or "<d", state, 2))
end

---@param state string
---@return boolean
function bound.has_witness(state) return #state > #state_of(0) end

---@param name string as in a checkpoint
---@return integer number among its pool's bounds
---@return "min"|"max" sense
function bound.describe(name)
  local number, maximizes = string.unpack("<I4B", name)
  return number, maximizes == 1 and "max" or "min"
end

---Of two states, the second unless the first is better. So a tie keeps a stored witness.
---@param self mw.Bound
---@param a string
---@param b string
---@return string
function bound.better(self, a, b)
  local _, maximizes = core.describe_bound(self)
  local x, y = bound.value_in(a), bound.value_in(b)
  return (maximizes and x > y or not maximizes and x < y) and a or b
end

---The best value so far, and the witness that was offered with it.
---@return number value
---@return any witness
function Bound:best()
  local value, witness = core.read_bound(self)
  if witness then return value, (core.unpack(witness)) end
  return value, nil
end

---Makes this the bound if it is strictly better than the best that is known here.
---@param value number
---@param witness? any What achieves it, such as the solution.
---@return boolean improved
function Bound:offer(value, witness)
  check.self(getmetatable(self) == Bound, "offer", "bound")
  check.argument(is_number(value), 1, "offer", "number", value)
  return core.offer(self, value, witness)
end

function Bound:__tostring()
  local _, maximizes = core.describe_bound(self)
  return ("mw.bound (%s %s)"):format(maximizes and "max" or "min", self:get())
end

---Those that a task has made. No other process can find them, so what holds one must stay here.
---@type table<mw.Bound, mw.Share>
local anchors = setmetatable({}, { __mode = "k" })

codec.define(Bound, "bound", function(self)
  if anchors[self] then return core.describe_bound(self), names[self], anchors[self] end
  return core.describe_bound(self), names[self]
end)

---Gives the bound that was sent: the master's own, or else this worker's copy.
---@param id integer
---@param name? string
---@return mw.Bound
function bound.rebuild(id, name)
  local found = by_id[id] or worker.find_bound(id) or (worker.depth() == 0 and by_name[name])
    or error("a bound can be used only with the pool that made it", 0)
  by_id[id], names[found] = found, name
  return found
end

---Makes a bound of this pool stand in for one that a saved task has had.
---@param pool mw.Pool
---@param id integer
---@param name string
---@param state string
function bound.revive(pool, id, name, state)
  local self = core.new_bound(pool._engine, select(2, bound.describe(name)) == "max")
  table.insert(pool._bounds, self)
  by_id[id], by_id[core.describe_bound(self)], names[self] = self, self, name
  core.reset_bound(self, name, state)
end

---@param self mw.Bound
---@return string
function bound.state(self) return state_of(core.read_bound(self)) end

---@param limits any
---@return boolean
function bound.is_limits(limits)
  if type(limits) ~= "table" then return false end
  local sense, value = next(limits)
  return (sense == "min" or sense == "max") and is_number(value) and next(limits, sense) == nil
end

bound.LIMITS = "{ min = number } or { max = number }"

---@param pool mw.Pool
---@param limits { min: number?, max: number? }
---@param is_users? boolean and not a driver's own, which all its tasks are given
---@return mw.Bound
function bound.new(pool, limits, is_users)
  local self = core.new_bound(pool._engine, limits.max ~= nil)
  table.insert(pool._bounds, self) -- a task may still return it
  local name = string.pack("<I4B", #pool._bounds, limits.max and 1 or 0)
  by_id[core.describe_bound(self)], names[self] = self, name
  core.reset_bound(self, name, state_of(limits.max or limits.min --[[@as number]]))
  if pool._nested then anchors[self] = core.anchor() end
  if not is_users then pool:_give_bound(core.describe_bound(self), name) end
  if pool._stored then
    by_name[name] = self
    lazy.require("mw.checkpoint.lineage").trace(self, pool, name)
  end
  return self
end

return bound

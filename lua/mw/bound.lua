-- Live bounds: the best value so far and its witness, seen by the master and by running tasks.
--
-- A stored bound is right only for the problem that gave it. So in a checkpoint it has a lineage,
-- a digest of the first call that held it, and the keys of all that hold it include that. Until its
-- lineage is known, a bound shows the value that was stored last.
local check = require "mw.check"
local codec = require "mw.codec"
local core = require "mw.core"
local lazy = require "mw.lazy"
local worker = require "mw.worker"

local bound = {}

---@class mw.Bound
---@field get fun(self: mw.Bound): number The best value so far. It costs a local read.
local Bound = core.Bound

---@class (private) mw.Lineage
---@field name string in the checkpoint, without the lineage
---@field lineage? string
---@field own string the best state that this run has given it, while it has no lineage
---@field settle fun(lineage: string)

---@type table<mw.Bound, mw.Lineage>
local lineages = setmetatable({}, { __mode = "k" })
---@type table<integer, mw.Bound>
local by_id = setmetatable({}, { __mode = "v" })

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
local function better(self, a, b)
  if not b then return a end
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
  local record = lineages[self]
  if record and not record.lineage and better(self, state_of(value), record.own) ~= record.own then
    record.own = state_of(value, core.pack("the witness", math.maxinteger, witness))
  end
  return core.offer(self, value, witness)
end

function Bound:__tostring()
  local _, maximizes = core.describe_bound(self)
  return ("mw.bound (%s %s)"):format(maximizes and "max" or "min", self:get())
end

codec.define(Bound, "bound", function(self) return (core.describe_bound(self)) end)

---Gives the bound that was sent: the master's own, or else this worker's copy.
---@param id integer
---@return mw.Bound
function bound.rebuild(id)
  by_id[id] = by_id[id] or worker.find_bound(id)
    or error("a bound can be used only with the pool that made it", 0)
  return by_id[id]
end

---@param self mw.Bound
---@return string
function bound.state(self) return state_of(core.read_bound(self)) end

---Takes on a stored state if it is better.
---@param self mw.Bound
---@param state string
function bound.restore(self, state)
  local record = lineages[self]
  core.reset_bound(self, record.name .. record.lineage, better(self, bound.state(self), state))
end

---@param pool mw.Pool
---@param name string
---@param whole boolean whether the name must match wholly, and not only at its start
---@return string?
local function stored_state(pool, name, whole)
  local found
  for _, each in ipairs(pool._stored.bounds) do
    if (whole and each.name or each.name:sub(1, #name)) == name then found = each.state end
  end
  return found
end

local function identify(self)
  local record = lineages[self]
  if not record then return "bound" end
  if not record.lineage then lazy.require("mw.checkpoint.keys").note_unsettled(record) end
  return record.name .. (record.lineage or "")
end

---@param self mw.Bound
---@param pool mw.Pool
---@param name string
---@param initial string
---@return mw.Lineage
local function trace(self, pool, name, initial)
  lazy.require("mw.checkpoint.keys").identifiers[Bound] = identify
  local record = { name = name, own = initial }
  function record.settle(lineage)
    if record.lineage then return end
    record.lineage = lineage
    local stored = stored_state(pool, name .. lineage, true)
    core.reset_bound(self, name .. lineage, better(self, record.own, stored))
  end
  lineages[self] = record
  return record
end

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
---@param lineage? string if it is known already
---@return mw.Bound
function bound.new(pool, limits, lineage)
  local self = core.new_bound(pool._engine, limits.max ~= nil)
  table.insert(pool._bounds, self) -- a task may still return it
  by_id[core.describe_bound(self)] = self
  local name = string.pack("<I4B", #pool._bounds, limits.max and 1 or 0)
  local state = state_of(limits.max or limits.min --[[@as number]])
  if pool._stored then
    local record = trace(self, pool, name, state)
    if lineage then
      record.settle(lineage)
      return self
    end
    state = better(self, state, stored_state(pool, name, false))
  end
  core.reset_bound(self, name, state)
  return self
end

return bound

-- Which stored bound is this run's. One is right only for the problem that gave it, so each has a
-- lineage, which is part of its name in the checkpoint and of the keys of all tasks that hold it.
--
--   lineage = the digest of the first call that held it, then the value that it started from
--
-- A bound that workers get as data is held by no call, and takes the first call after its making.
local bound = require "mw.bound"
local core = require "mw.core"

local lineage = {}

---@class (private) mw.Trace
---@field bound mw.Bound
---@field pool mw.Pool
---@field name string in the checkpoint; it ends in the lineage once that is settled
---@field start string the state that it was made with
---@field settled? boolean
---@field first_call? string
---@field is_data? boolean
local Trace = {}
Trace.__index = Trace

---@type table<mw.Bound, mw.Trace>
lineage.traces = setmetatable({}, { __mode = "k" })

---Results that were pruned from a worse start hold for a better one, but not the other way round.
---@param call string
---@return { name: string, state: string }?
function Trace:find_stored(call)
  local prefix, found = self.name .. call, nil
  for _, each in ipairs(self.pool._stored.bounds) do
    local start = each.name:sub(1, #prefix) == prefix and each.name:sub(#prefix + 1)
    if start == self.start then return each end
    local is_looser = start and bound.better(self.bound, start, self.start) == self.start
    if is_looser then found = found or each end
  end
  return found
end

---@param call? string nil if no digest tells problems apart, so that none may be taken up
function Trace:settle(call)
  if self.settled then return end
  call = call or string.pack("<i8d", os.time(), core.clock())
  local stored, own = self:find_stored(call), bound.state(self.bound)
  self.name, self.settled = stored and stored.name or self.name .. call .. self.start, true
  self.pool._unsettled[self] = nil
  local known = stored and stored.state or self.start
  local best = bound.better(self.bound, own, known)
  core.reset_bound(self.bound, self.name, best, best ~= known)
end

---A rerun may reuse every result and never give a worker its data, so it goes by what is stored.
---@param call? string
function Trace:note_call(call)
  if self.first_call then return end
  self.first_call = call and core.digest(false, "data", call) or ""
  if self.is_data or (call and self:find_stored(self.first_call)) then self:note_sent_as_data() end
end

function Trace:note_sent_as_data()
  self.is_data = true
  if self.first_call then self:settle(self.first_call ~= "" and self.first_call or nil) end
end

---@param its_bound mw.Bound
---@param pool mw.Pool
---@param name string
---@return mw.Trace
function lineage.trace(its_bound, pool, name)
  local trace = { bound = its_bound, pool = pool, name = name, start = bound.state(its_bound) }
  lineage.traces[its_bound], pool._unsettled[trace] = setmetatable(trace, Trace), true
  return trace
end

return lineage

-- What a workflow keeps in its checkpoint: for each step, how it last succeeded. These are ordinary
-- results there, and the last under a key counts. Later versions must go on reading them.
local core = require "mw.core"

local records = {}

---@class (private) mw.StepRecord
---@field id string of this success
---@field signature string
---@field after? string the digest of the ids of its stated parents
---@field inputs table<string, mw.Mark|false> by path
---@field outputs table<string, mw.Mark|true> true if only its presence counts
---@field result? mw.CommandResult
---@field verdict? { all: boolean?, names: string[] } what its monitors stopped, if they have run
---@field abort? { succeeds: boolean, why: string }

---@class (private) mw.Records
---@field engine mw.Engine
---@field known table<string, any> by key; false for none
---@field is_writable boolean
local Records = {}
Records.__index = Records

---@param engine mw.Engine
---@param is_writable boolean
---@return mw.Records
function records.new(engine, is_writable)
  return setmetatable({ engine = engine, known = {}, is_writable = is_writable }, Records)
end

---@param name string
---@return string
local function key_of(name) return core.digest(false, "workflow", name) --[[@as string]] end

---@param name string
---@return any
function Records:get(name)
  local key = key_of(name)
  if self.known[key] == nil then
    local last
    repeat
      local bytes = self.engine:recall(key)
      last = bytes or last
    until not bytes
    self.known[key] = last and core.unpack(last) or false
  end
  return self.known[key] or nil
end

---@param name string
---@param value any nil to forget
function Records:put(name, value)
  if value == nil and self:get(name) == nil then return end
  local key = key_of(name)
  self.known[key] = value or false
  if self.is_writable then
    self.engine:record(key, core.pack("a task's record", math.maxinteger, value or false))
  end
end

---@return integer one more than the last that any run was given
function Records:next_number()
  local number = (self:get("\0number") or 0) + 1
  self:put("\0number", number)
  return number
end

return records

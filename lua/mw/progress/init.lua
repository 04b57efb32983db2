-- Meters: how far each map, driver or workflow has come. One costs nothing until it is looked at.
local core = require "mw.core"
local defaults = require "mw.defaults"
local lazy = require "mw.lazy"

local progress = {}

---@class (private) mw.Reading
---@field kind "map"|"imap"|"driver"|"workflow"
---@field name? string
---@field at? string the file and line that began it
---@field done integer
---@field failed integer
---@field total? integer
---@field unread? integer items that have not been taken from its list yet
---@field grows? boolean the total is only that of the tasks known so far
---@field reused? integer among the done; by default, those that its pool has reused since it began
---@field best? number
---@field gap? number over the best

---Tasks that wait for one reason.
---@class (private) mw.Waiting
---@field count integer
---@field reason string
---@field detail string
---@field name? string
---@field at? string

---@class (private) mw.Meter
---@field pool mw.Pool
---@field read fun(): mw.Reading
---@field waiting? fun(): mw.Waiting[] those that the engine has not been given yet
---@field is_wanted? boolean nil unless the user has said
---@field began number
---@field reused_before integer
---@field gauge? mw.Gauge
local Meter = {}
Meter.__index = Meter

---An `imap` that is dropped half way is never closed.
---@type table<mw.Meter, true>
progress.meters = setmetatable({}, { __mode = "k" })

---Whether a run with no terminal tells of its progress unasked.
progress.writes_lines = false

progress.DELAY = 1
local due = math.huge

---Brings the display up to date, if that is due. It is cheap to call often.
function progress.tick()
  if due == math.huge or core.clock() < due then return end
  due = lazy.require("mw.progress.display").update(progress.meters, progress.writes_lines)
end

---@param pool mw.Pool
---@param is_wanted? boolean
---@param read fun(): mw.Reading
---@return mw.Meter
function progress.begin(pool, is_wanted, read)
  local self = setmetatable({
    pool = pool, read = read, began = core.clock(),
    reused_before = pool._stored and pool._engine:stats().reused or 0,
  }, Meter)
  if pool._nested then return self end
  if is_wanted == nil then is_wanted = defaults.wants_progress() end
  self.is_wanted, progress.meters[self] = is_wanted, true
  due = math.min(due, is_wanted and 0 or self.began + progress.DELAY)
  return self
end

function Meter:close()
  if not progress.meters[self] then return end
  progress.meters[self] = nil
  if self.gauge or self.is_wanted then lazy.require("mw.progress.display").finish(self) end
end

Meter.__close = Meter.close

return progress

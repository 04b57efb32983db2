-- The `log` option: the lines that Lua adds to those of the engine.
local core = require "mw.core"
local inquiry = require "mw.inquiry"
local json = require "mw.json"

local log = {}

---@class (private) mw.Log
---@field engine mw.Engine
local Log = {}
Log.__index = Log

---@param event string
---@param fields table whose `time`, if it has one, gives way to the log's
function Log:write(event, fields)
  local others = {}
  for name, value in pairs(fields) do others[name] = value end
  others.time = nil
  core.log_event(self.engine, event, json.encode(others))
end

---@return number seconds as its lines count them
function Log:time() return math.floor(core.log_time(self.engine) * 1e6) / 1e6 end

---@param engine mw.Engine
---@param settings mw.PoolOptions
---@param itemizes? boolean whether each task has a line, however short it is
---@return mw.Log
function log.open(engine, settings, itemizes)
  core.open_log(engine, settings.log --[[@as string]], itemizes or false,
    json.encode(inquiry.identify(settings)))
  return setmetatable({ engine = engine }, Log)
end

return log

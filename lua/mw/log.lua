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
---@param fields table
function Log:write(event, fields) core.log_event(self.engine, event, json.encode(fields)) end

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

---@meta _
-- What csrc/bind/log.c adds to the private C module, for the type checker.

---@class (private) mw.Core
local core = {}

---@param engine mw.Engine
---@param path string
---@param itemizes boolean whether each task has a line, however short it is
---@param fields string a JSON object, for the first line
function core.open_log(engine, path, itemizes, fields) end

---@param engine mw.Engine
---@param event string
---@param fields string a JSON object
function core.log_event(engine, event, fields) end

---@param engine mw.Engine
---@return number seconds since the log's first line
function core.log_time(engine) end

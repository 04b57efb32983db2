-- The `log` option: a run's events, as JSON Lines.
local core = require "mw.core"
local json = require "mw.json"
local version = require "mw.version"

local log = {}

local FORMAT = 1

---@class (private) mw.Log
---@field file? file* nil once it is closed or has failed
---@field path string
---@field began number
local Log = {}
Log.__index = Log

---A log that cannot be written does not end the run.
---@param event string
---@param fields table
function Log:write(event, fields)
  local file = self.file
  if not file then return end
  local line = { event = event, time = core.clock() - self.began }
  for name, value in pairs(fields) do line[name] = value end
  local written, why = file:write(json.encode(line) .. "\n")
  if written then written, why = file:flush() end
  if written then return end
  self:close()
  core.say(("cannot write log '%s': %s"):format(self.path, why))
end

function Log:close()
  if self.file then self.file:close() end
  self.file = nil
end

---Appends to the file, so that a resumed run keeps its beginning.
---@param settings mw.PoolOptions
---@return mw.Log
function log.open(settings)
  local path = settings.log --[[@as string]]
  local file, why = io.open(path, "a+")
  if not file then core.blame("cannot open log " .. why) end
  ---@cast file file*
  local head = file:seek("set") and file:seek("end") > 0 and file:seek("set") and file:read(10)
  if head and head:sub(1, 2) ~= '{"' then
    file:close()
    core.blame(("cannot open log '%s': it holds something else"):format(path))
  end
  if head and file:seek("end", -1) and file:read(1) ~= "\n" then file:write("\n") end
  local self = setmetatable({ file = file, path = path, began = core.clock() }, Log)
  self:write("start", {
    format = FORMAT, version = version, date = os.date("!%Y-%m-%dT%H:%M:%SZ"),
    pattern = settings.pattern, objective = settings.objective,
  })
  return self
end

return log

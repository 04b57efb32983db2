-- What a pool tells `mw status` that only Lua knows.
local core = require "mw.core"
local json = require "mw.json"
local lazy = require "mw.lazy"
local progress = require "mw.progress"
local version = require "mw.version"

local inquiry = {}

---What is known of a run from its start.
---@param settings mw.PoolOptions
---@return table
function inquiry.identify(settings)
  local arguments = rawget(_G, "arg")
  local script = type(arguments) == "table" and rawget(arguments, 0)
  return {
    version = version, name = settings.name, script = type(script) == "string" and script or nil,
    pattern = settings.pattern, objective = settings.objective, transport = settings.transport,
  }
end

---@param pool mw.Pool
function inquiry.open(pool)
  local settings = pool._settings
  local identity = inquiry.identify(settings)
  identity.address, identity.log, identity.checkpoint =
    pool.address, settings.log, settings.checkpoint
  core.open_inquiries(pool._engine, json.encode(identity))
end

---@param pool mw.Pool
function inquiry.answer(pool)
  local outlooks, waiting = {}, {}
  for meter in pairs(progress.meters) do
    if meter.pool == pool then
      local seen = lazy.require("mw.progress.gauge").look(meter, core.clock())
      local more = meter.waiting and meter.waiting() or {}
      table.move(more, 1, #more, #waiting + 1, waiting)
      waiting[#waiting + 1] = (seen.unread or 0) > 0 and {
        count = seen.unread, name = seen.name, at = seen.at, reason = "unread",
        detail = "it is taken from the list as earlier items finish",
      } or nil
      outlooks[#outlooks + 1], seen.unread, seen.workers = seen, nil, nil
    end
  end
  table.sort(outlooks, function(a, b) return a.seconds > b.seconds end)
  core.answer_inquiries(pool._engine, json.encode { progress = json.list(outlooks) },
    json.encode(json.list(waiting)))
end

return inquiry

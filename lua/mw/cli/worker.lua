-- `mw worker`: serves a master on another machine.
local options = require "mw.options"
local station = require "mw.cli.station"

local worker = {}

---@param parser table
function worker.describe(parser)
  parser:summary("Serve a master on another machine.")
  parser:description("Serve a master on another machine, until it has no more use for workers.")
  parser:option("--slots", "Workers to run. Default: one for each usable CPU."):argname("N")
    :convert(station.count("--slots", 1, options.MOST_WORKERS))
  station.describe(parser)
end

---@param arguments table
---@return integer status
function worker.run(arguments)
  local settings, status = station.settings(arguments)
  return status or station.serve(settings --[[@as table]])
end

return worker

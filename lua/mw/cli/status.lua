-- `mw status`: what a live run is doing.
local core = require "mw.core"
local portrait = require "mw.cli.portrait"
local runs = require "mw.cli.runs"
local screen = require "mw.screen"

local status = {}

local STDOUT, MOST_ROWS = 1, 20

---@param parser table
function status.describe(parser)
  parser:summary("Show what a live run is doing, and why its tasks wait.")
  parser:description("Show what a live run is doing, and why its tasks wait.")
  runs.describe(parser)
  parser:flag("--all", "List every worker and every wait, with nothing cut to fit.")
  parser:flag("--json", "Print a JSON object for each pool, one to a line.")
end

---@param arguments table
---@return integer status
function status.run(arguments)
  local targets, refusal = runs.find(arguments)
  if not targets then return refusal --[[@as integer]] end
  local columns, separator = not arguments.all and core.terminal.size(STDOUT) or 0, ""
  local canvas = {
    columns = columns > 0 and columns or portrait.UNLIMITED, paint = screen.paint_for(STDOUT),
    most = not arguments.all and MOST_ROWS or nil,
  }
  return runs.ask_all(arguments, targets, "S", function(answer, text)
    if not arguments.json then
      text = separator .. table.concat(portrait.lines(answer, canvas), "\n")
    end
    io.write(text, "\n")
    separator = "\n"
  end)
end

return status

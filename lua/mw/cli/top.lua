-- `mw top`: a live run's status, kept up to date.
local core = require "mw.core"
local portrait = require "mw.cli.portrait"
local runs = require "mw.cli.runs"
local screen = require "mw.screen"
local station = require "mw.cli.station"
local status = require "mw.cli.status"
local units = require "mw.units"

local top = {}

local STDOUT, FAILED = 1, 1
local ENTER, LEAVE = "\27[?1049h\27[?25l\27[?7l", "\27[?7h\27[?25h\27[?1049l"
-- Seconds between looks at the terminal's size; and for which a run may have no pool.
local GLANCE, GRACE = 0.1, 1
-- Keys wait while a run is asked.
local PATIENCE = 1.5

---@param parser table
function top.describe(parser)
  parser:summary("Watch a live run.")
  parser:description("Watch a live run until it ends. The key q leaves, and the run goes on.")
  runs.describe(parser)
  parser:option("--every", "The time between updates. Default: 1 s."):argname("TIME")
    :convert(station.reading("--every", units.SECONDS, units.seconds))
end

---@param pools (table|string)[] for each, its status or why there is none
---@param page integer which of them is shown, from 0
local function draw(pools, page)
  local columns, rows = core.terminal.size(STDOUT)
  local canvas = {
    columns = (columns or 0) > 0 and columns or 80, rows = ((rows or 0) > 0 and rows or 24) - 1,
    paint = screen.paint_for(STDOUT),
  }
  local shown, lines = pools[page % #pools + 1], {}
  if type(shown) == "table" then
    lines = portrait.lines(shown, canvas --[[@as mw.Canvas]])
  else
    for text in shown:gmatch("[^\n]+") do lines[#lines + 1] = screen.printable(text) end
  end
  local out = { "\27[H" }
  for i = 1, canvas.rows do out[i + 1] = "\27[K" .. (lines[i] or "") .. "\r\n" end
  local help = #pools > 1 and ("q: quit  n: next pool (%d of %d)"):format(page % #pools + 1, #pools)
  io.write(table.concat(out), "\27[K", canvas.paint("faint", help or "q: quit"))
  io.stdout:flush()
end

---@param targets mw.Target[]
---@return (table|string)[]
local function ask(targets)
  local pools = {}
  for _, target in ipairs(runs.refresh(targets)) do
    local answer, text = runs.ask(target, "S")
    pools[#pools + 1] = answer or target.hatch and text ~= "" and text or nil
  end
  return pools
end

---@param targets mw.Target[]
---@param pools (table|string)[]
---@param every number
---@return boolean has_ended
local function watch(targets, pools, every)
  local keyboard <close> = core.terminal.take_keyboard(true)
  io.write(ENTER)
  local _ <close> = setmetatable({}, { __close = function() io.write(LEAVE):flush() end })
  local page, drawn, seen_at = 0, nil, core.clock()
  while true do
    local view = table.concat({ page, seen_at, core.terminal.size(STDOUT) }, " ")
    if view ~= drawn then draw(pools, page) end
    drawn = view
    local keys = keyboard:read(GLANCE)
    if not keys or keys:find("[qQ\3\4]") then return false end
    if keys:find("[n\t ]") then page = page + 1 end
    if core.clock() >= seen_at + every then
      local fresh = ask(targets)
      if fresh[1] then pools, seen_at = fresh, core.clock() end
      if core.clock() >= seen_at + every + GRACE then return true end
    end
  end
end

---@param arguments table
---@return integer status
function top.run(arguments)
  if not core.terminal.size(STDOUT) then return status.run(arguments) end
  local targets, refusal = runs.find(arguments)
  if not targets then return refusal --[[@as integer]] end
  local pools = {}
  runs.ask_all(arguments, targets, "S", function(answer) pools[#pools + 1] = answer end)
  if not pools[1] then return FAILED end
  if not arguments.timeout and targets[1].hatch then targets[1].patience = PATIENCE end
  if watch(targets, pools, arguments.every or 1) then
    core.say(targets[1].hatch and "the run has ended" or "the run has ended, or is out of reach")
  end
  return 0
end

return top

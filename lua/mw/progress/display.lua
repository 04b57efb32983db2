-- Showing the meters on standard error: as a bar on a terminal, and as plain lines elsewhere.
local core = require "mw.core"
local gauge = require "mw.progress.gauge"
local line = require "mw.progress.line"
local progress = require "mw.progress"
local screen = require "mw.screen"

local display = {}

local STDERR, USUAL_COLUMNS = 2, 80
local REDRAW_EVERY, LOOK_EVERY = 0.15, 1
-- A large workflow is slow to read, and gets at most this share of the time.
local MOST_EFFORT = 0.02
-- Plain lines come ever more rarely, but never more so than this.
local FIRST_LINE, LONGEST_PAUSE = 5, 300

---@type table<mw.Meter, true>? while there is a bar
local shown
local WEAK = { __mode = "k" }

---The innermost loop that has lasted long enough.
---@param meters table<mw.Meter, true>
---@param now number
---@return mw.Meter?
local function choose(meters, now)
  local chosen
  for meter in pairs(meters) do
    local is_due = meter.is_wanted or meter.is_wanted == nil and now >= meter.began + progress.DELAY
    if is_due and not meter.pool._engine:is_closed() and meter.began >= (chosen or meter).began then
      chosen = meter
    end
  end
  return chosen
end

---@param seen mw.Outlook
---@param columns integer 0 if not known
---@return string
local function bar_for(seen, columns)
  local room = (columns > 0 and columns or USUAL_COLUMNS) - 1
  return line.fitted(seen, room, screen.paint_for(STDERR))
end

local function hide()
  if shown then core.terminal.set_footer(nil) end
  shown = nil
end

---@param meter mw.Meter
---@param seen mw.Outlook
local function write_line(meter, seen)
  local state = meter.gauge --[[@as mw.Gauge]]
  if seen.seconds < (state.line_at or meter.is_wanted and progress.DELAY or FIRST_LINE) then
    return
  end
  state.line_at = seen.seconds + math.max(FIRST_LINE, math.min(seen.seconds / 2, LONGEST_PAUSE))
  core.say(line.plain(seen))
end

---@param meters table<mw.Meter, true>
---@param writes_lines boolean
---@return number due when to be called again
function display.update(meters, writes_lines)
  local now, columns = core.clock(), core.terminal.size(STDERR)
  local meter = choose(meters, now)
  if not meter then
    hide()
    return next(meters) and now + REDRAW_EVERY or math.huge
  end
  if not (columns or writes_lines or meter.is_wanted) then return now + LOOK_EVERY end
  local seen = gauge.look(meter, now)
  local due =
    now + math.max((core.clock() - now) / MOST_EFFORT, columns and REDRAW_EVERY or LOOK_EVERY)
  if columns then
    shown = setmetatable({ [meter] = true }, WEAK)
    core.terminal.set_footer(screen.pad(bar_for(seen, columns), columns))
  else
    write_line(meter, seen)
  end
  return due
end

---Only progress that was asked for leaves a last line.
---@param meter mw.Meter
function display.finish(meter)
  if shown and shown[meter] or meter.is_wanted then hide() end
  if not meter.is_wanted then return end
  local seen, columns = gauge.look(meter, core.clock()), core.terminal.size(STDERR)
  seen.left, seen.grows = nil, seen.grows and seen.done + seen.failed < seen.total
  if not columns then return core.say(line.plain(seen)) end
  io.stderr:write(bar_for(seen, columns) .. "\n")
end

return display

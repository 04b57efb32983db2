-- A run's status, laid out as lines of text.
local line = require "mw.progress.line"
local path = require "mw.path"
local screen = require "mw.screen"

local portrait = {}

---@class (private) mw.Canvas
---@field columns integer
---@field paint mw.Paint
---@field rows? integer to be filled at most; without that, a line's last cell may wrap
---@field most? integer rows of each list

---@class (private) mw.ListColumn
---@field title string
---@field is_number? boolean
---@field rank? integer the highest is the first to go from a narrow screen
---@field keeps_end? boolean when it is cut
---@field least? integer columns to which it may be cut

---@class (private) mw.Listing
---@field columns mw.ListColumn[]
---@field rows { [integer]: string, styles: table<integer, string>? }[]
---@field more fun(first: integer): string what stands for the rows from this one on

local printable, count = screen.printable, screen.count
local WIDEST_CELL = 48
portrait.UNLIMITED = 1 << 30

---@param task { name: string?, at: string?, index: integer? }
---@return string
local function label_of(task)
  local label = task.name or task.at and path.base(task.at) or "tasks"
  return task.index and ("%s #%d"):format(label, task.index) or label
end

---@param columns mw.ListColumn[]
---@param rows string[][]
---@param room integer
---@return table<integer, integer?> widths of the columns that are kept
local function fit_columns(columns, rows, room)
  local widths, total, spare = {}, -2, 0
  for i, column in ipairs(columns) do
    local width = 0
    for _, row in ipairs(rows) do width = math.max(width, screen.width(row[i])) end
    if width > 0 then
      widths[i] = math.max(#column.title, i < #columns and math.min(width, WIDEST_CELL) or width)
      total = total + 2 + widths[i]
      spare = spare + math.max(widths[i] - (column.least or widths[i]), 0)
    end
  end
  for rank = #columns, 1, -1 do
    for i, column in ipairs(columns) do
      if column.rank == rank and widths[i] and total - spare > room then
        spare = spare - math.max(widths[i] - (column.least or widths[i]), 0)
        total, widths[i] = total - 2 - widths[i], nil
      end
    end
  end
  local function cut(i, least)
    local by = widths[i] and least and math.max(math.min(total - room, widths[i] - least), 0) or 0
    total, widths[i] = total - by, widths[i] and widths[i] - by
  end
  for _, slack in ipairs { 2, 1 } do
    for i = #columns, 1, -1 do cut(i, columns[i].least and slack * columns[i].least) end
  end
  cut(#columns, 1)
  return widths
end

---@param listing mw.Listing
---@param most integer lines, beside its heading
---@param canvas mw.Canvas
---@param lines string[]
local function add_listing(listing, most, canvas, lines)
  local all, columns = #listing.rows, listing.columns
  local shown = all <= most and all or most - 1
  local rows, titles = table.move(listing.rows, 1, shown, 1, {}), { styles = {} }
  for i, column in ipairs(columns) do
    titles[i], titles.styles[i] = column.title, "faint"
    for _, row in ipairs(rows) do row[i] = printable(row[i]) end
  end
  local widths = fit_columns(columns, rows, canvas.columns)
  table.insert(rows, 1, titles)
  lines[#lines + 1] = ""
  for _, row in ipairs(rows) do
    local cells = {}
    for i, column in ipairs(columns) do
      if widths[i] then
        local is_whole = i == #columns and not canvas.rows
        local cell = is_whole and row[i] or screen.clip(row[i], widths[i], column.keeps_end)
        local gap = (" "):rep(widths[i] - screen.width(cell))
        cell = canvas.paint(row.styles and row.styles[i], cell)
        cells[#cells + 1] = column.is_number and gap .. cell or cell .. gap
      end
    end
    lines[#lines + 1] = table.concat(cells, "  "):match("^(.-) *$")
  end
  if shown < all then lines[#lines + 1] = canvas.paint("faint", listing.more(shown + 1)) end
end

-- Waits that pass by themselves are listed last.
local ORDINARY = { busy = 2, unread = 3, dependency = 1, actor = 1, throttle = 1 }

---@param status table
---@return mw.Listing
local function list_waiting(status)
  local waiting, rows = status.waiting, {}
  for i, each in ipairs(waiting) do each.place = (ORDINARY[each.reason] or 0) * #waiting + i end
  table.sort(waiting, function(a, b) return a.place < b.place end)
  for i, each in ipairs(waiting) do
    local style = not ORDINARY[each.reason] and "yellow" or nil
    rows[i] = { tostring(each.count), label_of(each), each.detail, styles = { [3] = style } }
  end
  return {
    columns = {
      { title = "WAITING", is_number = true },
      { title = "TASK", least = 10, keeps_end = true },
      { title = "WHY", least = 20 },
    },
    rows = rows,
    more = function(first)
      local tasks = 0
      for i = first, #waiting do tasks = tasks + waiting[i].count end
      return ("and %d more"):format(tasks)
    end,
  }
end

local STATE_STYLES = { busy = "green", lost = "red", suspended = "red", ["set aside"] = "yellow" }

---@param seconds number
---@return string
local function short_time(seconds)
  return seconds < 9.95 and ("%.1fs"):format(seconds) or screen.duration(seconds)
end

---Those in trouble come first, since a long list is cut.
---@param status table
---@return mw.Listing
local function list_workers(status)
  local troubled, others = {}, {}
  for _, each in ipairs(status.workers) do
    local task, style = each.task, STATE_STYLES[each.state]
    local again = task and task.attempt > 1 and (" (attempt %d)"):format(task.attempt) or ""
    table.insert(style and style ~= "green" and troubled or others, {
      tostring(each.id), each.state, each.site or "", each.host or "", tostring(each.pid),
      tostring(each.done), task and short_time(task.seconds) or "",
      task and label_of(task) .. again or "", styles = { [2] = style },
    })
  end
  local rows = table.move(others, 1, #others, #troubled + 1, troubled)
  return {
    columns = {
      { title = "WORKER", is_number = true }, { title = "STATE" },
      { title = "SITE", rank = 3 }, { title = "HOST", rank = 2, least = 10 },
      { title = "PID", rank = 5, is_number = true }, { title = "DONE", rank = 4, is_number = true },
      { title = "FOR", rank = 1, is_number = true },
      { title = "TASK", least = 16, keeps_end = true },
    },
    rows = rows,
    more = function(first)
      return ("and %d more"):format(math.max(#rows, status.stats.workers) - first + 1)
    end,
  }
end

---@param status table
---@return mw.Listing
local function list_failures(status)
  local rows = {}
  for i, each in ipairs(status.failures) do
    rows[i] = {
      screen.duration(each.seconds_ago) .. " ago", label_of(each), each.kind,
      each.message:match("[^\n]*"), styles = { [3] = "red" },
    }
  end
  return {
    columns = {
      { title = "FAILED", is_number = true }, { title = "TASK", least = 10, keeps_end = true },
      { title = "KIND", rank = 1 }, { title = "MESSAGE", least = 24 },
    },
    rows = rows,
    more = function() return "and earlier ones" end,
  }
end

---@param status table
---@return string
function portrait.title(status)
  local name = status.name or status.script and path.base(status.script) or "Lua"
  return printable(("%s (pid %d on %s)"):format(name, status.pid, status.host))
end

---Joins the pieces into as few lines as fit.
---@param pieces string[]
---@param canvas mw.Canvas
---@param lines string[]
local function add_flowing(pieces, canvas, lines)
  for i, piece in ipairs(pieces) do
    local joined = i > 1 and lines[#lines] .. ", " .. piece
    if joined and screen.width(joined) <= canvas.columns then
      lines[#lines] = joined
    else
      lines[#lines + 1] = piece
    end
  end
end

---@param status table
---@param canvas mw.Canvas
---@return string[]
local function head_of(status, canvas)
  local stats, lines, waiting, paint = status.stats, {}, 0, canvas.paint
  for _, each in ipairs(status.waiting) do waiting = waiting + each.count end
  local pieces = {
    paint("bold", screen.clip(portrait.title(status), canvas.columns)),
    status.state == "running" and "running for " .. screen.duration(stats.seconds)
      or paint("red", printable(status.state)),
  }
  pieces[#pieces + 1] = status.address and screen.clip(printable(status.address), canvas.columns)
  add_flowing(pieces, canvas, lines)
  for _, seen in ipairs(status.progress or {}) do
    seen.workers = stats.workers
    lines[#lines + 1] = canvas.columns == portrait.UNLIMITED and line.plain(seen)
      or line.fitted(seen, canvas.columns, paint)
  end
  pieces = { stats.done .. " done", stats.running .. " running", waiting .. " waiting" }
  for _, name in ipairs { "failed", "cancelled", "reused", "retried", "requeued" } do
    local text = ("%d %s"):format(stats[name], name)
    pieces[#pieces + 1] = stats[name] > 0 and paint(name == "failed" and "red" or nil, text) or nil
  end
  pieces[#pieces + 1] =
    stats.workers_lost > 0 and count(stats.workers_lost, "worker") .. " lost" or nil
  pieces[#pieces + 1] =
    not status.progress and stats.unfinished > 0 and "the script is busy elsewhere" or nil
  add_flowing(pieces, canvas, lines)
  return lines
end

---Each list gets an equal share of the rows, and what it does not need goes to the others.
---@param listings mw.Listing[]
---@param rows integer
---@return integer[] lines for each, beside its heading and the empty line before that
local function share_rows(listings, rows)
  local shares = {}
  for i = 1, #listings do
    shares[i] = rows >= 2 + math.min(#listings[i].rows, 2) and math.min(#listings[i].rows, 2) or 0
    rows = rows - (shares[i] > 0 and 2 + shares[i] or 0)
  end
  for _ = 1, rows do
    for i, listing in ipairs(listings) do
      if rows > 0 and shares[i] > 0 and shares[i] < #listing.rows then
        shares[i], rows = shares[i] + 1, rows - 1
      end
    end
  end
  return shares
end

---@param status table as `mw status --json` has it
---@param canvas mw.Canvas
---@return string[] lines
function portrait.lines(status, canvas)
  local lines, listings = head_of(status, canvas), {}
  for _, list in ipairs { list_workers, list_waiting, list_failures } do
    local listing = list(status)
    listings[#listings + 1] = listing.rows[1] and listing or nil
  end
  local shares = canvas.rows and share_rows(listings, canvas.rows - #lines)
  for i, listing in ipairs(listings) do
    local most = shares and shares[i] or canvas.most or #listing.rows
    if most > 0 then add_listing(listing, most, canvas, lines) end
  end
  return lines
end

return portrait

-- The soak's two tables.
local flatness = require "spec.soak.flatness"

local report = {}

local COUNTS = {
  { "jobs", "Jobs" }, { "results", "Results" }, { "reruns", "Reruns" }, { "kill", "Kills" },
  { "kill_in_result", "In a result" }, { "freeze", "Freezes" }, { "kill_host", "Host kills" },
  { "freeze_host", "Host freezes" }, { "cut", "Cuts" }, { "restart", "Restarts" },
}
local MEASURES = {
  { "memory", "RSS, KiB" }, { "descriptors", "Descriptors" }, { "threads", "Threads" },
  { "processes", "Processes" }, { "files", "Files" },
}

local function print_table(corner, columns, rows)
  local head, widths = { corner }, {}
  for i, column in ipairs(columns) do head[i + 1] = column[2] end
  rows = { head, table.unpack(rows) }
  for _, row in ipairs(rows) do
    for i, cell in ipairs(row) do widths[i] = math.max(widths[i] or 0, #tostring(cell)) end
  end
  print()
  for _, row in ipairs(rows) do
    local cells = {}
    for i, cell in ipairs(row) do
      cells[i] = ("%" .. (i == 1 and "-" or "") .. widths[i] .. "s"):format(cell)
    end
    print((table.concat(cells, "  "):gsub(" +$", "")))
  end
end

function report.counts(lanes, transports)
  local rows = {}
  for i = 1, #transports + 1 do
    local transport = transports[i]
    rows[i] = { transport or "all" }
    for j, column in ipairs(COUNTS) do
      local sum = 0
      for _, lane in ipairs(lanes) do
        local is_counted = not transport or lane.transport == transport
        sum = sum + (is_counted and lane.counts[column[1]] or 0)
      end
      rows[i][j + 1] = sum
    end
  end
  print_table("Transport", COUNTS, rows)
end

-- Returns the violations. What has too few readings for a verdict is one.
function report.flatness(lanes, seconds)
  local rows, violations = {}, {}
  for _, lane in ipairs(lanes) do
    for _, subject in ipairs(lane.subjects) do
      local row = { ("%s %s: %s"):format(lane.mode, lane.transport, subject) }
      for i, column in ipairs(MEASURES) do
        local measure = column[1]
        local series = lane.readings[subject][measure]
        local verdict = series and flatness.judge(measure, series, seconds)
        row[i + 1] = verdict and ("%d -> %d"):format(verdict.early, verdict.late)
          or series and "?" or ""
        if series and not verdict then
          table.insert(violations, ("%s: too few readings of %s"):format(row[1], measure))
        elseif verdict and verdict.has_grown then
          table.insert(violations, ("%s: growth in %s, %s"):format(row[1], measure, row[i + 1]))
        end
      end
      rows[#rows + 1] = row
    end
  end
  print_table("Early -> late", MEASURES, rows)
  return violations
end

return report

-- Prints the machine and the table of results.
local measure = require "measure"
local shell = require "shell"

local report = {}

local function print_line(...)
  print((("%-17s %12s  %-6s %12s %7s  %-15s %s"):format(...):gsub(" +$", "")))
  io.stdout:flush()
end

---@param value number
---@return string text with at least two significant digits
local function number(value)
  if value > 0 and value < 0.1 then return ("%.2g"):format(value) end
  return (value >= 100 and "%.0f" or value >= 10 and "%.1f" or "%.2f"):format(value)
end

---@param contestants table<string, Contestant>
---@param rounds integer
function report.header(contestants, rounds)
  local cpu = (shell.run("cat /proc/cpuinfo") or ""):match("model name%s*: ([^\n]+)")
  print(("Machine:  %s, %s cores, %s"):format(
    cpu or shell.run("uname -m"), shell.run("nproc") or "?", (shell.run("uname -sr"))))
  local versions, missing = {}, {}
  for _, name in ipairs { "mwlua", "luv", "cjson", "Lanes", "Pool", "make", "Dask", "WQ" } do
    local contestant = contestants[name]
    versions[#versions + 1] = contestant.version
    if not contestant.version then missing[#missing + 1] = contestant.package end
  end
  print("Software: " .. table.concat(versions, ", "))
  if #missing > 0 then print(("Skipped:  %s (not usable)"):format(table.concat(missing, ", "))) end
  print(("Method:   two workers; rounds: %d, medians shown; ratio = mwlua / peer\n"):format(rounds))
  print_line("row", "mwlua     ", "peer", "", "ratio", "target", "")
end

---@param row BenchRow
---@param value? number what the target bounds; nil if its peer was skipped
---@return string target
---@return string verdict
local function judge(row, value)
  local target = row.target
  if not target then return "", "" end
  local text = ("%s %g %s"):format(target.at_least and ">=" or "<=",
    target.at_least or target.at_most, target.peer and "x " .. target.peer or row.unit)
  if not value then return text, "skipped" end
  local met = value >= (target.at_least or -math.huge) and value <= (target.at_most or math.huge)
  return text, met and "met" or "MISSED"
end

---@param figures table<string, number[]>
---@param peer string
---@return number? ratio within each round, so that a slow spell of the machine hits both terms
local function median_ratio(figures, peer)
  if not figures[peer] then return nil end
  local ratios = {}
  for round, figure in ipairs(figures[peer]) do ratios[round] = figures.mwlua[round] / figure end
  return measure.median(ratios)
end

---@param row BenchRow
---@param figures table<string, number[]> by contestant, then by round
function report.row(row, figures)
  local function shown(name)
    return figures[name] and ("%s %-4s"):format(number(measure.median(figures[name])), row.unit)
  end
  local function peer_cells(peer)
    if not peer then return "", "", "" end
    local ratio = median_ratio(figures, peer)
    return peer, shown(peer) or "skipped", ratio and number(ratio) or ""
  end

  local judged = measure.median(figures.mwlua) ---@type number?
  if row.target and row.target.peer then judged = median_ratio(figures, row.target.peer) end
  local peer, figure, ratio = peer_cells(row.peers[1])
  print_line(row.name, shown("mwlua"), peer, figure, ratio, judge(row, judged))
  for i = 2, #row.peers do
    peer, figure, ratio = peer_cells(row.peers[i])
    print_line("", "", peer, figure, ratio, "", "")
  end
end

---@param row BenchRow
---@param message string
function report.failure(row, message)
  print_line(row.name, "", "", "", "", "", "FAILED")
  io.stderr:write(row.name, ": ", message, "\n")
end

---@param rows BenchRow[]
---@return string
function report.legend(rows)
  local lines = {}
  for i, row in ipairs(rows) do
    lines[i] = ("%-17s  %s%s\n"):format(row.name, row.about, row.once and " (one round)" or "")
  end
  return table.concat(lines)
end

return report

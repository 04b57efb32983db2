-- Measures mwlua beside its peers and prints each ratio with its target. Needs Linux.
-- A missed target is only reported; the exit status is 1 if a measurement fails.
local folder = arg[0]:match("^.*/") or "./"
package.path = folder .. "?.lua;" .. package.path

local contestants = require "contestants"
local report = require "report"
local rows = require "rows"

local USAGE = [[
usage: lua5.4 bench/run.lua [ROW ...]

BENCH_ROUNDS sets the number of rounds (5), and PYTHON the interpreter (python3). The rows:

]] .. report.legend(rows)

---@param message string
local function refuse(message)
  io.stderr:write(message, "\n", USAGE)
  os.exit(2)
end

---@return BenchRow[]
local function chosen_rows()
  local by_name, chosen = {}, {}
  for _, row in ipairs(rows) do by_name[row.name] = row end
  for i, name in ipairs(arg) do
    chosen[i] = by_name[name] or refuse(("unknown row '%s'"):format(name))
  end
  return #chosen > 0 and chosen or rows
end

---@param row BenchRow
---@param found table<string, Contestant>
---@param rounds integer
---@return table<string, number[]>? figures by contestant, then by round
---@return string? message
local function measure_row(row, found, rounds)
  local names, figures = { "mwlua" }, { mwlua = {} }
  for _, peer in ipairs(row.peers) do
    if found[peer].version then names[#names + 1], figures[peer] = peer, {} end
  end
  for round = 1, row.once and 1 or rounds do
    for _, name in ipairs(names) do
      if round == 1 or not found[name].is_slow then
        local figure, message = contestants.measure(found[name], row, folder)
        if not figure then return nil, ("%s: %s"):format(name, message) end
        figures[name][round] = figure
      end
    end
    table.insert(names, table.remove(names, 1)) -- so that none always goes first
  end
  return figures
end

if arg[1] == "--help" or arg[1] == "-h" then
  io.write(USAGE)
  os.exit(0)
end
local rounds = tonumber((os.getenv("BENCH_ROUNDS") or "5"):match("^[1-9]%d*$") or "")
  or refuse("BENCH_ROUNDS must be a positive integer")
local chosen, found, ok = chosen_rows(), contestants.find(), true

report.header(found, rounds)
for _, row in ipairs(chosen) do
  local figures, message = measure_row(row, found, rounds)
  if figures then
    report.row(row, figures)
  else
    report.failure(row, message)
    ok = false
  end
end
io.write("\n", report.legend(chosen))
os.exit(ok)

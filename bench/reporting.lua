-- Measures `mw report` on large logs, and its pages in headless Chromium.
-- usage: lua5.4 bench/reporting.lua [FOLDER]      From the checkout's top. Files stay in FOLDER.
local browser = require "spec.report.browser"
local folder = require "spec.support.folder"
local logs = require "bench.reporting.logs"
local mw = require "mw"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local ROUNDS = 3

local function written(write, shape)
  return function(path)
    local file <close> = assert(io.open(path, "w"))
    write(file, shape)
  end
end

local function really_run(path)
  os.remove(path)
  local pool <close> = mw.pool { workers = 2, log = path }
  for _ in pool:imap(math.abs, function(_, i) return i < 1e6 and i + 1 or nil end, nil, 0) do end
end

local CASES = {
  { "million", written(logs.map, { tasks = 1000000, workers = 200 }) },
  { "million-named", written(logs.map, { tasks = 1000000, workers = 200, is_named = true }) },
  { "million-tiny", really_run },
  { "many-workers", written(logs.map, { tasks = 1000000, workers = 10000 }) },
  { "workflow", written(logs.workflow, { levels = 20, width = 5000, workers = 200 }) },
}

-- The command, which then prints its peak memory in kB.
local COMMAND = [[
local status = require("mw.cli").main { "report", ... }
print(io.open("/proc/self/status"):read("a"):match("VmHWM:%s*(%d+)"))
os.exit(status, true)
]]

---@return number seconds
local function median_time(act)
  local times = {}
  for round = 1, ROUNDS do
    local start = mw.clock()
    act()
    times[round] = mw.clock() - start
  end
  table.sort(times)
  return times[(ROUNDS + 1) // 2]
end

---@return number seconds
---@return number megabytes of memory
local function measure_command(...)
  local arguments, run = { ... }, nil
  local seconds = median_time(function()
    run = program.run_lua(COMMAND, { args = arguments })
    assert(run.status == 0, run.stderr)
  end)
  return seconds, tonumber(run.stdout) / 1e3
end

---@return number seconds to open the page and draw it
---@return number seconds from a key to the next frame
local function measure_page(path)
  local page <close> = browser.start()
  local opening = median_time(function() page:open(path) end)
  page:click("[data-act=reset]")
  local zooming = median_time(function()
    page:press("+")
    page:press("0")
  end)
  assert(#page.errors == 0, page.errors[1])
  return opening, zooming / 2
end

local function megabytes(path) return uv.fs_stat(path).size / 1e6 end

local scratch <close> = folder.new()
local home = assert(uv.fs_realpath(arg[1] or scratch.path))
print("case            log MB  report s  memory MB  page MB  open s  zoom s  trace s  trace MB")
for _, case in ipairs(CASES) do
  local stem = home .. "/" .. case[1]
  local log, page, trace = stem .. ".jsonl", stem .. ".html", stem .. ".trace.json"
  case[2](log)
  local seconds, memory = measure_command(log, "-o", page)
  local opening, zooming = measure_page(page)
  local tracing = measure_command(log, "--trace", trace)
  print(("%-14s %7.2f %9.2f %10.0f %8.2f %7.2f %7.2f %8.2f %9.2f"):format(case[1], megabytes(log),
    seconds, memory, megabytes(page), opening, zooming, tracing, megabytes(trace)))
end

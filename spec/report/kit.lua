-- Logs, real and made up, and the pages made of them.
local folder = require "spec.support.folder"
local json = require "mw.json"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local kit = { MW = uv.fs_realpath("lua/bin/mw") }

kit.HOSTILE = '</script><!--<img src=x onerror="window.hit=1">\u{2028}\'"&amp;\1\27'

function kit.command(dir, ...)
  return program.run({ program.LUA, kit.MW, "report", ... }, { cwd = dir.path })
end

-- Runs the source as sweep.lua, with the folder's run.jsonl for a log.
function kit.run_in(dir, source)
  dir:write("sweep.lua", 'local mw = require "mw"\n' .. source)
  return program.run({ program.LUA, "sweep.lua" },
    { cwd = dir.path, env = { MW_LOG = "run.jsonl", TMPDIR = dir.path } })
end

function kit.log_of(source)
  local dir <close> = folder.new()
  local run = kit.run_in(dir, source)
  assert(run.status == 0, run.stderr)
  return dir:read("run.jsonl")
end

-- Runs main.dag, among these files, on one worker.
function kit.log_of_dag(files)
  local dir <close> = folder.new()
  for name, text in pairs(files) do dir:write(name, text) end
  local run = program.run({ program.LUA, kit.MW, "run", "--workers", "1", "--log", "run.jsonl",
    "main.dag" }, { cwd = dir.path, env = { TMPDIR = dir.path } })
  return assert(dir:read("run.jsonl"), run.stderr)
end

-- Each event is `{ name, time, field = ... }`.
function kit.lines(events)
  local lines = {}
  for i, event in ipairs(events) do
    local fields = { time = event[2] }
    for key, value in pairs(event) do fields[key] = type(key) == "string" and value or nil end
    lines[i] = ('{"event": "%s", %s\n'):format(event[1], json.encode(fields):sub(2))
  end
  return table.concat(lines)
end

kit.START = { "start", 0, format = 1, script = "sweep.lua" }

function kit.ready(time, worker) return { "worker", time, worker = worker, state = "ready" } end

function kit.task(from, to, worker, more)
  local event = { "tasks", to, from = from, worker = worker, count = 1, seconds = to - from }
  for key, value in pairs(more or {}) do event[key] = value end
  if event.outcome then event[1] = "attempt" end
  return event
end

-- Gives the page, and the command's run.
function kit.page_of(log, ...)
  local dir <close> = folder.new()
  dir:write("run.jsonl", log)
  local run = kit.command(dir, "run.jsonl", "-o", "out", ...)
  assert(run.status == 0, run.stderr)
  return dir:read("out"), run
end

local ENTITIES = { amp = "&", lt = "<", gt = ">", quot = '"', ["#39"] = "'" }

-- What a reader sees, with one space wherever there was markup.
function kit.text_of(page)
  return (page:match("<main>.*</main>"):gsub("<script.-</script>", ""):gsub("%b<>", " ")
    :gsub(" +", " "):gsub("&([#%w]+);", ENTITIES))
end

-- The seconds of each part of "Where the time went".
function kit.parts_of(page)
  local parts = {}
  for cause, seconds in page:gmatch('data%-cause="(%a+)" data%-seconds="(.-)"') do
    parts[cause] = tonumber(seconds)
  end
  return parts
end

function kit.critical_steps(page)
  local names = {}
  for name in page:gmatch('<g class="step %a+ critical"[^>]*><title>([^\n]*)') do
    names[#names + 1] = name
  end
  return names
end

kit.KILLED_WORKER = [[
local pool <close> = mw.pool { workers = 2, seed = 1 }
pool:wait_for(2)
pool:with { name = "render", keep_going = true }:map(function(frame)
  mw.sleep(0.11)
  local me = mw.current()
  if frame == 3 and me.attempt == 1 then os.execute("kill -9 " .. me.pid) end
  if frame == 6 then error("frame 6 has no palette") end
end, { 1, 2, 3, 4, 5, 6 })
]]

return kit

-- `mw report`: draws a log as a page of HTML, or writes it as a trace.
local report = {}

local FAILED, WRONG_USE = 1, 2
local STDERR = 2

---@param command table
function report.describe(command)
  command:summary("Draw a run's log as one HTML file, or write it as a trace.")
  command:description("Draw a log that `mw run --log` wrote as one HTML file: where the time went,"
    .. "\neach worker's timeline, task times, the workflow, and failures.")
  command:usage("Usage: mw report <log> [-o <file>] [--trace [<file>]] [--run <n>] [-h]")
  command:argument("log", "The log, or - for standard input."):args("?")
  command:option("-o --output", "The file to write, or - for standard output.\n"
    .. "By default the log's name with .html or .trace.json."):argname("<file>")
  command:option("--trace", "Write the Chrome trace format, for Perfetto.\n"
    .. "With a file here and one after -o, write both."):args("?"):argname("<file>")
  command:option("--run", "Only this run of the log: 1 is the first."):argname("<n>")
end

---@param status integer
---@param text string
---@return integer status
local function say(status, text, ...)
  io.stderr:write("mw: ", text:format(...):gsub("%c", "?"), "\n")
  return status
end

---@param log string
---@param suffix string
---@return string
local function default_output(log, suffix)
  local kind = require("mw.core").files.look(log)
  local is_descriptor = log == "-" or log == "/dev/stdin" or log:find("^/dev/fd/")
  if is_descriptor or kind == "?" then return "report" .. suffix end
  return log:gsub("%.jsonl?$", ""):gsub("%.ndjson$", ""):gsub("%.log$", "") .. suffix
end

---@param arguments { log: string?, output: string?, trace: string[]? }
---@return string? log
---@return { path: string, form: "page"|"trace" }[]
local function interpret(arguments)
  local log, path, traced = arguments.log, arguments.output, arguments.trace and arguments.trace[1]
  -- In `--trace LOG`, the flag has taken the log for its own file.
  if not log then log, traced = traced, nil end
  if not log then return nil, {} end
  if not arguments.trace then
    return log, { { form = "page", path = path or default_output(log, ".html") } }
  end
  local trace = { form = "trace", path = traced or path or default_output(log, ".trace.json") }
  return log, { trace, traced and path and { form = "page", path = path } or nil }
end

---@param log string
---@return mw.LogContents?
---@return string? problem
local function read_log(log)
  local found, cjson = pcall(require, "cjson")
  if not found then return nil, "that needs the Lua module cjson (on Debian, lua-cjson)" end
  local read = require "mw.report.read"
  if log == "-" then return read(io.stdin, cjson) end
  if require("mw.core").files.look(log) == "d" then return nil, "it is a folder" end
  local file <close>, problem = io.open(log, "rb")
  if not file then return nil, (problem or ""):sub(#log + 3) end
  return read(file, cjson)
end

---@param arguments { log: string?, output: string?, trace: string[]?, run: string? }
---@return integer status
function report.run(arguments)
  local destination, output = require "mw.report.destination", require "mw.report.output"
  local log, targets = interpret(arguments)
  if not log then return say(WRONG_USE, "name the log to read: mw report LOG -o FILE") end
  local places = {}
  for i, target in ipairs(targets) do places[i] = destination.of(target.path) end
  if places[2] and places[2].place == places[1].place then
    return say(WRONG_USE, "the page and the trace cannot both go to '%s'", targets[1].path)
  end
  for _, place in ipairs(places) do
    local objection = destination.objection(place, log)
    if objection then return say(WRONG_USE, "will not write '%s': %s", place.path, objection) end
  end
  collectgarbage("incremental") -- quicker than lua5.4's own mode, with a heap that only grows
  local contents, problem = read_log(log)
  if not contents then return say(WRONG_USE, "cannot read log '%s': %s", log, problem) end
  local runs = contents.runs
  if arguments.run then
    runs = { runs[tonumber(arguments.run:match("^%d+$"))] }
    if not runs[1] then
      return say(WRONG_USE, "bad --run (a number from 1 to %d expected, got '%s')", #contents.runs,
        arguments.run)
    end
  end
  for _, note in ipairs(contents.notes) do say(0, "warning: %s: %s", log, note) end
  for _, run in ipairs(runs) do require "mw.report.settle"(run) end
  local is_quiet = places[1].descriptor == STDERR or places[#places].descriptor == STDERR
  for i, target in ipairs(targets) do
    problem = output.write(places[i], function(put)
      if target.form == "trace" then return require "mw.report.trace"(runs, put) end
      put(require "mw.report.page"(runs, contents))
    end)
    if problem then return say(FAILED, "cannot write '%s': %s", target.path, problem) end
    if not (is_quiet or places[i].descriptor) then say(0, "wrote %s", target.path) end
  end
  return 0
end

return report

-- `mw run`: runs a Lua script with other defaults for its pools, or a workflow.
local check = require "mw.check"
local core = require "mw.core"
local defaults = require "mw.defaults"
local history = require "mw.history"
local listen = require "mw.listen"
local load = require "mw.workflow.load"
local options = require "mw.options"
local progress = require "mw.progress"

local run = {}

local FAILED, WRONG_USE = 1, 2

---@param parser table
function run.describe(parser)
  parser:summary("Run a Lua script or a workflow, here or on a cluster.")
  parser:description("Run a Lua script, or a GRID-ADL, PSS or DAGMan workflow. Most flags set the"
    .. " default of a pool's option, as the variable of the same name does:"
    .. " --lost-after is MW_LOST_AFTER.")
  parser:usage("Usage: mw run [flags] FILE [arguments]")
  for _, default in ipairs(defaults.ALL) do
    local flag = defaults.flag(default.name)
    if default.value == "" then
      parser:flag(flag, default.help):target(default.name .. "_flag")
    else
      parser:option(flag, default.help):argname(default.value):target(default.name .. "_flag")
    end
  end
  parser:mutex(parser:flag("--progress", "Show progress at once, and a last line."),
    parser:flag("--no-progress", "Show no progress."))
  parser:option("--chaos", "Run it undisturbed, and then with its workers and its master being"
    .. " killed and frozen, and compare the answers."):argname("SEED"):convert(function(text)
      return check.whole(tonumber(text), math.mininteger),
        ("bad --chaos (an integer seed expected, got '%s')"):format(text)
    end)
  parser:flag("--keep-going", "After a workflow's task fails, go on with what does not need it.")
  parser:option("--retries", "Reruns of a workflow's task that fails."):argname("N")
    :convert(function(text)
      return check.whole(tonumber(text), 0),
        ("bad --retries (count expected, got '%s')"):format(text)
    end)
  parser:argument("file", "The script or the workflow.")
  parser:argument("arguments", "The script's own."):args("*")
end

---Keeps the parser from reading the script's arguments as flags.
---@param words string[] that follow "run"
---@return string[]
function run.prepare(words)
  local takes_value, at = { ["--retries"] = true, ["--chaos"] = true }, 1
  for _, default in ipairs(defaults.ALL) do
    takes_value[defaults.flag(default.name)] = default.value ~= ""
  end
  local prepared = {}
  while words[at] and words[at] ~= "--" and words[at]:find("^%-") do
    local joins = takes_value[words[at]] and words[at + 1]
    prepared[#prepared + 1] = joins and words[at] .. "=" .. words[at + 1] or words[at]
    at = at + (joins and 2 or 1)
  end
  -- A workflow takes no arguments, so what follows it is more flags.
  if words[at] and words[at + 1] and words[at] ~= "--" and load.is_workflow(words[at]) then
    return table.move(words, at, #words, #prepared + 1, prepared)
  end
  if words[at] ~= "--" then prepared[#prepared + 1] = "--" end
  return table.move(words, at, #words, #prepared + 1, prepared)
end

---@param arguments table
---@return string? problem
local function set_defaults(arguments)
  local misused = defaults.take_flags(arguments)
  if misused then return misused end
  if arguments.progress or arguments.no_progress then
    defaults.set("progress", arguments.progress and "1" or "0")
  end
  progress.writes_lines = true
  local valid, problem = pcall(defaults.read_all, options.POOL)
  return not valid and check.reason(problem) or nil
end

-- The functions that set up a pool, and the status if they refuse.
local SET_UP = {
  [options.check_pool] = WRONG_USE, [listen.find_key] = WRONG_USE,
  [listen.start] = FAILED, [core.open] = FAILED, [history.open] = FAILED,
  [core.open_log] = FAILED,
}

---For a message handler: nil unless the error is a refusal to set up a pool.
---@return integer? status
local function judge_error()
  local RAISER, DEEPEST = 3, 10
  local raiser = debug.getinfo(RAISER, "f").func
  if raiser ~= core.blame and not SET_UP[raiser] then return nil end
  for level = RAISER, DEEPEST do
    local frame = debug.getinfo(level, "f")
    if frame and SET_UP[frame.func] then return SET_UP[frame.func] end
  end
  return nil
end

local function end_dry_run() os.exit(true) end

---As the interpreter shows an error.
local function describe_error(problem)
  local metatable = getmetatable(problem)
  if type(metatable) == "table" and metatable.__tostring then return tostring(problem) end
  if type(problem) ~= "string" and type(problem) ~= "number" then
    problem = ("(error object is a %s value)"):format(type(problem))
  end
  local own_frames = "\n\t%[C%]: in function 'xpcall'\n[^\n]*cli/run%.lua.*$"
  return (debug.traceback(tostring(problem), 3):gsub(own_frames, ""))
end

---@param arguments table
---@return integer status
local function run_workflow(arguments)
  _G.arg = { [0] = arguments.file }
  local problem =
    arguments.arguments[1] and "a workflow takes no arguments" or set_defaults(arguments)
  if not problem then
    local flags = {
      keep_going = arguments.keep_going, retries = arguments.retries, dry_run = defaults.is_dry(),
    }
    core.set_variable("MW_DRY_RUN", nil) -- the workflow's own dry run starts no launcher
    return require("mw.cli.run_workflow").run(arguments.file, flags)
  end
  core.say(problem)
  return WRONG_USE
end

---@param arguments table
---@return integer status
function run.run(arguments)
  if arguments.chaos and not require("mw.chaos").enter() then
    return require("mw.chaos").rehearse(arguments.chaos, arg)
  end
  if load.is_workflow(arguments.file) then return run_workflow(arguments) end
  local problem, script = set_defaults(arguments), nil
  if arguments.keep_going or arguments.retries then
    problem = "--keep-going and --retries are for workflow files; a script has task options"
  end
  if not problem then script, problem = loadfile(arguments.file) end
  if not script then
    core.say(problem --[[@as string]])
    return WRONG_USE
  end
  listen.after_dry_run = end_dry_run
  _G.arg = table.move(arguments.arguments, 1, #arguments.arguments, 1, { [0] = arguments.file })
  local status
  local succeeded, text = xpcall(script, function(raised)
    status = judge_error()
    return status and raised or (describe_error(raised))
  end, table.unpack(arguments.arguments))
  if succeeded then defaults.review_script() else io.stderr:write("mw: ", tostring(text), "\n") end
  return succeeded and 0 or status or FAILED
end

return run

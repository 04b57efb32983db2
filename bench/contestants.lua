-- Finds mwlua's peers, and takes one measurement of any of them in a fresh process.
local mw = require "mw"
local shell = require "shell"

local contestants = {}

local TIME_LIMIT = 120 -- seconds, so that a hang becomes a failure

---@class Contestant
---@field version? string nil if it is not installed
---@field package? string what to install
---@field command string the interpreter, quoted for the shell
---@field is_base? boolean
---@field is_slow? boolean it is measured in the first round only
---@field script string its file in sides/ and start/

---@return string path of the interpreter that runs this script
local function own_interpreter()
  local first = 0
  while arg[first - 1] do first = first - 1 end
  return arg[first]
end

-- Work Queue listens on every address, so the frameworks get a network with nothing but loopback.
local ALONE = shell.quote {
  "unshare", "--net", "--map-root-user",
  "sh", "-c", 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh",
}

---@param python string
---@param facts { package: string, script: string, prints_version: string }
---@return Contestant
local function find_framework(python, facts)
  local command = ALONE .. " " .. shell.quote { python, "-B" }
  return {
    command = command, script = facts.script, package = facts.package, is_slow = true,
    version = shell.run(command .. " " .. shell.quote { "-c", facts.prints_version }),
  }
end

---@return table<string, Contestant>
function contestants.find()
  local lua = shell.quote { own_interpreter() }
  local function ask_lua(expression)
    return (shell.run(lua .. " " .. shell.quote { "-e", ("print((%s))"):format(expression) }))
  end

  -- A version manager's shim, or the hooks that -S skips, would be charged to Python's start-up.
  local executable = shell.run(shell.quote {
    os.getenv("PYTHON") or "python3", "-c", "import sys; print(sys.executable)" })
  local python = { package = "python3", script = "python.py",
    command = shell.quote { executable or "python3", "-S" } }
  python.version = executable and ("%s (%s)"):format(shell.run(python.command .. " -V"), executable)

  return {
    mwlua = { command = lua, script = "mwlua.lua", version = _VERSION },
    base = { command = lua, script = "mwlua.lua", version = _VERSION, is_base = true },
    luv = { package = "lua-luv", script = "threads.lua",
      command = lua,
      version = ask_lua('"luv on libuv " .. require("luv").version_string()') },
    cjson = { package = "lua-cjson", script = "json.lua", command = lua,
      version = ask_lua('"lua-cjson " .. require("cjson")._VERSION') },
    make = { package = "make", script = "make.lua", command = lua,
      version = (shell.run("make --version") or ""):match("^[^\n]+") },
    Lanes = { package = "the rock lanes", script = "lanes.lua", command = lua,
      version = ask_lua('"Lanes " .. require("lanes").configure().ABOUT.version') },
    Dask = find_framework(executable or "python3", {
      package = "python3-distributed", script = "with_dask.py",
      prints_version = "import distributed; print('Dask', distributed.__version__)" }),
    WQ = find_framework(executable or "python3", {
      package = "python3-workqueue with coop-computing-tools", script = "with_work_queue.py",
      prints_version = "import subprocess, work_queue; print('Work Queue', subprocess.check_output("
        .. "['work_queue_worker', '--version'], text=True).split()[2])" }),
    Pool = python,
    pickle = python,
  }
end

---@param command string
---@return string? output
---@return string? message
local function run_limited(command)
  return shell.run("UV_THREADPOOL_SIZE=2 "
    .. shell.quote { "timeout", "--verbose", "--foreground", TIME_LIMIT, "sh", "-c", command })
end

---@param program string
---@param runs integer
---@return number? milliseconds
---@return string? message
local function time_start(program, runs)
  local function seconds(count)
    local start = mw.clock()
    local output, message = run_limited((program .. " && "):rep(count) .. "echo end")
    if output ~= ("42\n"):rep(count) .. "end" then return nil, message or "wrong result" end
    return mw.clock() - start
  end
  local warm, message = seconds(1)
  if not warm then return nil, message end
  -- The shells around the program are no part of it, and would blur a time of a few milliseconds.
  local overhead = assert(seconds(0))
  local total, failure = seconds(runs)
  return total and (total - overhead) / runs * 1e3, failure
end

---@param contestant Contestant
---@param row BenchRow
---@param folder string that holds sides/ and start/, ending in "/"
---@return number? figure
---@return string? message
function contestants.measure(contestant, row, folder)
  local function program(kind)
    local script = row.script or contestant.script
    return contestant.command .. " " .. shell.quote { folder .. kind .. "/" .. script }
  end
  if row.name == "start" then return time_start(program("start"), row.size) end
  local work = contestant.is_base and row.base or row
  local output, message =
    run_limited(("exec %s %s"):format(program("sides"), shell.quote { work.name, work.size }))
  if not output then return nil, message end
  local figure = tonumber(output)
  if not figure then return nil, "expected a number, got: " .. output end
  return figure
end

return contestants

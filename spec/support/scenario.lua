-- Runs a function as a master process of its own, which can then be killed, frozen or overheard.
--
-- The function may capture modules, strings, numbers and booleans. It finds luassert in `assert`,
-- and the C fixtures by `require`. Each scenario has its own TMPDIR, and fails if it leaves a
-- process or a pool's folder there.
local await = require "spec.support.await"
local folder = require "spec.support.folder"
local probe = require "spec.support.probe"
local program = require "spec.support.program"
local uv = require "spec.support.uv"

local scenario = {}

function scenario.fixture(name)
  local path = ("%s/fixtures/%s"):format(os.getenv("MW_SPEC_BUILD") or "build", name)
  return uv.fs_realpath(path) or error(path .. " is missing; run `make fixtures`")
end

local function expression_for(name, value)
  if name == "_ENV" then return "_ENV" end
  if type(value) ~= "table" and type(value) ~= "function" then return ("%q"):format(value) end
  for module, loaded in pairs(package.loaded) do
    if loaded == value then return ("(require %q)"):format(module) end
  end
  error(("a scenario cannot capture '%s'"):format(name))
end

local function source_of(body)
  local lines = {
    ("package.path = %q"):format(package.path),
    ("package.cpath = %q"):format(scenario.fixture("") .. "/?.so;" .. package.cpath),
    ("local body = load(%q)"):format(string.dump(body)),
  }
  for i = 1, debug.getinfo(body, "u").nups do
    local value = expression_for(debug.getupvalue(body, i))
    lines[#lines + 1] = ("debug.setupvalue(body, %d, %s)"):format(i, value)
  end
  return table.concat(lines, "\n") .. "\nassert = require 'luassert'\nbody()\n"
end

-- Has `child`, as program.start gives it, and `home`.
local Scenario = {}
Scenario.__index = Scenario

function Scenario:mark(name) probe.mark(name, nil, self.home.path) end

function Scenario:await_mark(name, position)
  return await("the mark " .. name, function()
    local ended = self.child.status
    local number = probe.marks(name, self.home.path)[position or 1]
    assert(number or not ended, "it ended first:\n" .. self.child.stderr)
    return number
  end)
end

-- Waits until the master and all that it started have ended, and returns the master.
function Scenario:finish()
  await("the master to end", function() return self.child.status end)
  await("every process to end", function() return #probe.processes_in(self.home.path) == 0 end)
  assert(#probe.pool_folders_in(self.home.path) == 0, "a pool's folder is left")
  return self.child:finish()
end

function Scenario:succeed()
  local child = self:finish()
  local ending = ("status %d, signal %d\n"):format(child.status, child.signal)
  assert(child.status == 0 and child.signal == 0, ending .. child.stderr:sub(-8000))
  return child
end

function Scenario:__close()
  local _ <close> = self.home
  local _ <close> = self.child
  for _, pid in ipairs(probe.processes_in(self.home.path)) do uv.kill(pid, "sigkill") end
end

-- `body` may also be source text. `options` are those of program.start, and `words`, which come
-- before the script's path in place of the interpreter.
function scenario.start(body, options)
  options = options or {}
  local home, words = folder.new(), { table.unpack(options.words or { program.LUA }) }
  words[#words + 1] = home:write("script.lua", type(body) == "string" and body or source_of(body))
  local env = { TMPDIR = home.path }
  -- ThreadSanitizer would pause for a second at each worker's exit.
  env.TSAN_OPTIONS = (os.getenv("TSAN_OPTIONS") or "") .. " atexit_sleep_ms=0"
  for name, value in pairs(options.env or {}) do env[name] = value end
  local child = program.start(words, setmetatable({ env = env }, { __index = options }))
  return setmetatable({ child = child, home = home }, Scenario)
end

-- The master must succeed. Returns it, with its `stdout` and `stderr`.
function scenario.run(body, options)
  local running <close> = scenario.start(body, options)
  return running:succeed()
end

return scenario

-- Launchers: getting workers from a batch system or by ssh. This is the master's part, which only
-- checks and describes them. The steward, a process of its own, does the rest.
local command = require "mw.command"
local core = require "mw.core"
local defaults = require "mw.defaults"
local files = require "mw.system.files"
local lazy = require "mw.lazy"
local options = require "mw.launch.options"

local launch = {}

---@class mw.Launcher
---@field _kind string
---@field _settings mw.LaunchSettings
local Launcher = { __name = "mw.launcher" }

function Launcher:__tostring()
  local least, most = self._settings.least, self._settings.most
  return ("mw.launcher (%s, %s worker%s)")
    :format(self._kind, least == most and most or least .. " to " .. most, most == 1 and "" or "s")
end

---@param kind string
---@param given any
---@return mw.Launcher
local function new(kind, given)
  local settings = options.check(kind, given == nil and {} or given)
  if settings.bundle then
    settings.bundle = files.absolute(settings.bundle)
    local file <close>, problem = io.open(settings.bundle)
    if not file then core.blame(("bad option 'bundle' to '%s' (%s)"):format(kind, problem)) end
  end
  return setmetatable({ _kind = kind, _settings = settings }, Launcher)
end

launch.public = {}

---Workers from Slurm.
---@param given? mw.LaunchOptions
---@return mw.Launcher
function launch.public.slurm(given) return new("slurm", given) end

---Workers from HTCondor.
---@param given? mw.LaunchOptions
---@return mw.Launcher
function launch.public.condor(given) return new("condor", given) end

---Workers from Grid Engine.
---@param given? mw.LaunchOptions
---@return mw.Launcher
function launch.public.sge(given) return new("sge", given) end

---Workers from OpenPBS or PBS Professional.
---@param given? mw.LaunchOptions
---@return mw.Launcher
function launch.public.pbs(given) return new("pbs", given) end

---Workers on `hosts`, which must let ssh log in without a password.
---@param given mw.LaunchOptions
---@return mw.Launcher
function launch.public.ssh(given) return new("ssh", given) end

---A user's own is told by any of its functions, so that a missing one can be named.
---@param value any
---@return boolean
local function is_launcher(value)
  if type(value) ~= "table" then return false end
  return getmetatable(value) == Launcher or (value.submit or value.query or value.cancel) ~= nil
end

---Whether it is a launcher, or a list of at least one.
---@param value any
---@return boolean
function launch.is_launchers(value)
  if is_launcher(value) then return true end
  if type(value) ~= "table" then return false end
  local count = 0
  for _ in pairs(value) do
    count = count + 1
    if not is_launcher(value[count]) then return false end
  end
  return count > 0
end

---@param launchers any checked by `is_launchers`
---@return boolean
function launch.is_dry(launchers)
  for _, each in ipairs(is_launcher(launchers) and { launchers } or launchers) do
    if (each._settings or each).dry_run == true then return true end
  end
  return defaults.is_dry()
end

---@param plan mw.LaunchPlan
local function print_scripts(plan)
  for _, sites in ipairs(lazy.require("mw.launch.site").of_plan(plan)) do
    for _, at in ipairs(sites) do
      local count = math.min(at.most // at.slots, at.settings.max_pending)
      local rest = at.most % at.slots
      io.stdout:write(at.system.preview(at, count, at.slots))
      if rest > 0 then io.stdout:write("\n", at.system.preview(at, 1, rest)) end
    end
  end
  io.stdout:flush()
end

---@return string
local function find_interpreter()
  local found, words = pcall(command.words)
  return found and words:match("^[^\0]*")
    or core.blame("a launcher needs a Lua 5.4 interpreter on PATH, also with a 'command'")
end

---@class (private) mw.LaunchContext
---@field address string
---@field key_file string
---@field checkpoint? string
---@field command? string[]

---What a steward is started with. In a dry run, it prints all the launchers' scripts instead.
---@param launchers mw.Launcher|mw.OwnLauncher|(mw.Launcher|mw.OwnLauncher)[]
---@param context mw.LaunchContext
---@return { words: string[], plan: string, most: integer }?
function launch.prepare(launchers, context)
  local plan = {
    launchers = {},
    run = ("%08x"):format(string.unpack("I4", core.random_bytes(4))),
    address = context.address,
    key_file = files.absolute(context.key_file),
    checkpoint = context.checkpoint and files.absolute(context.checkpoint),
    command = context.command,
    interpreter = find_interpreter(),
    folder = core.current_folder() or "/",
  }
  local most = 0
  for i, each in ipairs(is_launcher(launchers) and { launchers } or launchers) do
    if getmetatable(each) ~= Launcher then each = new("own", each) end
    plan.launchers[i] = { _kind = each._kind, _settings = each._settings }
    most = most + each._settings.most
  end
  if launch.is_dry(launchers) then
    print_scripts(plan)
    return nil
  end
  local words = { plan.interpreter, "-e", "require('mw.launch.steward').run()" }
  return { words = words, plan = core.encode_as("the launcher", plan), most = most }
end

return launch

-- `mw manager`: serves a master with a site's workers.
local address = require "mw.address"
local check = require "mw.check"
local core = require "mw.core"
local defaults = require "mw.defaults"
local lazy = require "mw.lazy"
local listen = require "mw.listen"
local options = require "mw.options"
local station = require "mw.cli.station"
local units = require "mw.units"

local manager = {}

local FAILED, WRONG_USE = 1, 2
local CACHE = 1 << 30
-- The launcher's options whose plain flags are the manager's own.
local OF_JOBS = { slots = true, walltime = true, memory = true, linger = true, groups = true }

---@param default mw.Default
---@return string? flag if it is about the launcher
local function flag_of(default)
  local name = default.name
  if OF_JOBS[name] then return "--job-" .. name end
  local applies = default.is_launchers or name == "launch" or name == "dry_run"
  return (applies or name == "workers") and defaults.flag(name) or nil
end

---@param parser table
function manager.describe(parser)
  parser:summary("Manage one site's workers for a master.")
  parser:description("Join a master or another manager, and serve it with this machine's workers,"
    .. " with those that join here, and with those of a launcher.")
  parser:option("--slots", "Workers on this machine. Default: one for each usable CPU, or none"
    .. " with --launch."):argname("N"):convert(station.count("--slots", 0, options.MOST_WORKERS))
  station.describe(parser)
  parser:option("--listen", "Where workers and other managers dial this one. Default: any port.")
    :argname("ADDRESS"):convert(station.reading("--listen", address.FORMS, function(text)
      return address.parse(text) and text
    end))
  parser:flag("--announce", "Let `mw worker --name SITE` find this manager on its subnet.")
  parser:option("--cache", "Disk space for the site's files and modules. Default: 1G.")
    :argname("SIZE"):convert(station.reading("--cache", units.BYTES, function(text)
      return text == "0" and 0 or units.bytes(text)
    end))
  for _, default in ipairs(defaults.ALL) do
    local flag, target = flag_of(default), default.name .. "_flag"
    if flag and default.value == "" then
      parser:flag(flag, "Only print the job script."):target(target)
    elseif flag then
      local help = default.name == "workers" and "The launcher's workers, or MIN-MAX."
      parser:option(flag, help or default.help):argname(default.value):target(target)
    end
  end
end

---The variables of a pool's defaults are not for a manager, so only its flags count.
---@param arguments table
---@return mw.Launcher?
local function read_launcher(arguments)
  for _, default in ipairs(defaults.ALL) do
    local flag, value = flag_of(default), arguments[default.name .. "_flag"]
    if value and not arguments.launch_flag then error(flag .. " needs --launch", 0) end
    if flag then defaults.set(default.name, value == true and "1" or value or "", flag) end
  end
  return arguments.launch_flag and defaults.read_all(options.POOL).launch
end

---@param arguments table
local function check_announcement(arguments)
  if not arguments.announce then return end
  if not arguments.site then error("--announce needs --site, the name to announce", 0) end
  if arguments.site == arguments.name then
    error("with --announce, --site must differ from --name, or the manager would find itself", 0)
  end
end

---Under `mw run` these describe the jobs.
---@param arguments table
local function warn_of_own_flags(arguments)
  local given =
    { walltime = arguments.walltime, memory = arguments.memory, groups = arguments.group[1] }
  for _, name in ipairs { "walltime", "memory", "groups" } do
    if given[name] and not arguments[name .. "_flag"] then
      core.say(("--%s is for the manager itself; its jobs take --job-%s")
        :format(name == "groups" and "group" or name, name))
    end
  end
end

---@param settings table the station's
---@param launcher mw.Launcher
---@param shown string
---@param words string[]
---@return boolean started false in a dry run
local function add_steward(settings, launcher, shown, words)
  local steward = lazy.require("mw.launch").prepare(launcher,
    { address = shown, key_file = settings.key_file, command = words[1] and words or nil })
  if steward then
    settings.steward, settings.plan = table.concat(steward.words, "\0") .. "\0", steward.plan
  end
  return steward ~= nil
end

---@param arguments table
---@return integer status
local function serve(arguments)
  check_announcement(arguments)
  local launcher = read_launcher(arguments)
  arguments.slots = arguments.slots or launcher and 0
  if launcher and arguments.slots == 0 then warn_of_own_flags(arguments) end
  local settings, status = station.settings(arguments)
  if not settings then return status --[[@as integer]] end
  local wanted = arguments.listen or listen.ANY_PORT
  local place, problem = listen.choose(address.parse(wanted) --[[@as mw.Address]])
  if not place then
    core.say(("cannot listen on '%s': %s"):format(wanted, problem))
    return FAILED
  end
  settings.listen, settings.shown, settings.port = place.address, place.shown, place.port
  settings.own_addresses = station.own_addresses(place.shown)
  settings.beacon_host = arguments.announce and place.host
  settings.cache = arguments.cache or CACHE
  if launcher and not add_steward(settings, launcher, place.shown, arguments.words) then
    core.say("this is a dry run; no job has been submitted")
    return 0
  end
  return station.serve(settings)
end

---@param arguments table
---@return integer status
function manager.run(arguments)
  local succeeded, result = pcall(serve, arguments)
  if succeeded then return result end
  core.say(check.reason(result))
  return WRONG_USE
end

return manager

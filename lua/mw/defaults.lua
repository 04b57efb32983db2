-- Defaults for a pool's options, from MW_* variables. `mw run` sets those from its flags.
local core = require "mw.core"
local lazy = require "mw.lazy"
local units = require "mw.units"

local defaults = {}

---@class (private) mw.Default
---@field name string of the option
---@field value string what it takes, for the help
---@field help string
---@field read? fun(text: string): any
---@field is_resource? boolean two pools cannot share it
---@field is_launchers? boolean

local function read_count(text)
  local least, most = text:match("^(%d+)%-(%d+)$")
  return least and { min = tonumber(least), max = tonumber(most) } or tonumber(text)
end

local TRUTHS = {
  ["1"] = true, ["true"] = true, yes = true, ["0"] = false, ["false"] = false, no = false,
}

local function read_truth(text) return TRUTHS[text:lower()] end

---@param text string with commas between the items
---@return string[]
local function read_list(text)
  local list = {}
  for item in text:gmatch("[^,]+") do list[#list + 1] = item:match("^%s*(.-)%s*$") end
  return list
end

---As a group is named on a command line: a number stands for an integer.
---@param text string
---@return mw.Group
function defaults.read_group(text)
  local number = text:find("^%-?%d+$") and math.tointeger(tonumber(text))
  return number and tostring(number) == text and number or text
end

local function read_groups(text)
  local groups = read_list(text) --[[@as mw.Group[] ]]
  for i, name in ipairs(groups) do groups[i] = defaults.read_group(name --[[@as string]]) end
  return groups
end

---@return mw.Default
local function of_pool(name, value, help, read)
  return { name = name, value = value, help = help, read = read }
end

local function resource(...)
  local default = of_pool(...)
  default.is_resource = true
  return default
end

local function of_launcher(...)
  local default = resource(...)
  default.is_launchers = true
  return default
end

---@type mw.Default[]
defaults.ALL = {
  of_pool("workers", "N", "Workers, or MIN-MAX. With --launch, the launcher's.", read_count),
  of_pool("transport", "NAME", "The link to local workers: shm, ipc or inline."),
  of_pool("seed", "N", "Gives each task a repeatable random stream.", tonumber),
  resource("checkpoint", "FILE", "Where results are stored for a rerun."),
  of_pool("resume", "HOW", "With a checkpoint: fresh or force."),
  of_pool("pattern", "NAME", "load-balancing, round-robin, fastest, planned or adaptive."),
  of_pool("objective", "NAME", "What the pattern aims at: throughput, latency or deadline."),
  resource("log", "FILE", "Where the run's events are appended, as JSON Lines."),
  of_pool("save_failures", "N", "Failed tasks to save for `mw replay`.", tonumber),
  of_pool("history", "FILE", "Where the tasks' times are kept, to order later runs."),
  of_pool("lost_after", "TIME", "Silence after which a worker is lost.", units.seconds),
  of_pool("on_suspend", "WHAT", "A silent worker's tasks: reassign or wait."),
  of_pool("max_value_size", "SIZE", "The limit on one encoded value.", units.bytes),
  of_pool("max_transfers", "N", "Files that travel to or from workers at once.", tonumber),
  of_pool("command", "LINE", "The worker's command line, for hosts that embed Lua."),
  resource("listen", "ADDRESS", "tcp://HOST:PORT or files://FOLDER, for remote workers."),
  of_pool("key_file", "FILE", "The key that remote workers must hold."),
  resource("name", "NAME", "The pool's name."),
  resource("announce", "", "Let `mw worker --name` find the pool on this subnet.", read_truth),
  resource("launch", "SYSTEM", "Start workers with slurm, condor, sge, pbs or ssh."),
  of_launcher("slots", "N", "Workers in each job.", tonumber),
  of_launcher("hosts", "A,B", "The hosts, for ssh.", read_list),
  of_launcher("groups", "A,B", "Groups for the launched workers.", read_groups),
  of_launcher("queue", "NAME", "The queue or partition."),
  of_launcher("account", "NAME", "The account to charge."),
  of_launcher("walltime", "TIME", "How long each job may run.", units.seconds),
  of_launcher("memory", "SIZE", "Memory for each job.", units.bytes),
  of_launcher("preamble", "SHELL", "Shell commands to run before each worker starts."),
  of_launcher("extra", "WORDS", "More arguments for the submit command."),
  of_launcher("bundle", "FILE", "A bundle of your own, for ssh and condor."),
  of_launcher("max_pending", "N", "The most jobs that may wait in the queue.", tonumber),
  of_launcher("linger", "TIME", "How long workers wait for a lost master.", units.seconds),
  of_pool("dry_run", "", "Only print the job script, or a workflow's tasks.", read_truth),
}

-- Where an option's rule speaks of Lua's values.
local EXPECTED = {
  workers = "count up to 4096, or MIN-MAX with MIN <= MAX,",
  hosts = "host names with commas between them",
  groups = "names of 1 to 255 bytes with commas between them",
  announce = "1 or 0",
  dry_run = "1 or 0",
  progress = "1 or 0",
}

---@param name string of an option
---@return string
function defaults.variable(name) return "MW_" .. name:upper() end

---@param name string of an option
---@return string
function defaults.flag(name) return "--" .. name:gsub("_", "-") end

---@type table<string, string?> the flags that have been given, by option
local flagged = {}

---Does what the option's flag does.
---@param name string
---@param text string
---@param flag? string if it is not the usual one
function defaults.set(name, text, flag)
  flagged[name] = flag or defaults.flag(name)
  core.set_variable(defaults.variable(name), text)
end

---The flag or the variable, whichever the user has given.
---@param name string of an option
---@param like? string another option, if this one has not been given
---@return string
function defaults.label(name, like)
  return flagged[name] or (flagged[like] and defaults.flag or defaults.variable)(name)
end

---@param name string
---@param text string
---@param expected string
local function refuse(name, text, expected)
  core.blame(("bad %s or %s (%s expected, got '%s')")
    :format(defaults.variable(name), flagged[name] or defaults.flag(name),
      EXPECTED[name] or expected, text))
end

---@param name string
---@return boolean?
local function truth_of(name)
  local text = os.getenv(defaults.variable(name)) or ""
  if text == "" then return nil end
  if read_truth(text) == nil then refuse(name, text, "boolean") end
  return read_truth(text)
end

---It holds for every launcher, also in child processes, so the variable is never withheld.
---@return boolean
function defaults.is_dry() return truth_of("dry_run") == true end

---@return boolean? nil unless the user has said
function defaults.wants_progress() return truth_of("progress") end

---@param default mw.Default
---@param text string
---@return any value the text itself if it cannot be read, so that the option's rule refuses it
function defaults.read(default, text)
  local value = default.read and default.read(text)
  if value == nil then return text end
  return value
end

---@type table<string, string?> the resources' variables, which child processes must not inherit
local withheld = {}

---Takes the resources' variables out of the environment.
function defaults.withhold()
  for _, default in ipairs(defaults.ALL) do
    local variable = defaults.variable(default.name)
    local text = default.is_resource and os.getenv(variable)
    if text then
      withheld[default.name] = text
      core.set_variable(variable, nil)
    end
  end
  -- With a launcher, the count of workers is that launcher's.
  if (withheld.launch or "") ~= "" then
    withheld.workers = os.getenv("MW_WORKERS") or withheld.workers
    core.set_variable("MW_WORKERS", nil)
  end
end

---Whether a resource's default is there for the next pool.
---@param name string
---@return boolean
function defaults.has(name) return (withheld[name] or "") ~= "" end

local SYSTEMS = { slurm = true, condor = true, sge = true, pbs = true, ssh = true }

---@param system? string
---@return table<string, mw.Rule>
local function launchers_rules(system) return lazy.require("mw.launch.options").rules(system) end

---@type mw.PoolOptions what `read_all` has last returned
local offered = {}

---@param system string
---@param given table
---@return any launcher
local function make_launcher(system, given)
  local chosen = defaults.label("launch") .. (flagged.launch and " " or "=") .. system
  for name in pairs(given) do
    if not launchers_rules(system)[name] then
      core.blame(("%s does not apply to %s"):format(defaults.label(name), chosen))
    end
  end
  if system == "ssh" and not given.hosts then
    core.blame(("%s needs %s"):format(chosen, defaults.label("hosts", "launch")))
  end
  local made, launcher = pcall(lazy.require("mw.launch").public[system], given)
  if made then return launcher end
  local name, why = tostring(launcher):match("bad option '([%w_]+)' to '%w+' (.*)")
  return core.blame(name and ("bad %s %s"):format(defaults.label(name), why) or tostring(launcher))
end

---Sets the defaults for which a command was given flags, each as `NAME_flag` among its arguments.
---@param arguments table
---@return string? problem
function defaults.take_flags(arguments)
  defaults.withhold()
  local launches = arguments.launch_flag or defaults.has("launch")
  for _, default in ipairs(defaults.ALL) do
    local value = arguments[default.name .. "_flag"]
    if value and default.is_launchers and not launches then
      return defaults.flag(default.name) .. " needs --launch"
    end
    if value then defaults.set(default.name, value == true and "1" or value) end
  end
  return nil
end

---Raises an error if one is wrong.
---@param rules table<string, mw.Rule>
---@return mw.PoolOptions
function defaults.read_all(rules)
  defaults.withhold()
  defaults.is_dry()
  local found, for_launcher, system = {}, {}, defaults.has("launch") and withheld.launch or nil
  if system and not SYSTEMS[system] then
    refuse("launch", system, "slurm, condor, sge, pbs or ssh")
  end
  for _, default in ipairs(defaults.ALL) do
    local name = default.name
    local text = withheld[name] or os.getenv(defaults.variable(name)) or ""
    if text ~= "" and name ~= "launch" and name ~= "dry_run" then
      local value = defaults.read(default, text)
      local is_launchers = default.is_launchers or (name == "workers" and system)
      local rule = (is_launchers and launchers_rules(system) or rules)[name]
      if rule and not rule.accepts(value) then refuse(name, text, rule.expected) end
      (is_launchers and for_launcher or found)[name] = value
    end
  end
  found.launch = system and make_launcher(system, for_launcher)
  offered = found
  return found
end

---@type table<string, true?>
local said = {}

---@param message string
local function say_once(message)
  if not said[message] then core.say(message) end
  said[message] = true
end

---Warns of the defaults for a launcher that have not been taken.
---@param why string
---@param counts_dry_run boolean
local function warn_of_unused(why, counts_dry_run)
  local labels = {}
  for _, default in ipairs(defaults.ALL) do
    local name = default.name
    local is_launchers = default.is_launchers or name == "launch" or name == "workers"
    if is_launchers and defaults.has(name) or name == "dry_run" and counts_dry_run then
      labels[#labels + 1] = defaults.label(name)
    end
  end
  if #labels == 0 then return end
  say_once(("%s %s no effect, since %s")
    :format(table.concat(labels, ", "), #labels == 1 and "has" or "have", why))
end

local has_launched, has_made_pool = false, false

---Says where a pool does not do what the defaults for a launcher would have the user expect.
---@param settings mw.PoolOptions
function defaults.review(settings)
  local workers, launch = settings.workers, defaults.label("launch")
  local most = type(workers) == "table" and (workers.max or 1) or workers or 0
  if not settings.launch then
    warn_of_unused("this pool has no launcher, and runs its tasks", defaults.is_dry())
    if has_launched and not (settings.listen and workers == 0) then
      say_once(launch .. " is for the first pool only; a later one runs its tasks on this machine")
    end
  elseif settings.launch ~= offered.launch then
    warn_of_unused("the script has its own launcher", false)
    if most ~= 0 and workers == offered.workers then
      say_once(("%s counts workers on this machine, beside those of the script's own launcher")
        :format(defaults.label("workers")))
    end
  else
    has_launched = true
    if most ~= 0 then
      say_once(("the script's own 'workers' run tasks on this machine, beside those of %s")
        :format(launch))
    end
  end
  has_made_pool = true
end

---The same, for a script that has ended.
function defaults.review_script()
  if not has_made_pool then warn_of_unused("the script made no pool", defaults.is_dry()) end
end

---Forgets the defaults that name a resource, once a pool has taken them.
function defaults.spend() withheld = {} end

return defaults

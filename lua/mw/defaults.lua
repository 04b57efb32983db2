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
  of_pool("transport", "NAME", "The link to local workers: ipc or inline."),
  of_pool("seed", "N", "Gives each task a repeatable random stream.", tonumber),
  resource("checkpoint", "FILE", "Where results are stored for a rerun."),
  of_pool("resume", "HOW", "With a checkpoint: fresh or force."),
  of_pool("lost_after", "TIME", "Silence after which a worker is lost.", units.seconds),
  of_pool("on_suspend", "WHAT", "A silent worker's tasks: reassign or wait."),
  of_pool("max_value_size", "SIZE", "The limit on one encoded value.", units.bytes),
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
  of_launcher("dry_run", "", "Only print the job script, or a workflow's tasks.", read_truth),
}

---@param name string of an option
---@return string
function defaults.variable(name) return "MW_" .. name:upper() end

---@param name string of an option
---@return string
function defaults.flag(name) return "--" .. name:gsub("_", "-") end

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
    -- With a launcher, the count of workers is that launcher's.
    if text and text ~= "" and default.name == "launch" then
      withheld.workers = os.getenv("MW_WORKERS")
      core.set_variable("MW_WORKERS", nil)
    end
    if text then
      withheld[default.name] = text
      core.set_variable(variable, nil)
    end
  end
end

---@param system string
---@param given table
---@return any launcher
local function make_launcher(system, given)
  local makers = { slurm = true, condor = true, sge = true, pbs = true, ssh = true }
  if not makers[system] then
    core.blame(("bad MW_LAUNCH or --launch (slurm, condor, sge, pbs or ssh expected, got '%s')")
      :format(system))
  end
  local made, launcher = pcall(lazy.require("mw.launch").public[system], given)
  if made then return launcher end
  return core.blame("bad MW_* variable or flag: " .. tostring(launcher):gsub("^.-:%d+: ", "", 1))
end

---Raises an error if one is wrong.
---@param rules table<string, mw.Rule>
---@return mw.PoolOptions
function defaults.read_all(rules)
  defaults.withhold()
  local found, for_launcher, once = {}, {}, withheld
  for _, default in ipairs(defaults.ALL) do
    local name = default.name
    local text = once[name] or os.getenv(defaults.variable(name)) or ""
    if text ~= "" then
      local value = defaults.read(default, text)
      local is_launchers = default.is_launchers or (name == "workers" and once.workers)
      if not is_launchers and name ~= "launch" and not rules[name].accepts(value) then
        core.blame(("bad %s or %s (%s expected, got '%s')")
          :format(defaults.variable(name), defaults.flag(name), rules[name].expected, text))
      end
      (is_launchers and for_launcher or found)[name] = value
    end
  end
  if found.launch then found.launch = make_launcher(found.launch, for_launcher) end
  return found
end

---Forgets the defaults that name a resource, once a pool has taken them.
function defaults.spend() withheld = {} end

return defaults

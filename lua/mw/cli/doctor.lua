-- `mw doctor`: checks an installation by using it.
local address = require "mw.address"
local check = require "mw.check"
local core = require "mw.core"
local credentials = require "mw.credentials"
local defaults = require "mw.defaults"
local environment = require "mw.system.environment"
local options = require "mw.options"
local shell = require "mw.system.shell"
local version = require "mw.version"

local doctor = {}

local PATIENCE = 20
local SYSTEMS = {
  { name = "slurm", programs = { "sbatch", "squeue", "scancel" } },
  { name = "condor", programs = { "condor_submit", "condor_q", "condor_rm" } },
  { name = "sge", programs = { "qsub", "qstat", "qdel", "qconf" } },
  { name = "pbs", programs = { "qsub", "qstat", "qdel", "pbsnodes" } },
  { name = "ssh", programs = { "ssh" } },
}

---@param parser table
function doctor.describe(parser)
  parser:summary("Check this installation.")
  parser:description("Check this installation: run a task on a local worker and on one that"
    .. " dials in over loopback, and look at the key, the variables and the batch systems.")
end

---@param pool mw.Pool
local function try_task(pool)
  assert(pool:submit(function(x) return x + 1 end, 41):get(PATIENCE) == 42, "a result was wrong")
end

---@return string remarks on the variables that look like ours, and mean nothing
local function remark_on_strangers()
  local known = { cache_size = true, progress = true, task = true, worker = true }
  for _, default in ipairs(defaults.ALL) do known[default.name] = true end
  local remarks = {}
  for variable in pairs(core.environment()) do
    local name = variable:match("^MW_([%u%d_]+)$")
    if name and not known[name:lower()] then
      remarks[#remarks + 1] = ("\nnothing uses %s; the nearest is %s")
        :format(variable, defaults.variable(check.nearest(name, known)))
    end
  end
  table.sort(remarks)
  return table.concat(remarks)
end

---@return string
local function check_variables()
  local set, unused = {}, {}
  for _, default in ipairs(defaults.ALL) do
    local variable = defaults.variable(default.name)
    if environment.get(variable) or defaults.has(default.name) then
      set[#set + 1], unused[#unused + 1] = variable, default.is_launchers and variable or nil
    end
  end
  local valid, problem = pcall(defaults.read_all, options.POOL)
  local remark = #unused > 0 and not defaults.has("launch")
    and ("\nwithout MW_LAUNCH, nothing uses %s"):format(table.concat(unused, ", "))
  -- The other checks are of the installation alone.
  for _, variable in ipairs(set) do
    if variable ~= "MW_KEY_FILE" then core.set_variable(variable, nil) end
  end
  defaults.spend()
  if not valid then error(problem, 0) end
  return (#set > 0 and table.concat(set, ", ") .. (remark or "") or "none set")
    .. remark_on_strangers()
end

---@return string
local function check_local_worker()
  local pool <close> = require("mw").pool { workers = 1 }
  try_task(pool)
  return ("ran a task; %d CPUs are usable"):format(core.cpu_count())
end

---@return string
local function key_file()
  local path, problem = credentials.command_key_file()
  return path or error(problem, 0)
end

---@return string
local function check_remote_worker()
  local key = key_file()
  local pool <close> = require("mw").pool { workers = 0, listen = "tcp://127.0.0.1:0" }
  local words = {
    core.executable() or "lua5.4", "-e", ("os.exit(require('mw.cli').main { 'worker', %q,"
      .. " '--slots', '1', '--linger', '0', '--key-file', %q })"):format(pool.address, key),
  }
  local station = assert(io.popen(("LUA_PATH_5_4=%s LUA_CPATH_5_4=%s %s 2>&1")
    :format(shell.quote(package.path), shell.quote(package.cpath), shell.join(words))))
  local said, worked, problem = "", false, nil
  for line in station:lines("L") do
    if line:find("^mw: serving") then
      worked, problem = pcall(try_task, pool)
      pool:close()
    else
      said = said .. line
    end
  end
  station:close()
  if not worked then error(said ~= "" and said or problem or "the worker said nothing", 0) end
  return "ran a task over an encrypted link on loopback"
end

---@return string
local function list_addresses() return table.concat(address.covered_by("[::]"), ", ") end

---@return string
local function list_launchers()
  local found = {}
  for _, system in ipairs(SYSTEMS) do
    local is_whole = true
    for _, program in ipairs(system.programs) do
      is_whole = is_whole and environment.find_program(program) ~= nil
    end
    if is_whole then found[#found + 1] = system.name end
  end
  return #found > 0 and table.concat(found, ", ") or "none has its commands on PATH"
end

local CHECKS = {
  { "version", function() return ("mwlua %s, %s"):format(version, _VERSION) end },
  { "variables", check_variables },
  { "local worker", check_local_worker },
  { "key", key_file },
  { "remote worker", check_remote_worker },
  { "addresses", list_addresses },
  { "launchers", list_launchers },
}

---@return integer status
function doctor.run()
  local status = 0
  for _, each in ipairs(CHECKS) do
    local passed, text = pcall(each[2] --[[@as function]])
    if not passed then status, text = 1, check.reason(text) end
    text = text:gsub("%s+$", ""):gsub("\n", "\n" .. (" "):rep(22))
    io.write(("%-6s %-14s %s\n"):format(passed and "ok" or "FAILED", each[1], text))
  end
  return status
end

return doctor

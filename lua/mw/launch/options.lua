-- The options of launchers: their names, what they take, and their defaults.
local check = require "mw.check"
local core = require "mw.core"
local pool_options = require "mw.options"
local shell = require "mw.system.shell"
local units = require "mw.units"

local options = {}

---@class mw.LaunchOptions
---@field workers? integer|{ min: integer?, max: integer } Default: one job, or one a host.
---@field slots? integer Workers in one job. Default 1; for ssh, a host's share of `workers`.
---@field groups? mw.Group[]|mw.Group The groups that the workers join.
---@field queue? string The queue or partition.
---@field account? string What the jobs are charged to.
---@field walltime? number|string A job's time limit: seconds, or a time such as "90m".
---@field memory? integer|string A job's memory: bytes, or a size such as "4G".
---@field preamble? string|string[] Shell commands that each job runs first.
---@field extra? string|string[] Arguments of the submitting command; for HTCondor, submit commands.
---@field dry_run? boolean Print the job script, and submit nothing.
---@field max_pending? integer Jobs that may be submitted and not yet serving.
---@field linger? number|string How long workers wait for a master that has gone.
---@field hosts? string|string[] For ssh: a list, or names between commas.
---@field bundle? string For ssh and HTCondor: a file from `mw bundle`, to run on every host.

---The same, checked and in one form.
---@class (private) mw.LaunchSettings
---@field least integer
---@field most integer
---@field slots? integer
---@field groups mw.Group[]
---@field queue? string
---@field account? string
---@field walltime? number
---@field memory? integer
---@field preamble? string
---@field extra string[]
---@field dry_run? boolean
---@field max_pending integer
---@field linger? number
---@field hosts? string[]
---@field bundle? string
---@field submit? function
---@field query? function
---@field cancel? function
---@field variable? string

local rule = pool_options.rule

local is_text = check.is_text

local function is_line(value) return type(value) == "string" and value:find("^%C+$") end

---A copy of a list whose items are all accepted, or nil. Any other value makes a list of one,
---unless `piece` finds its items in it.
---@param value any
---@param accepts fun(item: any): any
---@param piece? string a pattern
---@return any[]?
local function list_of(value, accepts, piece)
  local list = {}
  if piece and type(value) == "string" then
    for item in value:gmatch(piece) do list[#list + 1] = item end
  elseif type(value) == "table" then
    for _ in pairs(value) do list[#list + 1] = value[#list + 1] or false end
  else
    list[1] = value
  end
  for _, item in ipairs(list) do
    if not accepts(item) then return nil end
  end
  return list
end

local function is_group(value)
  return is_text(value) and #value > 0 and #value < 256 or check.whole(value, math.mininteger)
end

local function is_host(value) return is_line(value) and value:find("^[^%s-]%S*$") end

local function is_submit_command(value)
  return is_line(value) and value:find("^%s*%+?[%a_][%w_.]*%s*=") and not value:find("\\%s*$")
end

local function is_count(value) return check.whole(value, 1, pool_options.MOST_WORKERS) end

-- A rule's `accepts` returns the value in its one form.
local COMMON = {
  workers = rule(pool_options.WORKERS, function(value)
    local least, most = pool_options.worker_range(value)
    return most and (type(value) ~= "table" or value.max) and { least, most }
  end),
  slots = rule(("count from 1 to %d"):format(pool_options.MOST_WORKERS), is_count),
  groups = rule("string of 1 to 255 bytes, integer or list of them", function(value)
    return list_of(value, is_group)
  end),
  queue = rule("name", function(value) return is_line(value) and value end),
  account = rule("name", function(value) return is_line(value) and value end),
  walltime = rule("at least 1 second: " .. units.SECONDS, function(value)
    local seconds = units.seconds(value)
    return seconds and seconds >= 1 and seconds
  end),
  memory = rule("at least 1 MiB: " .. units.BYTES, function(value)
    return check.whole(units.bytes(value), 1 << 20)
  end),
  preamble = rule("shell text or list of lines", function(value)
    local lines = list_of(value, is_text)
    return lines and table.concat(lines, "\n")
  end),
  extra = rule("arguments in a string or a list", function(value)
    return list_of(value, is_text, "%S+")
  end),
  dry_run = rule("boolean", function(value) return type(value) == "boolean" end),
  max_pending = rule("count of at least 1", function(value) return check.whole(value, 1) end),
  linger = rule(units.SECONDS, units.seconds),
}

local BUNDLE = rule("path", function(value) return is_text(value) and value ~= "" and value end)
local FUNCTION = rule("function", function(value) return check.is_callable(value) and value end)

-- How each system differs. False marks an option that has no meaning there.
local SPECIAL = {
  condor = {
    queue = false,
    bundle = BUNDLE,
    account = rule("name of an accounting group", function(value)
      return type(value) == "string" and shell.is_plain(value) and value
    end),
    extra = rule('submit commands such as "rank = Memory", one to a line,', function(value)
      return list_of(value, is_submit_command, "[^%s][^\n]*")
    end),
  },
  ssh = {
    queue = false,
    account = false,
    bundle = BUNDLE,
    hosts = rule("host names in a string or a list", function(value)
      local hosts = list_of(value, is_host, "[^%s,]+")
      return hosts and #hosts > 0 and hosts
    end),
  },
  own = {
    submit = FUNCTION,
    query = FUNCTION,
    cancel = FUNCTION,
    variable = rule("name of an environment variable", function(value)
      return type(value) == "string" and value:match("^[A-Za-z_][A-Za-z0-9_]*$")
    end),
  },
}
local REQUIRED = { ssh = { "hosts" }, own = { "submit", "query", "cancel" } }
local MAX_PENDING = { ssh = 32, batch = 200 }

---The options that a system takes. With no system, those that any takes.
---@param system? string
---@return table<string, mw.Rule>
function options.rules(system)
  local rules = {}
  for name, each in pairs(COMMON) do rules[name] = each end
  for name, each in pairs(SPECIAL[system or "ssh"] or {}) do
    rules[name] = each or not system and rules[name] or nil
  end
  return rules
end

---@param system string
---@param given any
---@return mw.LaunchSettings
function options.check(system, given)
  local verb, rules = system == "own" and "launch" or system, options.rules(system)
  for name, each in pairs(SPECIAL[system] or {}) do
    if not each and type(given) == "table" and given[name] ~= nil then
      core.blame(("bad option '%s' to '%s' (it does not apply to this system)"):format(name, verb))
    end
  end
  local settings = pool_options.merge(rules, { verb = verb }, given)
  for _, name in ipairs(REQUIRED[system] or {}) do
    if settings[name] == nil then
      core.blame(("bad option '%s' to '%s' (%s expected, got nil)")
        :format(name, verb, rules[name].expected))
    end
  end
  for name, value in pairs(settings) do settings[name] = value and rules[name].accepts(value) end
  local one_job_each = (settings.slots or 1) * (settings.hosts and #settings.hosts or 1)
  settings.least, settings.most = table.unpack(settings.workers or { one_job_each, one_job_each })
  settings.workers = nil
  settings.groups, settings.extra = settings.groups or {}, settings.extra or {}
  settings.max_pending = settings.max_pending or MAX_PENDING[system] or MAX_PENDING.batch
  return settings
end

return options

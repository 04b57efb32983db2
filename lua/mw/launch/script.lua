-- The job script, which finds mwlua on its host and becomes `mw worker`.
local shell = require "mw.system.shell"
local version = require "mw.version"

local script = {}

---What differs from system to system. All but `head` are the shell's expressions.
---@class (private) mw.ScriptForm
---@field head? string[] lines that come first
---@field id string the job's id, as `submit` returns it
---@field key? string the key file, if it is not the master's own
---@field bundle? string the bundle, if one is shipped
---@field fetch? string a command that puts the bundle in its place

local OWN_PATHS = [[
mw_lua=<interpreter> mw_path=<path> mw_cpath=<cpath>
if LUA_PATH_5_4=$mw_path LUA_CPATH_5_4=$mw_cpath "$mw_lua" -e <probe> >/dev/null 2>&1; then
  export LUA_PATH_5_4="$mw_path" LUA_CPATH_5_4="$mw_cpath"
  exec "$mw_lua" -e 'os.exit(require("mw.cli").main(arg), true)' mw "$@"
fi
if [ "$(mw --version 2>/dev/null)" = <version> ]; then exec mw "$@"; fi]]

local PROBE = 'require "mw.core" require "argparse" assert(require "mw.version" == %q)'

local NOT_FOUND = [[
echo <version> "is not on $(uname -n): neither where the master has it, nor on PATH" >&2
exit 127]]

---A preamble is apt to use `module` or `source`, which a plain sh lacks.
---@param at mw.Site
---@return string
function script.shell(at) return at.settings.preamble and "/bin/bash" or "/bin/sh" end

---@param at mw.Site
---@param slots integer
---@return string
local function arguments(at, slots)
  local settings, words = at.settings, { "worker", at.plan.address }
  local function add(flag, value) words[#words + 1] = value and ("--%s=%s"):format(flag, value) end
  add("slots", slots)
  add("memory", settings.memory)
  add("linger", settings.linger and ("%.3f"):format(settings.linger):gsub("%.?0*$", ""))
  for _, group in ipairs(settings.groups) do
    add("group", type(group) == "number" and math.tointeger(group) or group)
  end
  for _, word in ipairs(at.plan.command or {}) do add("command", word) end
  local text = ('%s \\\n  --key-file="$mw_key" --job="$mw_job"'):format(shell.join(words))
  if not settings.walltime then return text end
  -- The preamble has used some of the time, and bash has counted it.
  local left = settings.preamble and "$((SECONDS < <all> ? <all> - SECONDS : 1))" or "<all>"
  return text .. " --walltime=" .. shell.fill(left, { all = math.floor(settings.walltime) })
end

---@param at mw.Site
---@param slots integer
---@param form mw.ScriptForm
---@return string
function script.write(at, slots, form)
  local lines = { "#!" .. script.shell(at), table.unpack(form.head or {}) }
  local function add(line) lines[#lines + 1] = line end
  add(("mw_job=%s%s"):format(at.prefix == "" and "" or shell.quote(at.prefix), form.id))
  add("mw_key=" .. (form.key or shell.quote(at.plan.key_file)))
  add(form.bundle and "mw_bundle=" .. form.bundle)
  add(("cd %s 2>/dev/null"):format(shell.quote(at.plan.folder)))
  add(at.settings.preamble and "\n" .. at.settings.preamble .. "\n")
  add("set -- " .. arguments(at, slots))
  local values = {
    interpreter = shell.quote(at.plan.interpreter),
    path = shell.quote(package.path),
    cpath = shell.quote(package.cpath),
    probe = shell.quote(PROBE:format(version)),
    version = shell.quote("mw " .. version),
  }
  add(not at.settings.bundle and shell.fill(OWN_PATHS, values) or nil)
  add(form.fetch)
  add(form.bundle and 'exec /bin/sh "$mw_bundle" "$@"' or shell.fill(NOT_FOUND, values))
  return table.concat(lines, "\n") .. "\n"
end

return script

-- One host, reached by ssh. A job is a login, whose shell is sent the job's script and the key on
-- its standard input, and the bundle too if it asks. The worker outlives the connection, so that it
-- can wait for a restarted master; it is found again by the job's folder on the host.
local cargo = require "mw.launch.cargo"
local core = require "mw.core"
local files = require "mw.system.files"
local loop = require "mw.system.loop"
local program = require "mw.system.program"
local script = require "mw.launch.script"
local shell = require "mw.system.shell"

local ssh = { has_random_ids = true }

local LOGIN_LIMIT, KEPT_BYTES = 120, 4096
local STARTED, WANTS_BUNDLE = "mw-job-started", "mw-job-wants-bundle"

-- ssh takes the first value that it is given for an option, so `extra` can override these.
local DEFAULTS = { "-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=20", "-o",
  "ServerAliveInterval=15", "-o", "LogLevel=ERROR" }

-- The braces make the shell read all of it before any command can read the input.
local LOGIN = [[
{
folder=${TMPDIR:-/tmp}/mw-job-$1
trap : HUP INT PIPE TERM
mkdir -m 700 "$folder" || exit
(
  umask 077
  echo $$ >"$folder/pid" && <key> >"$folder/key" &&
    <script> >"$folder/job.sh"
) && echo <started> && <shell> "$folder/job.sh" "$1" "$folder" 3<&0 </dev/null
status=$?
rm -rf "$folder"
exit $status
}
]]

-- A process id may have been reused, but the job's shell has the job's id among its arguments.
local VISIT = [[
for id in <ids>; do
  folder=${TMPDIR:-/tmp}/mw-job-$id
  [ -O "$folder" ] && read -r pid <"$folder/pid" || continue
  words=$({ cat "/proc/$pid/cmdline" || ps -o args= -p "$pid"; } 2>/dev/null)
  case $(kill -0 "$pid" 2>/dev/null && echo "${words:-$id}") in
    *"$id"*) <action> ;;
    *) rm -rf "$folder" ;;
  esac
done
exit 0
]]

---The host's login shell, of whatever kind, sees only these plain words.
---@param at mw.Site
---@param id? string
---@return mw.Invocation
local function command(at, id)
  return program.words("ssh", at.settings.extra, DEFAULTS, "--", at.host --[[@as string]],
    "exec /bin/sh -s " .. (id or ""))
end

---@param at mw.Site
---@param slots integer
---@return string
local function job_script(at, slots)
  return script.write(at, slots, {
    id = "$1",
    key = "$2/key",
    bundle = "$2/bundle",
    fetch = ('echo %s && cat <&3 >"$mw_bundle" || exit'):format(WANTS_BUNDLE),
  })
end

function ssh.preview(at, _, slots)
  return ("%s# Sent with the key to: %s\n")
    :format(job_script(at, slots), (shell.join(command(at, "ID")):gsub("\n", "\n# ")))
end

---@class (private) mw.Login
---@field child mw.Program
---@field said string both ends of its output and errors
---@field started? boolean
---@field how? string it ended

---Serves the connection until it ends.
---@param at mw.Site
---@param login mw.Login
---@param input string
local function attend(at, login, input)
  local child, sent, heard, is_last = login.child, 0, "", false
  local function take(output, errors)
    heard = heard:sub(-#WANTS_BUNDLE) .. output
    local all = login.said .. output .. errors
    login.said = #all > 2 * KEPT_BYTES and all:sub(1, KEPT_BYTES) .. all:sub(-KEPT_BYTES) or all
    login.started = login.started or heard:find(STARTED, 1, true) ~= nil
    if is_last or not heard:find(WANTS_BUNDLE, 1, true) then return end
    local made, bundle = pcall(cargo.bundle, at)
    input = made and bundle or ("echo %s; exit 1\n"):format(shell.quote(bundle))
    sent, is_last = 0, true
  end
  while not login.how do
    if sent < #input then sent = child:write(input, sent) end
    if sent == #input and is_last then child:end_input() end
    loop.wait(LOGIN_LIMIT, child)
    login.how = select(2, program.tend(child, take)) or login.how
  end
end

---@param login mw.Login
---@return string
local function said(login) return (login.said:gsub("mw%-job%-[%l-]+\n", "")) end

-- One login at a time, since a server drops some of many that come at once.
function ssh.submit(at, _, slots)
  local id = ("%016x"):format(math.random(0))
  local input = shell.fill(LOGIN, {
    key = shell.print(files.read(at.plan.key_file)),
    script = shell.print(job_script(at, slots)),
    shell = at.settings.preamble and '"$(command -v bash || echo /bin/sh)"' or "/bin/sh",
    started = STARTED,
  })
  local login = { child = program.start(command(at, id)), said = "" }
  loop.spawn(function() attend(at, login, input) end)
  local deadline = core.clock() + LOGIN_LIMIT
  -- A login that is cut short at the close might leave a job behind, so it is given a moment.
  while not login.started and not login.how and core.clock() < deadline do
    loop.wait(0.02)
    if at.closing then deadline = math.min(deadline, core.clock() + 3) end
  end
  if not login.started then
    login.how = login.how or "did not log in in time"
    login.child:kill()
    error("ssh " .. login.how .. program.last_words(said(login)), 0)
  end
  at.memo[id] = login
  return { id }
end

---@param at mw.Site
---@param ids string[]
---@param action string
---@return string output
local function visit(at, ids, action)
  local call = command(at)
  call.input = shell.fill(VISIT, { ids = shell.join(ids), action = action })
  return program.run(call)
end

-- The status by which ssh tells that it knows nothing of the command's end.
local BROKEN = "exited with status 255"

function ssh.query(at, ids)
  local states, reasons, unknown = {}, {}, {}
  for _, id in ipairs(ids) do
    local login = at.memo[id]
    if login and not login.how then
      states[id], reasons[id] = "running", said(login)
    elseif login and login.how ~= BROKEN and login.how:find("^exited") then
      reasons[id] = "it " .. login.how
    else
      unknown[#unknown + 1] = id
    end
  end
  if #unknown == 0 then return states, reasons end
  -- A worker that cannot be reached is of no use, and leaves when its lingering ends.
  local reached, answer = pcall(visit, at, unknown, 'echo "running $id"')
  for _, id in ipairs(unknown) do
    states[id] = reached and answer:find("running " .. id, 1, true) and "running" or nil
    reasons[id] = not reached and answer or nil
  end
  return states, reasons
end

-- The server has made the job's shell the leader of a group.
function ssh.cancel(at, ids)
  visit(at, ids, 'kill -s TERM -- "-$pid"; kill -s CONT -- "-$pid"')
end

function ssh.take_output(at, id)
  local login = at.memo[id]
  at.memo[id] = nil
  return login and said(login) or ""
end

return ssh

-- Opening a pool to remote workers, and starting its launchers.
local address = require "mw.address"
local core = require "mw.core"
local credentials = require "mw.credentials"
local files = require "mw.system.files"
local lazy = require "mw.lazy"
local shell = require "mw.system.shell"
local survey = require "mw.survey"

local listen = {}

-- Beside a checkpoint, while its master may have workers that outlive it.
local RUN_SUFFIX = ".run"
local MOST_TRIES = 5
listen.ANY_PORT = "tcp://0.0.0.0:0"

---@class (private) mw.RunFile
---@field path? string
---@field id? string tells lingering workers' results from those of another run
---@field port? integer at which they look for their master

---@param pool mw.Pool
---@return mw.RunFile
local function recall_run(pool)
  local checkpoint = pool._settings.checkpoint
  if not checkpoint then return {} end
  local path = files.absolute(checkpoint) .. RUN_SUFFIX
  local file <close> = io.open(path, "rb")
  local text = file and file:read(64) or ""
  local id, port = text:match("^(%x+) (%d%d?%d?%d?%d?)\n$")
  if text ~= "" and not id or core.files.look(path) == "d" then
    core.say(("'%s' is some other file, so lingering workers' results cannot be taken")
      :format(path))
    return {}
  end
  local is_same = id and #id == 16 and not pool._stored.is_new
  return {
    path = path,
    id = is_same and id or ("%016x"):format(string.unpack("i8", core.random_bytes(8))),
    port = port and math.tointeger(tonumber(port)),
  }
end

---Without the file, a restarted master only has to compute some results again.
---@param run mw.RunFile
---@param port? integer
local function record_run(run, port)
  local file <close> = run.path and io.open(run.path, "wb")
  if file then file:write(("%s %d\n"):format(run.id, port or 0)) end
end

---@param place mw.Address
---@param last_port? integer
---@return { address: string, shown: string, host: string?, port: integer? }?
---@return string? problem
function listen.choose(place, last_port)
  if place.folder then
    local full = "files://" .. files.absolute(place.folder)
    return { address = full, shown = full }
  end
  local numbers, problem = address.resolve(place.host)
  if not numbers then return nil, problem end
  local host, port = numbers[1], nil
  if place.port == 0 and last_port and last_port <= 65535 then
    port = core.try_port(host, last_port)
  end
  if not port then port, problem = core.try_port(host, place.port) end
  if not port then return nil, problem end
  local shown = address.covered_by(host)
  for i, each in ipairs(shown) do shown[i] = address.of(each, port) end
  local all = table.concat(shown, ",")
  return { address = address.of(host, port), shown = all, host = host, port = port }
end

---@param settings mw.PoolOptions
---@param host? string
local function check_reach(settings, host)
  if settings.announce and host and (host:find("^127%.") or host == "[::1]") then
    core.say(("the pool is announced on %s, a loopback address, so no other machine will find it")
      :format(host))
  end
end

---What follows `mw worker` in the command that the master suggests.
---@param shown string
---@param key_file string
---@return string
local function worker_arguments(shown, key_file)
  local usual = credentials.default_key_file()
  if usual and files.absolute(usual) == key_file then return shell.quote(shown) end
  return shell.join { shown, "--key-file", key_file }
end

---@param pool mw.Pool
---@param key_file string
---@param tries integer that are left; another program may take a port that has just been found free
local function open(pool, key_file, tries)
  local settings, run = pool._settings, recall_run(pool)
  local wanted = settings.listen or listen.ANY_PORT
  local asked = address.parse(wanted) --[[@as mw.Address]]
  local place, problem = listen.choose(asked, run.port)
  if place then
    if tries == MOST_TRIES then check_reach(settings, place.host) end
    record_run(run, place.port)
    problem = core.listen(credentials.with_dialect {
      address = place.address,
      shown = worker_arguments(place.shown, key_file),
      port = place.port,
      beacon_host = settings.announce and place.host,
      name = settings.name,
      key_file = key_file,
      is_public = settings.listen ~= nil,
      run = run.id and string.pack("i8", tonumber(run.id, 16)),
      run_file = run.path,
    }, pool._engine)
    if problem and asked.port == 0 and tries > 1 then return open(pool, key_file, tries - 1) end
    pool.address = place.shown
  end
  if problem then core.blame(("cannot listen on '%s': %s"):format(wanted, problem)) end
end

---What the job scripts of a dry run are to show. No port opens, and no key is made.
---@param pool mw.Pool
---@return string key_file
local function pretend(pool)
  local settings = pool._settings
  local wanted = settings.listen or listen.ANY_PORT
  local place = listen.choose(address.parse(wanted) --[[@as mw.Address]])
  check_reach(settings, place and place.host)
  pool.address = place and place.shown or wanted
  return settings.key_file or credentials.default_key_file() or "key"
end

---Makes the file if it is missing, and raises an error if it is unfit.
---@param given? string
---@return string key_file
function listen.find_key(given)
  local key_file, problem = credentials.key_file(given, true)
  if not key_file then core.blame(problem --[[@as string]]) end
  return key_file --[[@as string]]
end

---@param pool mw.Pool
---@return string key_file
local function begin(pool)
  local key_file = listen.find_key(pool._settings.key_file)
  open(pool, key_file, MOST_TRIES)
  survey.lend(pool._engine)
  return key_file
end

---Called once a dry run has printed its scripts. If it returns, the pool has no remote workers.
---@type fun()?
listen.after_dry_run = nil

---@param pool mw.Pool
function listen.start(pool)
  local settings = pool._settings
  local is_dry = settings.launch and lazy.require("mw.launch").is_dry(settings.launch)
  local key_file = (is_dry and pretend or begin)(pool)
  if not settings.launch then return end
  local command = settings.command
  local steward = lazy.require("mw.launch").prepare(settings.launch, {
    address = pool.address,
    key_file = key_file,
    checkpoint = settings.checkpoint and files.absolute(settings.checkpoint),
    command = type(command) == "string" and { "/bin/sh", "-c", command } or command,
  })
  if steward then return pool._engine:start_steward(steward.words, steward.plan, steward.most) end
  core.say("this is a dry run; no job has been submitted")
  if listen.after_dry_run then listen.after_dry_run() end
end

return listen

-- What `mw worker` and `mw manager` share: their flags, and the station's settings from those.
local address = require "mw.address"
local check = require "mw.check"
local command = require "mw.command"
local core = require "mw.core"
local credentials = require "mw.credentials"
local options = require "mw.options"
local units = require "mw.units"

local station = {}

local FAILED, WRONG_USE = 1, 2
local LINGER = 60

---Makes a converter for argparse.
---@param flag string
---@param expected string
---@param read fun(text: string): any
---@return function
function station.reading(flag, expected, read)
  return function(text)
    local value = read(text)
    if value then return value end
    return nil, ("bad %s (%s expected, got %s)"):format(flag, expected, check.show(text))
  end
end

local reading = station.reading

function station.count(flag, least, most)
  return reading(flag, ("count from %d to %d"):format(least, most), function(text)
    return check.whole(tonumber(text), least, most)
  end)
end

local function label(flag)
  return reading(flag, "1 to 255 bytes", function(text)
    return #text > 0 and #text < 256 and text
  end)
end

---@param parser table
function station.describe(parser)
  parser:argument("address", "The master's or a manager's. With none, it is found by --name.")
    :args("*")
  parser:option("--group", "A group that the workers are in. May be repeated."):argname("NAME")
    :count("*"):convert(label("--group"))
  parser:option("--site", "The name of this machine's site. Default: that of whom it joins.")
    :argname("NAME"):convert(label("--site"))
  parser:option("--name", "Serve only the pool, or the manager's site, of this name.")
    :argname("NAME"):convert(label("--name"))
  parser:option("--key-file", "The master's key. Default: MW_KEY_FILE, or ~/.config/mw/key.")
    :argname("FILE")
  parser:option("--linger", ("How long to wait for a master. Default: %d s."):format(LINGER))
    :argname("TIME"):convert(reading("--linger", units.SECONDS, units.seconds))
  parser:option("--walltime", "Leave before this much time has passed."):argname("TIME")
    :convert(reading("--walltime", units.SECONDS, units.seconds))
  parser:option("--cores", "Cores that tasks may occupy. Default: one for each slot."):argname("N")
    :convert(station.count("--cores", 1, 1 << 20))
  parser:option("--memory", "Memory that tasks may occupy. Default: all."):argname("SIZE")
    :convert(reading("--memory", units.BYTES, units.bytes))
  parser:option("--job", "The id of the batch job that this is."):argname("ID")
    :convert(label("--job"))
  parser:option("--command", "A word of the workers' command line, for hosts that embed Lua.")
    :argname("WORD"):count("*"):target("words")
end

---@param texts string[]
---@return mw.Address[]? places each with its text
---@return string? problem
function station.parse_all(texts)
  local places = {}
  for _, text in ipairs(texts) do
    for _, each in ipairs(address.split(text)) do
      local place = address.parse(each) --[[@as table]]
      if not place or place.port == 0 then
        return nil, ("bad address (%s expected, got %s)"):format(address.FORMS, check.show(each))
      end
      place.text, places[#places + 1] = each, place
    end
  end
  return places
end

---What there is to dial, as the station takes it. A name that is not known is reported.
---@param places table[]
---@return string
function station.resolve_all(places)
  local words = {}
  local function add(target, text) words[#words + 1] = target .. "\0" .. text .. "\0" end
  for _, place in ipairs(places) do
    local numbers, problem
    if place.folder then add(place.text, place.text) end
    if place.host then numbers, problem = address.resolve(place.host) end
    if problem then core.say(("cannot find %s: %s"):format(place.text, problem)) end
    for _, number in ipairs(numbers or {}) do
      local target = address.of(number, place.port)
      add(target, target == place.text and target or ("%s (%s)"):format(place.text, number))
    end
  end
  return table.concat(words)
end

---@param groups string[] each shorter than 256 bytes
---@return string slices
local function pack_groups(groups)
  local packed = {}
  for i, name in ipairs(groups) do
    packed[i] = (#name < 128 and string.char(#name) or string.char(#name, 1)) .. name
  end
  return table.concat(packed)
end

---The addresses of a place where this process listens, as another station dials them.
---@param shown string
---@return string
function station.own_addresses(shown)
  return station.resolve_all(station.parse_all { shown } or {})
end

---@param arguments table
---@return table? settings nil if it has said what is wrong
---@return integer? status then
function station.settings(arguments)
  local places, problem = station.parse_all(arguments.address)
  if places and #places == 0 and not arguments.name then
    problem = "give the master's address, or its --name to look for it on this subnet"
  end
  local key_file
  if not problem then key_file, problem = credentials.command_key_file(arguments.key_file) end
  if problem or not places then
    core.say(problem --[[@as string]])
    return nil, WRONG_USE
  end
  local addresses = station.resolve_all(places)
  if #places > 0 and addresses == "" then return nil, FAILED end
  return credentials.with_dialect {
    addresses = addresses,
    key_file = key_file,
    name = arguments.name,
    job = arguments.job,
    site = arguments.site,
    groups = pack_groups(arguments.group),
    command = command.words(#arguments.words > 0 and arguments.words or nil),
    path = package.path,
    cpath = package.cpath,
    socket = os.getenv("MW_TRANSPORT") == "ipc",
    slots = arguments.slots or math.min(core.cpu_count(), options.MOST_WORKERS),
    cores = arguments.cores,
    memory = arguments.memory,
    linger = arguments.linger or LINGER,
    walltime = arguments.walltime,
  }
end

---@param settings table
---@return integer status
function station.serve(settings) return core.serve_as_station(settings) and 0 or FAILED end

return station

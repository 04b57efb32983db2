-- What `mw status`, `mw top` and `mw cancel` share: finding live runs, and asking them.
local core = require "mw.core"
local credentials = require "mw.credentials"
local json = require "mw.json"
local path = require "mw.path"
local screen = require "mw.screen"
local station = require "mw.cli.station"
local units = require "mw.units"

local runs = {}

local FAILED, WRONG_USE = 1, 2
local PATIENCE = 5

---One pool of a live run.
---@class (private) mw.Target: mw.Whom
---@field label string
---@field pid? integer if it is on this machine
---@field patience number

---@param parser table
function runs.describe(parser)
  parser:argument("run", "Its process id, its script, its pool's name, or its address. Default:"
    .. " your runs on this machine."):args("?")
  parser:option("--name", "The pool's name. If it is not here, it is looked for on this subnet.")
    :argname("NAME")
  parser:option("--key-file", "For a remote run. Default: MW_KEY_FILE, or ~/.config/mw/key.")
    :argname("FILE")
  parser:option("--timeout", ("How long to wait for an answer. Default: %d s."):format(PATIENCE))
    :argname("TIME"):convert(station.reading("--timeout", units.SECONDS, units.seconds))
end

---@param target mw.Target
---@param inquiry string
---@return table? answer
---@return string text its JSON, or else why there is none; empty if the run has ended
function runs.ask(target, inquiry)
  local text, problem = core.inquire(target, inquiry, target.patience)
  if not text then
    ---@cast problem string
    if problem == "" then return nil, "" end
    return nil, ("cannot reach %s:%s%s")
      :format(target.label, problem:find("^\n") and "" or " ", problem)
  end
  local is_json, answer = pcall(json.decode, text)
  if is_json then return answer, text end
  return nil, ("cannot read the answer of %s: %s"):format(target.label, answer)
end

---@param patience number
---@return mw.Target[]
local function list_local(patience)
  local targets = {}
  for hatch, pid, number in core.list_hatches():gmatch("((%d+)/(%d+))\0") do
    targets[#targets + 1] = {
      hatch = hatch, pid = tonumber(pid), number = tonumber(number), label = "process " .. pid,
      patience = patience,
    }
  end
  table.sort(targets, function(a, b)
    return a.pid < b.pid or a.pid == b.pid and a.number < b.number
  end)
  return targets
end

---The pools that the same processes have now.
---@param targets mw.Target[]
---@return mw.Target[]
function runs.refresh(targets)
  if not targets[1].hatch then return targets end
  local is_wanted, fresh = {}, {}
  for _, target in ipairs(targets) do is_wanted[target.pid] = true end
  for _, target in ipairs(list_local(targets[1].patience)) do
    fresh[#fresh + 1] = is_wanted[target.pid] and target or nil
  end
  return fresh
end

---@param target mw.Target
---@param wanted string
---@param by_name_only boolean
---@return boolean
local function is_called(target, wanted, by_name_only)
  local who = runs.ask(target, "I") or {}
  local script = not by_name_only and who.script
  return who.name == wanted or script and path.base(script) == path.base(wanted) or false
end

---@param arguments table
---@param target table
---@return mw.Target[]?
---@return integer? status
local function with_key(arguments, target)
  local problem
  target.key_file, problem = credentials.command_key_file(arguments.key_file)
  if target.key_file then return { target } end
  core.say(problem --[[@as string]])
  return nil, WRONG_USE
end

---@param arguments table
---@param patience number
---@return mw.Target[]?
---@return integer? status
local function find_by_address(arguments, patience)
  local places, problem = station.parse_all { arguments.run }
  if not places then
    core.say(problem --[[@as string]])
    return nil, WRONG_USE
  end
  local addresses = station.resolve_all(places)
  if addresses == "" then return nil, FAILED end
  return with_key(arguments, { addresses = addresses, label = "the run", patience = patience })
end

---@param wanted? string
function runs.tell_none(wanted)
  local hint = "for one elsewhere, give its address, as in tcp://HOST:PORT"
  if wanted and not wanted:find(":%d+$") and core.list_hatches() ~= "" then
    hint = "`mw status` lists those that you have"
  end
  core.say(("you have no run %son this machine; %s")
    :format(wanted and ("'%s' "):format(screen.printable(wanted)) or "", hint))
end

---@param arguments table
---@return mw.Target[]? targets nil if it has said what is wrong
---@return integer? status then
function runs.find(arguments)
  local wanted, patience = arguments.run or arguments.name, arguments.timeout or PATIENCE
  if arguments.run and arguments.name then
    core.say("give either the run or --name")
    return nil, WRONG_USE
  end
  if arguments.run and arguments.run:find("://", 1, true) then
    return find_by_address(arguments, patience)
  end
  local all, found = list_local(patience), {}
  for _, target in ipairs(all) do
    found[#found + 1] = (not wanted or tostring(target.pid) == arguments.run) and target or nil
  end
  for _, target in ipairs(found[1] and {} or all) do
    found[#found + 1] = is_called(target, wanted, not arguments.run) and target or nil
  end
  if found[1] then return found end
  if arguments.name then
    return with_key(arguments, { name = wanted, label = "the run", patience = patience })
  end
  runs.tell_none(wanted)
  return nil, FAILED
end

---Asks each, and says what goes wrong.
---@param arguments table
---@param targets mw.Target[]
---@param inquiry string
---@param take fun(answer: table, text: string)
---@return integer status
function runs.ask_all(arguments, targets, inquiry, take)
  local answered, has_failed = 0, false
  for _, target in ipairs(targets) do
    local answer, text = runs.ask(target, inquiry)
    if answer then
      answered = answered + 1
      take(answer, text)
    elseif text ~= "" then
      has_failed = true
      core.say(text)
    end
  end
  if answered == 0 and not has_failed then
    if targets[1].name then
      core.say(("found no run that announces the name '%s' under this key")
        :format(screen.printable(arguments.name)))
    else
      runs.tell_none(arguments.run)
    end
  end
  return (answered == 0 or has_failed) and FAILED or 0
end

return runs

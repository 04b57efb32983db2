-- `mw run --chaos`: runs the same command undisturbed and then under faults, and compares.
local compare = require "mw.chaos.compare"
local core = require "mw.core"
local plan = require "mw.chaos.plan"
local program = require "mw.system.program"
local screen = require "mw.screen"

local chaos = {}

local FAILED, WRONG_USE = 1, 2
local GLANCE, INPUT_PATIENCE = 0.1, 0.5
local VARIABLE = "MW_CHAOS_ORDERS"

---@class (private) mw.Rehearsal
---@field words string[]
---@field folder string
---@field input string
---@field signals mw.Keyboard
---@field runs integer
local Rehearsal = {}
Rehearsal.__index = Rehearsal

local INTERRUPTED = {}

---@param orders mw.ChaosOrders
---@param is_shown boolean
---@return string output
---@return string how
function Rehearsal:live(orders, is_shown)
  local path = self.folder .. "/orders"
  os.remove(path)
  assert(core.files.write(path, 0, core.encode(orders), false))
  core.set_variable(VARIABLE, path)
  local child, output, sent = program.start(self.words), {}, 0
  local _ <close> = setmetatable({}, { __close = function() child:kill() end })
  local function take(more, errors)
    output[#output + 1] = more
    io.stderr:write(errors)
    if is_shown then io.write(more):flush() end
  end
  local how
  repeat
    if sent < #self.input then sent = child:write(self.input, sent) end
    if sent == #self.input then child:end_input() end
    core.system.await_any({ child }, GLANCE)
    if not self.signals:read(0) then error(INTERRUPTED) end
    how = select(2, program.tend(child, take))
  until how
  return table.concat(output), how
end

---@param run mw.ChaosRun
---@param path string
---@param masters_killed table<integer, integer>
local function read_diary(run, path, masters_killed)
  local diary <close> = io.open(path, "rb")
  for kind, first, rest in (diary and diary:read("a") or ""):gmatch("(%l+) ?(%w*) ?([^\n]*)\n") do
    if kind == "settled" then
      run.tasks[tonumber(first)] = tonumber(rest)
    elseif kind == "output" then
      run.files[rest] = first
    elseif kind == "stored" then
      table.insert(run.stored, tonumber(first))
    elseif kind == "workflow" then
      table.insert(run.workflows, first)
    else
      local pool = kind == "master" and tonumber(first)
      if pool then masters_killed[pool] = masters_killed[pool] + 1 end
      run.faults[kind] = (run.faults[kind] or 0) + 1
    end
  end
  os.remove(path)
end

---@param seed? integer
---@param calm? mw.ChaosRun with a seed
---@return mw.ChaosRun
function Rehearsal:run(seed, calm)
  self.runs = self.runs + 1
  local orders = {
    folder = ("%s/%d"):format(self.folder, self.runs), seed = seed, life = 0,
    tasks = calm and calm.tasks or {},
    masters_killed = seed and calm and plan.choose_fatal(seed, calm.stored) or {},
  }
  assert(core.files.make_folders(orders.folder))
  local run = {
    output = "", earlier = "", how = "", faults = {}, tasks = {}, files = {}, stored = {},
    workflows = {},
  }
  repeat
    orders.life = orders.life + 1
    if orders.life > 1 then core.say("chaos: resuming from the checkpoint") end
    run.earlier = run.earlier .. (run.output:match("^.*\n") or "")
    run.files, run.stored, run.workflows = {}, {}, {}
    run.output, run.how = self:live(orders, self.runs == 1)
    read_diary(run, orders.folder .. "/diary", orders.masters_killed)
  until run.faults.master ~= orders.life
  return run
end

---@param faults table<string, integer>
---@return string
local function tell_faults(faults)
  return ("workers killed: %d, frozen: %d, delayed: %d; master killed: %d")
    :format(faults.kill or 0, faults.freeze or 0, faults.delay or 0, faults.master or 0)
end

---@param seed integer
---@return integer status
function Rehearsal:judge(seed)
  core.say("chaos: an undisturbed run first")
  local calm = self:run()
  if calm.how ~= "exited with status 0" then
    core.say(("chaos: the script %s even undisturbed, so there is nothing to compare")
      :format(calm.how))
    return calm.how == "exited with status 2" and WRONG_USE or FAILED
  end
  core.say(("chaos: now with faults, from seed %d"):format(seed))
  local stormy = self:run(seed, calm)
  local difference = compare.runs(calm, stormy)
  if not difference and not next(stormy.faults) then
    core.say("chaos: no task ran on a worker, so nothing was rehearsed")
    return WRONG_USE
  elseif not difference then
    local is_silent = calm.output == "" and not next(calm.files)
    core.say(("chaos: %s (%s)"):format(is_silent and "it survived, but printed no answer to compare"
      or "the answer is the same", tell_faults(stormy.faults)))
    return 0
  end
  core.say("chaos: the answer differs; one more undisturbed run may tell why")
  local is_unsteady = compare.runs(calm, self:run())
  core.say(("chaos: FAILED with seed %d (%s): %s")
    :format(seed, tell_faults(stormy.faults), difference))
  core.say("chaos: " .. (is_unsteady
    and "two undisturbed runs differ too. Look for an answer that depends on the order of results,"
      .. " for random numbers with no `seed`, and for times that belong on standard error"
    or "undisturbed runs agree. Look for an answer that depends on the order of results or on a"
      .. " task running only once, and for state that a driver keeps outside `d.state`"))
  return FAILED
end

---Whether a rehearsal has started this process, which then obeys it.
---@return boolean
function chaos.enter()
  local path = os.getenv(VARIABLE)
  if not path then return false end
  core.set_variable(VARIABLE, nil)
  local orders <close> = assert(io.open(path, "rb"))
  require("mw.chaos.victim").begin(core.decode(orders:read("a")))
  return true
end

---Every run must get the same. A terminal, or a pipe that stays silent, is taken for no input.
---@return string
local function read_input()
  return core.terminal.has_input(INPUT_PATIENCE) and io.read("a") or ""
end

---@param seed integer
---@param arguments table<integer, string> of this process, as in `arg`
---@return integer status
function chaos.rehearse(seed, arguments)
  local first, input = 0, read_input()
  while arguments[first - 1] do first = first - 1 end
  local words = table.move(arguments, first, #arguments, 1, {})
  words[1] = core.executable() or words[1]
  local signals <close> = core.terminal.take_keyboard(false)
  local temporary = (os.getenv("TMPDIR") or ""):match("^/.*") or "/tmp"
  local folder, why = core.system.make_folder(temporary .. "/mw-chaos-")
  if not folder then
    core.say("chaos: cannot make a temporary folder: " .. screen.printable(tostring(why)))
    return FAILED
  end
  local _ <close> = setmetatable({}, { __close = function() core.files.remove(folder) end })
  local self = setmetatable({
    words = words, folder = folder, input = input, signals = signals, runs = 0,
  }, Rehearsal)
  local finished, status = pcall(self.judge, self, seed)
  if finished then return status end
  core.say("chaos: " .. (status == INTERRUPTED and "interrupted" or tostring(status)))
  return FAILED
end

return chaos

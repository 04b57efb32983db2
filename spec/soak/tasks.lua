-- What the soak's workers run. Most tasks return a value and then the life in which they began:
-- the number of times that their master had been started.
local answers = require "spec.soak.answers"
local mw = require "mw"

local tasks, mix = {}, answers.mix

local function open(name, mode)
  return assert(io.open(os.getenv("SOAK_HOME") .. "/" .. name, mode))
end

local function life()
  local file <close> = open("life", "r")
  return file:read("n")
end

-- Tells the conductor that a fault would now find this process at work on the task.
local function cue(salt, id)
  local pipe <close> = open("cues", "r+")
  pipe:write(("%d %d %d\n"):format(mw.current().pid, salt, id))
end

-- One task in `every` gives a cue, and stays long enough to be struck. It also collects what large
-- values have left, so that a worker's low readings of memory are of what it keeps.
local function linger(salt, id, every)
  if id % every ~= 0 then return end
  cue(salt, id)
  if collectgarbage("count") > 4096 then collectgarbage() end
  mw.sleep(0.03)
end

function tasks.item(salt, id, every)
  linger(salt, id, every)
  return mix(salt, id)
end

function tasks.boxed(salt, id)
  local began = id % 10 == 0 and life() or nil
  return { tasks.item(salt, id, 100), began }
end

function tasks.node(salt, id, left, right)
  local began = life()
  linger(salt, id, 5)
  return mix(mix(left, right), id), began
end

-- The cue comes last, so that the fault meets the result on its way.
function tasks.reverse(salt, id, text)
  local began, reversed = life(), text:reverse()
  cue(salt, id)
  return reversed, began
end

function tasks.look_up(salt, id, shared)
  local began = life()
  linger(salt, id, 5)
  return shared:get()[id].value, began
end

local function sum(salt, parent, first, last)
  if first == last then
    linger(salt, 100 * parent + first, 4)
    return mix(salt + parent, first)
  end
  local middle = (first + last) // 2
  local left = mw.submit(sum, salt, parent, first, middle)
  local right = mw.submit(sum, salt, parent, middle + 1, last)
  return left:get() + right:get()
end

function tasks.parent(salt, id)
  local began = life()
  return sum(salt, id, 1, answers.LEAVES), began
end

local Clerk = {}
Clerk.__index = Clerk

function tasks.new_clerk(salt) return setmetatable({ salt = salt, serial = 0 }, Clerk) end

function Clerk:answer(id, serial)
  assert(serial > self.serial, "a call has come twice, or out of its order")
  self.serial = serial
  return tasks.item(self.salt, id, 5)
end

function tasks.member(comm, salt, id)
  local began = life()
  comm:send({ mix(salt + id, comm.rank), ("x"):rep(40000) }, comm.rank % comm.size + 1)
  linger(salt, 100 * id + comm.rank, 1)
  return { comm:allreduce(comm:recv()[1], function(a, b) return a + b end), began }
end

-- A line for the shell that gives a cue, sets `v` to mix(`a`, id), runs `rest`, and prints both.
function tasks.script(salt, id, a, rest)
  return ([[read life <"$SOAK_HOME/life"; echo $PPID %d %d 1<>"$SOAK_HOME/cues"; sleep 0.03
    v=$(((%s * 7919 + %d * 104729 + 1) %% 1000003)); %s; echo $v $life]])
    :format(salt, id, a, id, rest)
end

return tasks

-- A team's task on a worker: it runs the user's function, and brings the results together.
local codec = require "mw.codec"
local comm = require "mw.team.comm"
local core = require "mw.core"
local failure = require "mw.failure"
local lazy = require "mw.lazy"
local mail = require "mw.team.mail"
local worker = require "mw.worker"

local member = {}

---What a member needs of the world. Letters may be reordered or repeated, but are not lost.
---@class (private) mw.Wire
---@field id integer of this attempt
---@field rank integer
---@field sites string[]
---@field hosts integer[] members with the same one read the same clock
---@field post fun(to: integer, head: string, rest: string)
---@field collect fun(timeout?: number): string? nil only after the timeout
---@field clock fun(): number

---The others stay until they are released: their letters are safe only while they live, and the
---scheduler counts a member's loss only while that member runs.
---@param box mw.Mail
---@param result string
local function hand_in(box, result)
  box.has_returned = true
  box:send("own", { [mail.LEADER] = result }, "result", box.calls:summary())
  box:receive("own", mail.LEADER, "release")
end

---@param box mw.Mail
---@param own string
---@return any[] results
local function gather_results(box, own)
  box.has_returned = true
  local results, releases = { (core.decode(own)) }, {}
  for rank = 2, box.size do
    local bytes, message = box:receive("own", rank, "result")
    local problem = box.calls:compare(rank, message.note)
    if problem then box:fail(problem) end
    results[rank], releases[rank] = core.decode(bytes), ""
  end
  for rank = 1, box.size do
    if results[rank] == nil then results.n = box.size end
  end
  box:send("own", releases, "release")
  return results
end

---Plays one member's part.
---@param wire mw.Wire
---@param fn function
---@param ... any
---@return any[]? results for the first member
function member.play(wire, fn, ...)
  local box <close> = mail.new(wire)
  local result = core.encode_as("the result", (fn(comm.new(box), ...)))
  box:check()
  if wire.rank == mail.LEADER then return gather_results(box, result) end
  return hand_in(box, result)
end

-- It reads as the error with a rank in front, and arrives at the master as the error itself.
local Thrown = { __tostring = function(self) return self.text end }
codec.define(Thrown, "thrown_by_member", function(self) return self.value end)
core.reduced[Thrown] = true

---Leaves out the frames of this folder, and what lies below the member's function.
---@param traceback string
---@return string
local function trim(traceback)
  local own = traceback:gsub("\n\t[^\n]*mw[/\\]team[/\\]member%.lua.*", "")
  return (own:gsub("\n\t[^\n]*mw[/\\]team[/\\]%l+%.lua[^\n]*", ""))
end

-- After a tail call, the nearest line that is not ours is the one that started the worker.
local NO_LINE = "^%(command line%):1: "

---An error that passes a to-be-closed variable has already become the worker's note of it, with the
---traceback of where it was raised. To catch it and raise it again would lose that.
local Culprit = {}

function Culprit:__close(note)
  if type(note) ~= "table" or not self.rank then return end
  local message = core.unpack((failure.describe(note, "running", 0)))
  local text = ("rank %d: %s"):format(self.rank, (message:gsub(NO_LINE, "")))
  note.traceback, note.where = trim(self.traceback or note.traceback), nil
  note.value = setmetatable({ value = note.value, text = text }, Thrown)
end

---@param place mw.Member
---@return mw.Wire
local function wire_of(place)
  local runner, addresses = place.runner, place.addresses
  return {
    id = place.id, rank = place.rank, sites = place.sites, hosts = place.hosts, clock = core.clock,
    post = function(to, head, rest) runner:post(addresses[to], head, rest) end,
    collect = function(timeout)
      return runner:collect(timeout) or not timeout and error("the pool has closed", 0) or nil
    end,
  }
end

---The body of a team's task. Stored results depend on its name and its parameters.
---@param size integer
---@param fn function
---@param in_one_task boolean
---@param ... any
---@return any[]? results
function member.run(size, fn, in_one_task, ...)
  local culprit <close> = setmetatable({}, Culprit)
  if in_one_task then
    return lazy.require("mw.team.turns").run(size, culprit, member.play, fn, ...)
  end
  local place = worker.member()
  culprit.rank = place.rank
  return member.play(wire_of(place), fn, ...)
end

return member

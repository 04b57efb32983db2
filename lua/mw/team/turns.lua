-- A whole team inside one task. Each member is a coroutine, which gives way when it must wait.
local core = require "mw.core"
local worker = require "mw.worker"

local turns = {}

---@class (private) mw.Seat
---@field rank integer
---@field thread thread
---@field generator string the state of its `math.random`
---@field letters string[]
---@field first integer of the letters
---@field last integer
---@field is_ready boolean
---@field timeout? number of its wait

local WAITING = {}

---@param seat mw.Seat
---@param timeout? number
---@return string?
local function collect(seat, timeout)
  if seat.first > seat.last and timeout ~= 0 then
    if coroutine.running() ~= seat.thread or not coroutine.isyieldable() then
      core.blame("in an inline pool or inside a task, a member cannot wait within a coroutine of"
        .. " its own or a callback from C")
    end
    seat.timeout = timeout
    coroutine.yield(WAITING)
  end
  local letter = seat.letters[seat.first]
  if letter then seat.letters[seat.first], seat.first = nil, seat.first + 1 end
  return letter
end

---@param ready mw.Seat[]
---@param seat mw.Seat
local function wake(ready, seat)
  if not seat.is_ready then seat.is_ready, ready[#ready + 1] = true, seat end
end

---No time passes on a wire's clock, so nothing is measured and every run takes the same turns.
local function still() return 0 end

---@param seat mw.Seat
---@param culprit table
---@return any results
local function resume(seat, culprit)
  local outer = core.swap_generator(seat.generator)
  local resumed, value = coroutine.resume(seat.thread)
  seat.generator = core.swap_generator(outer)
  if resumed and coroutine.status(seat.thread) == "dead" then return value end
  if resumed and value == WAITING then return nil end
  culprit.rank, culprit.traceback = seat.rank, debug.traceback(seat.thread)
  error(resumed and "attempt to yield from outside a coroutine" or value, 0)
end

local Seats = {}

function Seats:__close()
  for _, seat in ipairs(self) do coroutine.close(seat.thread) end
end

---@param size integer
---@param culprit table gets the `rank` and `traceback` of a member that fails
---@param play fun(wire: mw.Wire, ...: any): any[]?
---@param ... any for `play`; each member has a copy
---@return any[]? results
function turns.run(size, culprit, play, ...)
  local given = core.seal("a member's arguments", math.maxinteger, true, table.pack(...))
  local seats <close> = setmetatable({}, Seats)
  local ready, sites, hosts, site = {}, {}, {}, assert(worker.current()).site
  local function post(to, head, rest)
    local seat = seats[to]
    seat.last = seat.last + 1
    seat.letters[seat.last] = head .. rest
    wake(ready, seat)
  end
  for rank = 1, size do
    local seat = { rank = rank, generator = core.generator_of(rank), letters = {}, first = 1 }
    local wire = { id = 0, rank = rank, sites = sites, hosts = hosts, post = post, clock = still }
    function wire.collect(timeout) return collect(seat, timeout) end
    seat.last, seat.thread = 0, coroutine.create(function()
      local own = core.unseal(given)
      return play(wire, table.unpack(own, 1, own.n))
    end)
    seats[rank], sites[rank], hosts[rank] = seat, site, 0
    wake(ready, seat)
  end
  local results
  while #ready > 0 do
    local round = ready
    ready = {}
    for _, seat in ipairs(round) do
      seat.is_ready, seat.timeout = false, nil
      if coroutine.status(seat.thread) ~= "dead" then results = resume(seat, culprit) or results end
    end
    -- With nobody left to send a letter, the timeouts are due.
    for _, seat in ipairs(#ready == 0 and seats or {}) do
      if seat.timeout then wake(ready, seat) end
    end
  end
  return results
end

return turns

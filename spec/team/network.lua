-- Runs a team's members as coroutines on a virtual clock, over links that it models and counts.
require "mw" -- first, so that its parts are not loaded a second time
local member = require "mw.team.member"

local network = {}

local ID = 77

-- `options` has `sites`, and may have:
--   near, far  { latency =, gap =, per_byte = }; they may be changed during the run
--   chaos      a source of random numbers: letters are then reordered and repeated, and mixed with
--              those of another team
-- The result has `letters`, each with from, to, bytes, at, crosses and `crossings`, which is the
-- most wide-area links on any chain of letters that ends with it.
function network.new(options)
  return {
    sites = options.sites, chaos = options.chaos, letters = {}, seats = {},
    near = options.near or { latency = 0, gap = 2e-5, per_byte = 2e-9 },
    far = options.far or { latency = 0.02, gap = 2e-5, per_byte = 1e-7 },
  }
end

local function deliver(seat, at, bytes, record)
  local place = #seat.coming + 1
  while place > 1 and seat.coming[place - 1].at > at do place = place - 1 end
  table.insert(seat.coming, place, { at = at, bytes = bytes, record = record })
end

local function post(net, seat, to, bytes)
  local crosses = net.sites[seat.rank] ~= net.sites[to]
  local link = crosses and net.far or net.near
  local record = { from = seat.rank, to = to, bytes = #bytes, at = seat.now, crosses = crosses,
    crossings = seat.crossings + (crosses and 1 or 0) }
  table.insert(net.letters, record)
  local start = math.max(seat.now, seat.free_at[to] or 0)
  seat.now = seat.now + net.near.gap + #bytes * net.near.per_byte
  seat.free_at[to] = start + link.gap + #bytes * link.per_byte
  local at, random = seat.free_at[to] + link.latency, net.chaos
  deliver(net.seats[to], at + (random and random(100) / 1000 or 0), bytes, record)
  if random and random(4) == 1 then deliver(net.seats[to], at + random(200) / 1000, bytes) end
  if random and random(4) == 1 then
    deliver(net.seats[to], seat.now, ("<i8"):pack(ID - 1) .. bytes:sub(9, -2) .. "?")
  end
end

-- Each member has a host of its own, whose clock is off by some seconds.
local function wire_for(net, seat)
  local hosts = {}
  for rank in ipairs(net.sites) do hosts[rank] = rank end
  return {
    id = ID, rank = seat.rank, sites = net.sites, hosts = hosts,
    clock = function() return seat.now + 7 * seat.rank end,
    post = function(to, head, rest) post(net, seat, to, head .. rest) end,
    collect = function(timeout)
      seat.until_ = seat.now + (timeout or math.huge)
      coroutine.yield()
      if not seat.coming[1] or seat.coming[1].at > seat.now then return nil end
      local letter = table.remove(seat.coming, 1)
      seat.crossings = math.max(seat.crossings, letter.record and letter.record.crossings or 0)
      return letter.bytes
    end,
  }
end

local function next_seat(net)
  local first, least = nil, math.huge
  for _, seat in ipairs(net.seats) do
    local at = math.max(seat.now, math.min(seat.until_, seat.coming[1] and seat.coming[1].at
      or math.huge))
    if at < least and coroutine.status(seat.thread) ~= "dead" then first, least = seat, at end
  end
  return first, least
end

-- Calls `fn(comm, seat)` on each member, and returns their results. The seat has the true time in
-- `now`, which a member may advance. A hang is an error.
function network.run(net, fn)
  for rank in ipairs(net.sites) do
    local seat = { rank = rank, now = 0, until_ = 0, coming = {}, free_at = {}, crossings = 0 }
    net.seats[rank], seat.thread = seat, coroutine.create(function()
      return member.play(wire_for(net, seat), fn, seat)
    end)
  end
  local results
  for seat, at in next_seat, net do
    seat.now = at
    local resumed, value = coroutine.resume(seat.thread)
    if not resumed then error(debug.traceback(seat.thread, value), 0) end
    results = value or results
  end
  for _, seat in ipairs(net.seats) do assert(coroutine.status(seat.thread) == "dead", "a hang") end
  return results
end

-- For a member: lets the others run while it works for so long.
function network.work(seat, seconds)
  seat.now = seat.now + seconds
  seat.until_ = seat.now
  coroutine.yield()
end

-- The names of `count` sites' members, `size` at each, in blocks.
function network.blocks(count, size)
  local sites = {}
  for rank = 1, count * size do sites[rank] = "site " .. (rank - 1) // size + 1 end
  return sites
end

return network

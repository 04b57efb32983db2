-- Measures links for `mw probe`, one at a time, as a team. One member sends messages of each size,
-- and another answers with empty ones.
local core = require "mw.core"
local planner = require "mw.team.planner"

local logp = {}

---@class (private) mw.SizeFigures
---@field bytes integer
---@field send_overhead number that the sender spends on a message
---@field receive_overhead number that the receiver spends on one that has come
---@field gap number between messages that fill the link
---@field round_trip number with an empty answer

---@class (private) mw.LinkFigures
---@field from string a site
---@field to string
---@field members integer at the site that it leads to
---@field crowd integer the most of those on one host
---@field latency number
---@field sizes mw.SizeFigures[]

local FEWEST, MOST = 3, 200 -- repeats of a measurement
local MOST_BURST, MOST_BURST_BYTES = 4096, 64 << 20
local NOISE_BYTES = 4 << 20

---Links compress what they can, so each payload is another piece of noise.
---@param largest integer
---@return fun(bytes: integer): string
local function payloads(largest)
  local noise, at = core.random_bytes(NOISE_BYTES + largest), 0
  return function(bytes)
    at = (at + bytes) % NOISE_BYTES
    return noise:sub(at + 1, at + bytes)
  end
end

---@class (private) mw.Prober
---@field comm mw.Comm
---@field other integer
---@field payload fun(bytes: integer): string
---@field clock fun(): number
---@field sleep fun(seconds: number)
---@field seconds number for each measurement, beyond the fewest repeats

---@param self mw.Prober
local function serve(self)
  local comm = self.comm
  repeat
    local value, _, tag = comm:recv(self.other)
    if tag == "ping" then comm:send(nil, self.other) end
    if tag == "fetch" then comm:send(self.payload(value), self.other) end
  until tag == "end"
end

---@param self mw.Prober
---@param measure fun(): number, number?
---@return number median
---@return number? median of the second result
local function typical(self, measure)
  local firsts, seconds, ends_at = {}, {}, self.clock() + self.seconds
  while #firsts < FEWEST or #firsts < MOST and self.clock() < ends_at do
    firsts[#firsts + 1], seconds[#seconds + 1] = measure()
  end
  table.sort(firsts)
  table.sort(seconds)
  return firsts[(#firsts + 1) // 2], seconds[(#seconds + 1) // 2]
end

---@param self mw.Prober
---@param bytes integer
---@param count integer of messages, of which the last is answered
---@return number seconds until the answer
---@return number seconds until the last had been sent
local function burst(self, bytes, count)
  local comm, payloads_ahead = self.comm, {}
  for i = 1, count do payloads_ahead[i] = self.payload(bytes) end
  local began = self.clock()
  for i = 1, count do comm:isend(payloads_ahead[i], self.other, i == count and "ping" or "fill") end
  local sent = self.clock()
  comm:recv(self.other)
  return self.clock() - began, sent - began
end

---Bursts grow until they take far longer than one message does.
---@param self mw.Prober
---@param bytes integer
---@param round_trip number
---@return number
local function gap_of(self, bytes, round_trip)
  local count = 4
  while true do
    local seconds = burst(self, bytes, count)
    local is_longest = count >= MOST_BURST or 4 * count * bytes > MOST_BURST_BYTES
    if is_longest or seconds > math.max(2 * round_trip, self.seconds / 2) then
      return math.max(seconds - round_trip, 0) / (count - 1)
    end
    count = count * 4
  end
end

---@param self mw.Prober
---@param bytes integer
---@return mw.SizeFigures
local function measure_size(self, bytes)
  local round_trip, send = typical(self, function() return burst(self, bytes, 1) end)
  ---@cast send number
  local receive = typical(self, function()
    self.comm:send(bytes, self.other, "fetch")
    self.sleep(1.5 * round_trip + 0.001)
    local began = self.clock()
    self.comm:recv(self.other)
    return self.clock() - began
  end)
  return {
    bytes = bytes, round_trip = round_trip, send_overhead = send, receive_overhead = receive,
    gap = math.max(gap_of(self, bytes, round_trip), send),
  }
end

---A round trip of empty messages is two latencies and two gaps.
---@param self mw.Prober
---@param sizes integer[] beginning with 0
---@return number latency
---@return mw.SizeFigures[]
local function measure_link(self, sizes)
  local rows = {}
  burst(self, 0, 1) -- which may have to open a connection
  for i, bytes in ipairs(sizes) do rows[i] = measure_size(self, bytes) end
  self.comm:send(nil, self.other, "end")
  return math.max(rows[1].round_trip / 2 - rows[1].gap, 0), rows
end

---A site's ranks are in the order of their hosts, so its first and last are furthest apart.
---@param sites mw.Site[]
---@return integer[][] pairs of ranks
local function links_of(sites)
  local links, sorted = {}, table.move(sites, 1, #sites, 1, {})
  table.sort(sorted, function(a, b) return a.name < b.name end)
  for _, site in ipairs(sorted) do
    if #site > 1 then links[#links + 1] = { site[1], site[#site] } end
  end
  for i, from in ipairs(sorted) do
    for j = i + 1, #sorted do links[#links + 1] = { from[1], sorted[j][1] } end
  end
  return links
end

---A team's function.
---@param comm mw.Comm
---@param sizes integer[] rising from 0
---@param seconds number for each measurement
---@param sleep? fun(seconds: number)
---@return mw.LinkFigures[]? links at rank 1: inside each site, and then between each two
function logp.measure(comm, sizes, seconds, sleep)
  local links, payload, layout, wire = {}, nil, comm._mail.layout, comm._mail.wire
  for i, link in ipairs(links_of(layout.sites)) do
    local from, to, figures = link[1], link[2], nil
    if comm.rank == from or comm.rank == to then
      payload = payload or payloads(sizes[#sizes])
      local self = {
        comm = comm, other = from + to - comm.rank, payload = payload, seconds = seconds,
        clock = wire.clock, sleep = sleep or core.sleep,
      }
      if comm.rank == to then
        serve(self)
      else
        local site = layout.site_of[to]
        figures = { from = comm.sites[from], to = site.name, members = #site }
        figures.crowd = planner.crowd_of(site, wire.hosts)
        figures.latency, figures.sizes = measure_link(self, sizes)
      end
    end
    links[i] = comm:broadcast(figures, from)
  end
  return comm.rank == 1 and links or nil
end

---What the cost model takes: a line through the gaps of the smallest and the largest size.
---@param link mw.LinkFigures
---@return mw.Figures
function logp.fit(link)
  local empty, largest = link.sizes[1], link.sizes[#link.sizes]
  local per_byte = math.max(largest.gap - empty.gap, 0) / math.max(largest.bytes, 1)
  return { latency = link.latency, gap = empty.gap, per_byte = per_byte }
end

return logp

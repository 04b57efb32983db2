-- A member's running figures for the links, read off the letters that pass anyway.
--
-- A letter's arrival has a known time only if the member was waiting for it. Its delay then holds
-- the difference of the two clocks, which cancels against a delay in the other direction.
local gauge = {}

---What one member has read of another's letters.
---@class (private) mw.Readings
---@field rank integer
---@field delay? number of a small letter from it
---@field delay_at? number
---@field new_delay? number not yet told to it
---@field new_pace? number seconds a byte, likewise
---@field train? { since: number?, bytes: integer } of the segments that are coming

local SMALL, LARGE = 4 << 10, 16 << 10
local KEPT = 8 -- samples of each figure
local FRESH = 2 -- seconds, within which two clocks hardly drift apart

-- Until there are samples. With no latency, the best tree is the binomial one.
local NEAR = { latency = 0, overhead = 2e-5, per_byte = 2e-9 }
local FAR = { latency = 0.01, per_byte = 1e-8 }

---@class (private) mw.Gauge
---@field wire mw.Wire
---@field samples table<string, table<string, table>> by site and figure
local Gauge = {}
Gauge.__index = Gauge

---@param wire mw.Wire
---@return mw.Gauge
function gauge.new(wire) return setmetatable({ wire = wire, samples = {} }, Gauge) end

---@param self mw.Gauge
---@param rank integer at the link's other end
---@param figure string
---@param sample number
local function add(self, rank, figure, sample)
  if sample <= 0 then return end
  local site = self.wire.sites[rank]
  local figures = self.samples[site] or {}
  local ring = figures[figure] or { count = 0 }
  self.samples[site], figures[figure] = figures, ring
  ring[ring.count % KEPT + 1], ring.count = sample, ring.count + 1
end

---@param figure "send"|"receive"
---@param bytes integer
---@param seconds number
function Gauge:note_overhead(figure, bytes, seconds)
  if bytes <= SMALL then add(self, self.wire.rank, figure, seconds) end
end

---Takes what the peer has read of this member's letters. NaN stands for no reading.
---@param peer mw.Readings
---@param delay number
---@param pace number
function Gauge:note_readings(peer, delay, pace)
  local wire = self.wire
  if pace == pace then add(self, peer.rank, "pace", pace) end
  if delay ~= delay then return end
  if wire.hosts[peer.rank] == wire.hosts[wire.rank] then
    add(self, peer.rank, "delay", delay)
  elseif peer.delay and wire.clock() - peer.delay_at < FRESH then
    add(self, peer.rank, "delay", (delay + peer.delay) / 2)
  end
end

---Segments leave back to back, so they arrive at the pace of the slowest part of their path.
---@param peer mw.Readings
---@param bytes integer
---@param is_last boolean
---@param now? number
---@return number? pace
local function follow_train(peer, bytes, is_last, now)
  local train = peer.train
  if train then train.bytes = train.bytes + bytes end
  peer.train = not is_last and (train or { since = now, bytes = 0 }) or nil
  if not (is_last and train and train.since and train.bytes >= LARGE) then return nil end
  return now and (now - train.since) / train.bytes
end

---@param peer mw.Readings
---@param bytes integer
---@param is_last boolean
---@param sent_at number by the peer's clock
---@param awaited_since? number
---@return boolean is_worth_a_receipt a delay alone is not worth a letter to another site
function Gauge:note_segment(peer, bytes, is_last, sent_at, awaited_since)
  local wire, is_whole = self.wire, is_last and not peer.train
  if is_whole and not awaited_since then return false end
  local now = wire.clock()
  local pace = follow_train(peer, bytes, is_last, (awaited_since or peer.train) and now or nil)
  if is_whole and bytes >= LARGE and peer.delay and now - peer.delay_at < FRESH then
    pace = (now - sent_at - peer.delay) / bytes
  end
  if pace then
    peer.new_pace = pace
    add(self, peer.rank, "pace", pace)
    return true
  end
  if not is_whole or bytes > SMALL then return false end
  peer.delay, peer.new_delay, peer.delay_at = now - sent_at, now - sent_at, now
  if wire.hosts[peer.rank] == wire.hosts[wire.rank] then
    add(self, peer.rank, "delay", now - sent_at)
  end
  return wire.sites[peer.rank] == wire.sites[wire.rank]
end

---@param ring? number[]
---@param share number of the samples that are smaller
---@return number?
local function quantile(ring, share)
  if not ring then return nil end
  local sorted = table.move(ring, 1, #ring, 1, {})
  table.sort(sorted)
  return sorted[math.floor((#sorted - 1) * share) + 1]
end

---Queues only ever add to a delay, so the least counts.
---@param site string
---@return mw.Figures figures of the path to a member there
function Gauge:figures(site)
  local home = self.wire.sites[self.wire.rank]
  local own, link = self.samples[home] or {}, self.samples[site] or {}
  local prior, delay = site == home and NEAR or FAR, quantile(link.delay, 0)
  local gap = math.max(quantile(own.send, 0.5) or NEAR.overhead, quantile(own.receive, 0.5) or 0)
  return {
    latency = delay and math.max(delay - gap, 0) or prior.latency,
    gap = gap,
    per_byte = quantile(link.pace, 0.5) or prior.per_byte,
  }
end

return gauge

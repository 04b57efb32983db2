-- A meter's rate and time left, from its readings over time.
local gauge = {}

---@class (private) mw.Gauge
---@field points { time: number, ended: integer }[] oldest first
---@field line_at? number the age at which it next has a plain line

---@class (private) mw.Outlook: mw.Reading
---@field seconds number since it began
---@field workers integer
---@field rate? number tasks a second
---@field left? number seconds

-- The rate is that of the later half of the run, but of at least so many seconds and tasks.
local LEAST_SECONDS, LEAST_TASKS = 10, 20

---@param points { time: number, ended: integer }[]
---@param time number
---@param ended integer
---@return number?
function gauge.rate(points, time, ended)
  if time > points[#points].time * 1.02 then
    points[#points + 1] = { time = time, ended = ended }
  end
  local since = math.min(time - LEAST_SECONDS, time / 2)
  while points[2] and points[2].time <= since and ended - points[2].ended >= LEAST_TASKS do
    table.remove(points, 1)
  end
  local count, seconds = ended - points[1].ended, time - points[1].time
  return count > 0 and seconds > 0 and count / seconds or nil
end

---@param pool mw.Pool
---@return number?
local function best_of(pool)
  local bound = pool._bounds[#pool._bounds]
  local best = bound and bound:get()
  return best and math.abs(best) < math.huge and best or nil
end

---Results from a checkpoint count as done, but say nothing of the rate.
---@param meter mw.Meter
---@param now number
---@return mw.Outlook
function gauge.look(meter, now)
  meter.gauge = meter.gauge or { points = { { time = 0, ended = 0 } } }
  local seen, stats = meter.read() --[[@as mw.Outlook]], meter.pool._engine:stats()
  local ended = seen.done + seen.failed
  seen.reused = math.min(seen.reused or stats.reused - meter.reused_before, seen.done)
  seen.seconds, seen.workers, seen.best = now - meter.began, stats.workers, best_of(meter.pool)
  seen.rate = gauge.rate(meter.gauge.points, seen.seconds, ended - seen.reused)
  seen.left = seen.total and seen.rate and (seen.total - ended) / seen.rate
  return seen
end

return gauge

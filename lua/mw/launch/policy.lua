-- All the fleets of a pool: how many workers each is to give, and what the master may expect.
local fleet = require "mw.launch.fleet"
local site = require "mw.launch.site"

local policy = {}

-- A station may come and go while its job's submission has not yet returned.
local DEPARTURE_KEPT = 300

-- Of two stations with one job, the better tells the job's state.
local RANK = { serving = 1, leaving = 2, quiet = 3, lost = 4, left = 5 }

---@class (private) mw.Policy
---@field scene mw.Scene
---@field launchers mw.Fleet[][]
---@field fleets mw.Fleet[]
---@field departed table<string, { station: mw.Station, at: number }>
---@field reported table<mw.Fleet, true>
local Policy = {}
Policy.__index = Policy

---@param plan mw.LaunchPlan
---@param scene mw.Scene
---@return mw.Policy
function policy.new(plan, scene)
  local self = { scene = scene, launchers = {}, fleets = {}, departed = {}, reported = {} }
  for i, sites in ipairs(site.of_plan(plan)) do
    self.launchers[i] = {}
    for place, at in ipairs(sites) do
      self.launchers[i][place] = fleet.new(at, scene, self.launchers[i])
      self.fleets[#self.fleets + 1] = self.launchers[i][place]
    end
  end
  return setmetatable(self, Policy)
end

---@param list mw.Station[]
---@return table<string, mw.Station>
function Policy:index(list)
  local stations, now = {}, self.scene.clock()
  for _, station in ipairs(list) do
    local other = stations[station.job]
    if not other or RANK[station.state] < RANK[other.state] then stations[station.job] = station end
    if station.state == "left" then self.departed[station.job] = { station = station, at = now } end
  end
  for job, departure in pairs(self.departed) do
    stations[job] = stations[job] or departure.station
    if now - departure.at > DEPARTURE_KEPT then self.departed[job] = nil end
  end
  return stations
end

---Each launcher answers the whole backlog, since another's workers may be in other groups, or may
---never leave their queue. Its hosts are filled in order.
---@param fleets mw.Fleet[]
---@param backlog integer
---@return integer workers
---@return integer most
local function share_out(fleets, backlog)
  local least, workers, most = 0, 0, 0
  for _, each in ipairs(fleets) do least = least + each.at.least end
  local rest = math.max(backlog, least)
  for _, each in ipairs(fleets) do
    each.wanted = each.failure and 0 or each.at.least
    rest = rest - each.wanted
  end
  for _, each in ipairs(fleets) do
    local limit = each.failure and 0 or each.at.most
    local more = math.min(rest, limit - each.wanted)
    each.wanted, rest = each.wanted + more, rest - more
    workers, most = workers + each.wanted, most + limit
  end
  return workers, most
end

---The master tells of the last fleet to give up, and fails the tasks with its reason.
---@param is_last boolean
function Policy:report_failures(is_last)
  local latest
  for _, each in ipairs(self.fleets) do
    if each.failure and not self.reported[each] then
      if latest then self.scene.say(latest) end
      self.reported[each], latest = true, each.failure
    end
  end
  if latest then (is_last and self.scene.master.give_up or self.scene.say)(latest) end
end

---@param status mw.Status
function Policy:heed(status)
  self.scene.stations, self.scene.backlog = self:index(status.stations), status.backlog
  local workers, most = 0, 0
  for _, fleets in ipairs(self.launchers) do
    local its_workers, its_most = share_out(fleets, status.backlog)
    workers, most = workers + its_workers, most + its_most
  end
  self:report_failures(most == 0)
  self.scene.master.expect(workers, most)
end

return policy

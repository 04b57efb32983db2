-- How fast sites are: by their workers' benchmarks, until their tasks tell.
local speeds = {}

-- Both figures are noisy, so a speed within this factor of the mean counts as the mean.
local SAME = 1.25
-- Tasks tell once each site has done this many, and this many for each of its workers.
local LEAST_TASKS, LEAST_ROUNDS = 16, 2
-- No site is taken for slower than this, or it would get no task to prove itself by.
local SLOWEST = 0.05

---What a site has done.
---@class (private) mw.SiteTally
---@field tasks integer
---@field cost number
---@field seconds number

---@param tallies table<string, mw.SiteTally>
---@param site string
---@param cost number
---@param seconds number
function speeds.note(tallies, site, cost, seconds)
  local tally = tallies[site] or { tasks = 0, cost = 0, seconds = 0 }
  tallies[site], tally.tasks = tally, tally.tasks + 1
  tally.cost, tally.seconds = tally.cost + cost, tally.seconds + seconds
end

---Makes the average worker's speed 1.
---@param sites mw.FlowSite[]
local function normalize(sites)
  local capacity, workers = 0, 0
  for _, site in ipairs(sites) do
    capacity, workers = capacity + site.workers * site.speed, workers + site.workers
  end
  for _, site in ipairs(sites) do site.speed = site.speed * workers / capacity end
end

---@param site mw.FlowSite
---@param tally? mw.SiteTally
---@return boolean
local function tells(site, tally)
  return tally ~= nil and tally.tasks >= math.max(LEAST_TASKS, LEAST_ROUNDS * site.workers)
    and tally.cost > 0 and tally.seconds > 0
end

---Settles the speeds by which work is divided.
---@param sites mw.FlowSite[] with speeds by benchmark, in any unit; they are changed
---@param tallies table<string, mw.SiteTally>
function speeds.settle(sites, tallies)
  local are_timed = true
  for _, site in ipairs(sites) do are_timed = are_timed and tells(site, tallies[site.name]) end
  for _, site in ipairs(are_timed and sites or {}) do
    site.speed = tallies[site.name].cost / tallies[site.name].seconds
  end
  normalize(sites)
  for _, site in ipairs(sites) do
    local differs = site.speed > SAME or site.speed < 1 / SAME
    site.speed = differs and math.max(site.speed, SLOWEST) or 1
  end
  normalize(sites)
end

return speeds

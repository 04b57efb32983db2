-- Collectives of one integer on four sites of four workers, from the root's start (in a reduction,
-- the first member's) to the last member's end. All processes share one clock, and start by it.
--
-- The target is 1.3 times the delay plus the time on one such site alone. The site-blind tree takes
-- the ranks site by site, or dealt round the sites, or shuffled anew for each sample.
local binomial = require "sites.binomial"
local grid = require "spec.wan.grid"
local measure = require "measure"
local mw = require "mw"
local trial = require "sites.trial"
local wan = require "spec.wan.wan"

local collectives = {}

local SITE = { 0, 2, 2 } -- a manager and two stations
local VERBS, ORDERS = { "broadcast", "reduce", "allreduce" }, { "by site", "dealt", "shuffled" }
local SAMPLES, WARM_UP = 7, 2
-- Delays between samples. A tree of 16 is four links deep, and allreduce climbs it and comes down.
local PERIODS = { broadcast = 6, reduce = 6, allreduce = 10 }

---@param sites string[] by rank
---@param name string
---@param seed integer
---@return integer[] ranks
local function order_of(sites, name, seed)
  local ranks, keys, seen = {}, {}, {}
  math.randomseed(seed)
  for rank, site in ipairs(sites) do
    seen[site] = (seen[site] or 0) + 1
    ranks[rank] = rank
    keys[rank] = name == "shuffled" and math.random()
      or name == "dealt" and seen[site] .. site or site .. seen[site]
  end
  table.sort(ranks, function(a, b) return keys[a] < keys[b] end)
  return ranks
end

local function add(a, b) return a + b end

---@return { began: number, ended: number }[]
local function member(comm, verb, order, seed)
  local times, period = {}, PERIODS[verb] * trial.DELAY
  local first = comm:allreduce(mw.clock(), math.max) + period
  for sample = 1, WARM_UP + SAMPLES do
    local ranks = order and order_of(comm.sites, order, seed + sample)
    local team, is_root = ranks and binomial.over(comm, ranks) or comm, comm.rank == (ranks or { 1 })[1]
    mw.sleep(math.max(0, first + (sample - 1) * period - mw.clock()))
    local began = mw.clock()
    local result = team[verb](team, comm.rank, verb ~= "broadcast" and add or nil)
    times[sample] = { began = (is_root or verb ~= "broadcast") and began or math.huge, ended = mw.clock() }
    local sum = (is_root or verb ~= "reduce") and comm.size * (comm.size + 1) // 2 or nil
    assert(result == (verb == "broadcast" and (ranks or { 1 })[1] or sum), "wrong result")
  end
  comm:barrier()
  return times
end

---@return number[] milliseconds
local function time(all, verb, order, seed)
  local members, samples = all.pool:team(all.workers, member, verb, order, seed):get(), {}
  for sample = WARM_UP + 1, WARM_UP + SAMPLES do
    local began, ended = math.huge, 0
    for _, times in ipairs(members) do
      began, ended = math.min(began, times[sample].began), math.max(ended, times[sample].ended)
    end
    samples[#samples + 1] = 1000 * (ended - began)
  end
  return samples
end

---@param settings { sites: string[], round: number }
---@return table<string, number[]> samples under "VERB", and with several sites "VERB ORDER"
function collectives.measure(settings)
  local sites, samples = settings.sites, {}
  local all <close> = grid.open(wan.open(trial.DELAY, sites), grid.alike(sites, SITE))
  all:await_direct_links()
  for _, verb in ipairs(VERBS) do
    samples[verb] = time(all, verb)
    for _, order in ipairs(sites[2] and ORDERS or {}) do
      samples[verb .. " " .. order] = time(all, verb, order, 100 * settings.round // 1)
    end
  end
  return samples
end

local function gather(sites, rounds)
  local all = {}
  for round = 1, rounds do
    for name, samples in pairs(trial.run("collectives", { sites = sites, round = round })) do
      all[name] = table.move(samples, 1, #samples, #(all[name] or {}) + 1, all[name] or {})
    end
  end
  return all
end

---@param rounds integer
function collectives.report(rounds)
  local one, four = gather({ "a" }, rounds), gather(wan.SITES, rounds)
  print(("\nCollectives of one integer, in ms (%d samples)"):format(rounds * SAMPLES))
  for _, verb in ipairs(VERBS) do
    local own, limit = measure.median(four[verb]), 1300 * trial.DELAY + measure.median(one[verb])
    local function line(name, samples, note)
      print(("  %-10s %-22s %-22s %s"):format(verb, name, trial.spread(samples, "%.1f"), note))
    end
    line("one site of 4", one[verb], "")
    line("four sites of 4", four[verb], ("<= %.1f %s"):format(limit, trial.verdict(own <= limit)))
    for _, order in ipairs(ORDERS) do
      local blind = four[verb .. " " .. order]
      line("site-blind, " .. order, blind, ("%.1f times as long"):format(measure.median(blind) / own))
    end
  end
end

return collectives

-- Collectives of one integer on four sites of four workers, from the root's start (in a reduction,
-- the first member's) to the last member's end. All processes share one clock, and start by it.
--
-- The target is 1.3 times the delay plus the time of the same team on one site, where it has the
-- same CPUs to share. The limit that one site of four would give is shown too. The site-blind tree
-- takes the ranks site by site, or dealt round the sites, or shuffled anew for each sample.
local binomial = require "sites.binomial"
local grid = require "spec.wan.grid"
local measure = require "measure"
local mw = require "mw"
local trial = require "sites.trial"
local wan = require "spec.wan.wan"

local collectives = {}

-- Each site has a manager with no workers of its own, and stations of two.
local LAYOUTS = {
  ["one site of 4"] = { a = { 0, 2, 2 } },
  ["one site of 16"] = { a = { 0, 2, 2, 2, 2, 2, 2, 2, 2 } },
  ["four sites of 4"] = grid.alike(wan.SITES, { 0, 2, 2 }),
}
local VERBS, ORDERS = { "broadcast", "reduce", "allreduce" }, { "by site", "dealt", "shuffled" }
local SAMPLES, WARM_UP = 7, 2
-- Delays between samples. A tree of 16 is four links deep, and allreduce climbs it and comes down.
local PERIODS = { broadcast = 6, reduce = 6, allreduce = 11 }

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

---@param comm mw.Comm
---@param verb string
---@param ranks? integer[] of the site-blind tree, if that is to be used
---@param start number
---@return { began: number, ended: number }
local function take_sample(comm, verb, ranks, start)
  local team, root = ranks and binomial.over(comm, ranks) or comm, ranks and ranks[1] or 1
  local reduces, is_root = verb ~= "broadcast", comm.rank == root
  mw.sleep(math.max(0, start - mw.clock()))
  local began = mw.clock()
  local result = team[verb](team, comm.rank, reduces and add or nil)
  local ended = mw.clock()
  local wanted = reduces and comm.size * (comm.size + 1) // 2 or root
  assert(result == wanted or verb == "reduce" and not is_root, "wrong result")
  return { began = (is_root or reduces) and began or math.huge, ended = ended }
end

local function member(comm, verb, order, seed)
  local times, period = {}, PERIODS[verb] * trial.DELAY
  local agreed = comm:allreduce(mw.clock(), math.max)
  for sample = 1, WARM_UP + SAMPLES do
    local ranks = order and order_of(comm.sites, order, seed + sample)
    times[sample] = take_sample(comm, verb, ranks, agreed + sample * period)
  end
  mw.sleep(period) -- so that no member's return disturbs the last sample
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

---@param settings { layout: string, round: number }
---@return table<string, number[]> samples under "VERB LAYOUT", and on four sites "VERB ORDER"
function collectives.measure(settings)
  local layout, samples = LAYOUTS[settings.layout], {}
  local all <close> = grid.open(wan.open(trial.DELAY), layout)
  all:await_direct_links()
  for _, verb in ipairs(VERBS) do
    samples[verb .. " " .. settings.layout] = time(all, verb)
    for _, order in ipairs(layout.b and ORDERS or {}) do
      samples[verb .. " " .. order] = time(all, verb, order, 100 * math.floor(settings.round))
    end
  end
  return samples
end

local function gather(rounds)
  local all = {}
  for round = 1, rounds do
    for layout in pairs(LAYOUTS) do
      for name, samples in pairs(trial.run("collectives", { layout = layout, round = round })) do
        all[name] = all[name] or {}
        table.move(samples, 1, #samples, #all[name] + 1, all[name])
      end
    end
  end
  return all
end

local function report_verb(verb, all)
  local function median(name) return measure.median(all[verb .. " " .. name]) end
  local function line(label, name, note)
    local figure = trial.spread(all[verb .. " " .. name], "%.1f")
    print(("  %-10s %-21s %-21s %s"):format(verb, label .. name, figure, note))
  end
  local own = median("four sites of 4")
  line("", "four sites of 4", ("%.2f delays"):format(own / 1000 / trial.DELAY))
  for _, name in ipairs { "one site of 16", "one site of 4" } do
    local limit = 1.3 * 1000 * trial.DELAY + median(name)
    line("", name, ("limit %.1f %s"):format(limit, trial.verdict(own <= limit)))
  end
  for _, order in ipairs(ORDERS) do
    line("site-blind, ", order, ("%.1f times as long"):format(median(order) / own))
  end
end

---@param rounds integer
function collectives.report(rounds)
  local all = gather(rounds)
  print(("\nCollectives of one integer, in ms (%d samples)"):format(rounds * SAMPLES))
  for _, verb in ipairs(VERBS) do report_verb(verb, all) end
end

return collectives

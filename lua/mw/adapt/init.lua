-- Gives a scheduler its pattern, and for `adaptive` keeps choosing: monitor, decide, plan, execute.
-- The scheduler is a pool's or a simulation's.
local core = require "mw.core"
local decide = require "mw.adapt.decide"
local monitor = require "mw.adapt.monitor"
local patterns = require "mw.adapt.patterns"

local adapt = {}

local FIRST, MOST_SWITCHES_KEPT = "load-balancing", 1000
-- A census takes time for each worker, and tells nothing new before tasks have ended.
local REST_A_WORKER, REST_A_TASK_TIME = 2e-5, 0.5
-- Factors: on the mean time of a task; on the tasks between two switches.
local OTHER_WORK, MORE_EVIDENCE = 4, 8

---@class mw.Switch
---@field time number Seconds since the start.
---@field from string
---@field to string
---@field scores table<string, number> By pattern.
---@field why string The cost function that made the most difference.
---@field situation mw.Situation

---@class (private) mw.AdapterOptions
---@field pattern string
---@field objective mw.Objective
---@field clock fun(): number
---@field most_workers fun(): integer
---@field on_switch? fun(switch: mw.Switch)
---@field corrections? table<string, number> by pattern, a factor on its modelled overhead
---@field on_overhead? fun(pattern: string, measured: number, modelled: number) seconds, in sum

---@class (private) mw.Adapter
---@field scheduler mw.Scheduler
---@field options mw.AdapterOptions
---@field pattern string in force
---@field switches mw.Switch[] the latest
---@field began number
---@field max_workers integer
---@field done number tasks, since the last switch
---@field wanted number of those, before a close call may undo it
---@field situation? mw.Situation the last
---@field faulty table<string, true> patterns that have been warned of
local Adapter = {}
Adapter.__index = Adapter

---@param name string
function Adapter:execute(name)
  local options = self.options
  local may_change = options.pattern == "adaptive"
  local is_reviewed = may_change or options.on_overhead ~= nil
  self.scheduler:choose(patterns.rules(name, options.objective), is_reviewed, may_change)
  self.pattern = name
end

---@param scheduler mw.Scheduler
---@param options mw.AdapterOptions
---@return mw.Adapter
function adapt.new(scheduler, options)
  local self = setmetatable({
    scheduler = scheduler, options = options, switches = {}, began = options.clock(),
    max_workers = 0, done = 0, wanted = 0, faulty = {},
  }, Adapter)
  self:execute(options.pattern == "adaptive" and FIRST or options.pattern)
  return self
end

---@param situation mw.Situation
---@param name string
---@return number score
---@return table<string, number> parts
function Adapter:score(situation, name)
  local pattern, own = patterns.find(name) --[[@as mw.Pattern]], {}
  for key, value in pairs(situation) do own[key] = value end
  own.overhead =
    monitor.overhead(situation, pattern.place) * ((self.options.corrections or {})[name] or 1)
  local score, parts, problem = decide.score(pattern.costs[self.options.objective], own)
  if problem and not self.faulty[name] then
    self.faulty[name] = true
    core.say(("pattern '%s' is ruled out: its cost function %s"):format(name, problem))
  end
  return score, parts
end

---@param before table<string, number>
---@param after table<string, number>
---@return string
local function explain(before, after)
  local why, most = "score", 0
  for name, index in pairs(before) do
    local gain = index - (after[name] or 0)
    if gain > most or (gain == most and gain > 0 and name < why) then why, most = name, gain end
  end
  return why
end

---@param situation mw.Situation
---@return mw.Switch?
function Adapter:decide(situation)
  local names, scores, parts = patterns.names(), {}, {}
  for _, name in ipairs(names) do scores[name], parts[name] = self:score(situation, name) end
  local from = self.pattern
  local to = decide.choose(scores, names, from)
  if to == from then return nil end
  situation.overhead = monitor.overhead(situation, patterns.find(to).place)
  return {
    time = self.options.clock() - self.began, from = from, to = to, scores = scores,
    why = scores[from] == math.huge and "ruled out" or explain(parts[from], parts[to]),
    situation = situation,
  }
end

---Takes a census, and passes on the overhead that it shows.
---@return mw.Situation?
function Adapter:observe()
  local options, census = self.options, self.scheduler:census()
  self.max_workers = math.max(self.max_workers, census.workers, options.most_workers())
  local situation = monitor.read(census, self.pattern, self.max_workers, self.situation)
  local basis = situation and (self.situation or situation)
  if options.on_overhead and basis and census.done > 0 then
    local modelled = monitor.overhead(basis, patterns.find(self.pattern).place)
    options.on_overhead(self.pattern, census.overhead, modelled * census.done)
  end
  self.situation, self.done = situation or self.situation, self.done + census.done
  return situation
end

---Amid the same work, each close call needs more evidence than the one before. So n tasks see about
---log n of those, however the estimates waver.
---@param switch mw.Switch
---@return boolean
function Adapter:admits(switch)
  local last, situation = self.switches[#self.switches], switch.situation
  local change = last and situation.task_time / last.situation.task_time or 0
  if change < 1 / OTHER_WORK or change > OTHER_WORK then self.wanted = 0 end
  local is_clear = switch.scores[switch.from] > 2 * switch.scores[switch.to] + 1
  if self.done < self.wanted and not is_clear then return false end
  self.done, self.wanted = 0, MORE_EVIDENCE * math.max(self.wanted, situation.workers)
  return true
end

---For when the scheduler says that a census is due.
function Adapter:review()
  local situation = self:observe()
  if not situation then return end
  local switch = self.options.pattern == "adaptive" and self:decide(situation)
  self.scheduler:defer_census(
    math.max(situation.task_time * REST_A_TASK_TIME, situation.workers * REST_A_WORKER))
  if not (switch and self:admits(switch)) then return end
  self:execute(switch.to)
  if #self.switches == MOST_SWITCHES_KEPT then table.remove(self.switches, 1) end
  table.insert(self.switches, switch)
  if self.options.on_switch then self.options.on_switch(switch) end
end

return adapt

---@meta _
-- What csrc/bind/pattern.c and csrc/bind/simulation.c add to the private C module, for the type
-- checker.

---The fields are those of mw_census in csrc/sched/pattern.h.
---@class (private) mw.SchedulerCensus
---@field workers integer
---@field queued integer
---@field held integer
---@field [string] number

---@class (private) mw.Scheduler
local Scheduler = {}

---@param rules mw.SchedulerRules
---@param is_reviewed boolean whether it is to say when a census is due
---@param may_change boolean whether a census may bring another pattern
function Scheduler:choose(rules, is_reviewed, may_change) end

---@return mw.SchedulerCensus
function Scheduler:census() end

---@param seconds number
function Scheduler:defer_census(seconds) end

---@class (private) mw.Engine: mw.Scheduler
local Engine = {}

---@return mw.Miss[]
function Engine:misses() end

---@class (private) mw.Simulation: mw.Scheduler
local Simulation = {}

---@param phase mw.Phase
function Simulation:begin(phase) end

---Goes on for a moment.
---@return "over"|"goes on"|"census"|"endless"
function Simulation:run() end

---@return table result of the phase, as mw_phase_result
function Simulation:result() end

---@return integer[]
function Simulation:done_by() end

---@return number
function Simulation:now() end

---@class (private) mw.Core
local core = {}

---@param platform table as mw_platform
---@return mw.Simulation
function core.simulation(platform) end

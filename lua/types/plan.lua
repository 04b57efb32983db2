---@meta _
-- What csrc/bind/plan.c adds to the private C module, for the type checker.

---@class (private) mw.Core
---@field HEURISTICS mw.Heuristic[]
---@field LONGEST_TIME number
local core = {}

---Raises an error at the user's line if a row is wrong.
---@param rows number[][] at least one
---@param heuristic mw.Heuristic
---@param seconds number
---@param iterations integer
---@param seed integer
---@param ready? number[] when each machine becomes free
---@return integer[] assignment
---@return number makespan
---@return number lower_bound
function core.plan(rows, heuristic, seconds, iterations, seed, ready) end

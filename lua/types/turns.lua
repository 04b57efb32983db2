---@meta _
-- What csrc/bind/turns.c adds to the private C module, for the type checker.

---@class (private) mw.Core
local core = {}

---The state of `math.random` with which that member of the running task's team would begin.
---@param rank integer
---@return string
function core.generator_of(rank) end

---@param state string for `math.random`
---@return string old
function core.swap_generator(state) end

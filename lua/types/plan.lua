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

---The quick way to read a large file. It leaves all that is unusual or wrong to Lua.
---@param text string times, each followed by white space
---@param tasks integer
---@param machines integer
---@return number[][]?
function core.scan_rows(text, tasks, machines) end

---Likewise, for one row of a table.
---@param text string
---@param at integer
---@param separator string
---@param mark string
---@param labels integer
---@param width integer
---@return number[]? times
---@return integer after
---@return string label
function core.scan_record(text, at, separator, mark, labels, width) end

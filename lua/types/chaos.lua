---@meta _
-- What csrc/bind/chaos.c adds to the private C module, for the type checker.

---@class (private) mw.Core
local core = {}

---As in csrc/engine/chaos.h.
---@class (private) mw.ChaosPlan
---@field [integer] { kind: string, after: integer, seconds: number, pick: integer }
---@field bursts? integer
---@field delay? number

---@param engine mw.Engine
---@param plan mw.ChaosPlan
---@param diary string a path
---@param pool integer its number there
function core.open_chaos(engine, plan, diary, pool) end

---@meta _
-- What csrc/bind/inquiry.c adds to the private C module, for the type checker.

---@class (private) mw.Core
local core = {}

---Lets other processes ask about the pool. May be repeated.
---@param engine mw.Engine
---@param identity string a JSON object, whose members begin each answer
function core.open_inquiries(engine, identity) end

---Follows the news "asked".
---@param engine mw.Engine
---@param members string a JSON object
---@param waiting string a JSON array
function core.answer_inquiries(engine, members, waiting) end

---Whether `mw cancel` has cancelled the run, which is all pools of this Lua state.
---@return boolean
function core.is_cancelled() end

---@return string names of this user's pools on this machine, each "PID/NUMBER" and a zero byte
function core.list_hatches() end

---@class (private) mw.Whom
---@field hatch? string
---@field addresses? string as a station takes them; with none, it is found by its name
---@field name? string
---@field key_file? string

---@param whom mw.Whom
---@param inquiry string as in csrc/engine/inquiry.h
---@param patience number seconds
---@return string? answer
---@return string? problem empty if there is no such pool
function core.inquire(whom, inquiry, patience) end

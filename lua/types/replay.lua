---@meta _
-- What csrc/bind/replay.c adds to the private C module, for the type checker.

---@class (private) mw.Core
local core = {}

---@param engine mw.Engine
---@param folder string where failed tasks are saved
---@param search_path string
---@param identity string for each file
---@param most integer files
function core.keep_failures(engine, folder, search_path, identity, most) end

---@param file string the bytes of a saved task
---@return boolean
function core.is_summed(file) end

---@param message string
---@param needs mw.Share[]
---@return mw.Share
function core.handle_of(message, needs) end

---Gives the running task the attempt and the random numbers of another.
---@param attempt integer
---@param stream integer 0 for none
---@param generator? string
function core.impersonate(attempt, stream, generator) end

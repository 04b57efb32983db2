---@meta mw.core
-- The private C module, for the type checker; csrc/bind/ defines it. The other files here add
-- to it by subject, and none is installed.
-- The public classes that it makes, mw.Future and mw.Share, are described in lua/mw/.

---@class (private) mw.Core
---@field restore? fun(): table Set once the public module has loaded; returns it.
---@field hooks table<string, function> What C calls, by name.
---@field known table<any, any> What the codec has learnt of a value. Weak keys.
---@field watched table<any, any> A named value's module, if it may have changed. Weak keys.
---@field reduced table<table, true> Metatables whose instances go to the `reduce` hook. Weak keys.
---@field standard table<any, any> The globals that every Lua state has.
---@field resident table<any, any> The globals that belong to this worker. Weak values.
---@field Bound table
---@field Engine table The metatables, which hold the methods too.
---@field Future table
---@field Runner table
---@field Share table
---@field Stream table
---@field Terms table
local core = {}

---Monotonic time, in seconds.
---@return number
function core.clock() end

---@param seconds number
function core.sleep(seconds) end

---The CPUs that affinity and cgroup allow.
---@return integer
function core.cpu_count() end

---@return string host
---@return integer pid
function core.identity() end

---The path of this program, where the system tells.
---@return string?
function core.executable() end

---@return string?
function core.current_folder() end

---Sets a variable of the environment, or with nil removes it.
---@param name string
---@param value? string
function core.set_variable(name, value) end

---Writes a line to standard error, after "mw: ".
---@param message string
function core.say(message) end

---Raises an error at the user's line, so it never returns.
---@param message string
---@return any
function core.blame(message) end

---Tells `blame` which chunks are not the user's.
---@param prefix string what the sources of all our chunks start with
function core.own_source(prefix) end

return core

---@meta _
-- What the private C module has for checkpoints and bounds, for the type checker.

---@class (private) mw.Core
local core = {}

---@class (private) mw.Contents
---@field kind "pool"|"driver"|"empty"
---@field is_new boolean whether opening it has started it afresh
---@field format integer
---@field bytes integer
---@field results integer
---@field result_bytes integer
---@field discarded integer
---@field damaged_bytes integer
---@field torn_bytes integer
---@field bounds { name: string, state: string }[] the last of each name, oldest first
---@field snapshot? string

---Nil if some table's keys cannot be ordered.
---@param in_process boolean
---@param ... any
---@return string?
function core.digest(in_process, ...) end

---@param fn function
---@return string digest of its code alone
---@return string[] required the modules that it may require
function core.essence(fn) end

---@param a integer
---@param b integer
---@return integer
function core.mix(a, b) end

---@param path string
---@return mw.Contents?
---@return string? problem
function core.inspect(path) end

---Only once, before the pool has any work.
---@param engine mw.Engine
---@return mw.Contents
function core.stored(engine) end

---@param engine mw.Engine
---@param bytes string
---@param futures mw.Future[] whose results it has not absorbed
---@param is_last boolean
---@return string? problem
function core.snapshot(engine, bytes, futures, is_last) end

---It must be reset before it is used.
---@param engine mw.Engine
---@param maximizes boolean
---@return mw.Bound
function core.new_bound(engine, maximizes) end

---@param runner mw.Runner
---@param id integer
---@return mw.Bound?
function core.find_bound(runner, id) end

---@param bound mw.Bound
---@param name string in the checkpoint
---@param state string
---@param is_new? boolean whether the checkpoint lacks it
function core.reset_bound(bound, name, state, is_new) end

---@param bound mw.Bound
---@return number value
---@return string? witness for `unpack`
function core.read_bound(bound) end

---@param bound mw.Bound
---@param value number
---@param witness any
---@return boolean improved
function core.offer(bound, value, witness) end

---@param bound mw.Bound
---@return integer id
---@return boolean maximizes
function core.describe_bound(bound) end

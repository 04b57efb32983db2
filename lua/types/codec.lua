---@meta _
-- What the private C module has for values, for the type checker.

---@class (private) mw.Core
local core = {}

---Turns values into bytes for `mw.decode`.
---@param ... any
---@return string
function core.encode(...) end

---@param label string names the values in an error
---@param ... any
---@return string
function core.encode_as(label, ...) end

---The values that `mw.encode` was given.
---@param bytes string
---@return any ...
function core.decode(bytes) end

---As `encode`, with no format mark.
---@param label string names the values in an error
---@param limit integer in bytes
---@param ... any
---@return string
function core.pack(label, limit, ...) end

---@param bytes string from `pack`
---@param refresh? boolean whether it brings the classes in it up to date
---@return any ...
function core.unpack(bytes, refresh) end

---Gives a metatable an identity, which it keeps when it travels.
---@param metatable table
function core.make_class(metatable) end

---Encodes a value as it is now, behind a handle.
---@param label string
---@param limit integer
---@param in_process boolean whether it stays in this process
---@param value any
---@param watchful? boolean whether the plain fields of modules go along
---@return mw.Share
function core.seal(label, limit, in_process, value, watchful) end

---Whether two handles hold the same bytes.
---@param a mw.Share
---@param b mw.Share
---@return boolean
function core.are_same(a, b) end

---A fresh copy of the value.
---@param share mw.Share
---@return any
function core.unseal(share) end

---@param share mw.Share
---@return integer bytes
function core.size_of(share) end

---The globals that a function may use, with the number of its _ENV upvalue at [0].
---Nil unless the function has been encoded.
---@param fn function
---@return table?
function core.globals_of(fn) end

---Makes every pool's context out of date.
function core.count_registration() end

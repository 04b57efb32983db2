---@meta _
-- What csrc/bind/history.c adds to the private C module, for the type checker.

---@class (private) mw.Core
local core = {}

---@class (private) mw.History
local History = {}

---@param path string absolute
---@param label string for messages
---@return mw.History?
---@return string? problem if the path holds something else
function core.open_history(path, label) end

---Hashes the parts of a task's identity.
---@param name? any
---@param code? any
---@param context? any
---@param arguments? any
---@return string identity
function core.identify(name, code, context, arguments) end

---Returns nothing if no like task is on record.
---@param identity string
---@return number? seconds
---@return number input bytes
---@return number output bytes
function History:forecast(identity) end

---@param identity string of a task that has succeeded
---@param input number bytes
---@param output number bytes
function History:learn_files(identity, input, output) end

---The mean that earlier runs have learned.
---@param subject "pattern"
---@param name string
---@return number?
function History:find(subject, name) end

---@param subject "pattern"
---@param name string
---@param value number
---@param weight number
function History:learn(subject, name, value, weight) end

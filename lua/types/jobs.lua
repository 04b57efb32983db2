---@meta _
-- What the private C module has for commands, for the type checker.

---@class (private) mw.Core
local core = {}

---@class (private) mw.Engine
local Engine = {}

---@param view mw.View
---@param task mw.Share
---@param order mw.JobOrder
---@param permit? string
---@param key? string
---@param stored? string results that need not be computed again
---@param rank? number
---@param pauses? boolean
---@param identity? string in the history
---@return mw.Future
function core.submit_job(view, task, order, permit, key, stored, rank, pauses, identity) end

---The oldest stored results under the key that have not been given yet.
---@param key string
---@return string?
function Engine:recall(key) end

---@param key string
---@param results string
function Engine:record(key, results) end

---Adds to its pauses, or takes from them. While it has any, it hands out no work.
---@param change integer
function Engine:pause(change) end

---Removes a file that a job has left on its host.
---@param host integer
---@param token string
function Engine:discard(host, token) end

---Where its inline workers may keep files.
---@return string
function Engine:folder() end

---What a program has left running. Closing it ends that.
---@class (private) mw.Running
local Running = {}

---@return boolean
function Running:lingers() end

---Whether any of that has the file open, or one within it.
---@param path string a real one
---@return boolean
function Running:holds(path) end

function Running:finish() end

---@param settings table see csrc/bind/command.c
---@return mw.Running?
---@return mw.CommandResult|string result or why there is none
---@return string|boolean ending or else whether it had been started
function core.run_command(settings) end

---@return table<string, string>
function core.environment() end

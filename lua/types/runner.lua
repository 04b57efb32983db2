---@meta _
-- What the private C module has for a worker, for the type checker.

---@class (private) mw.Core
local core = {}

---A worker's connection to its master.
---@class (private) mw.Runner
local Runner = {}

---Sends a letter to another worker. Letters may be reordered or repeated, but are not lost.
---@param address string from a roster
---@param letter string
---@param more? string
function Runner:post(address, letter, more) end

---@param timeout? number
---@return string? letter
function Runner:collect(timeout) end

---Whether a pool has started this process as its worker.
---@return boolean
function core.is_expected() end

---Connects to the pool that started this process.
---@return mw.Runner
function core.connect() end

---Connects an inline worker.
---@param engine mw.Engine
---@param session integer from the news "dial"
---@return mw.Runner
function core.dial(engine, session) end

---Obeys until dismissed or, if inline, out of orders.
---@param servant mw.Servant
---@return boolean worked
function Runner:run(servant) end

---Sends a request, and waits for its answer. Returns nothing if the worker is dismissed first.
---@param request string
---@param more? string
---@return integer? kind
---@return string? bytes
function Runner:ask(request, more) end

---Where the workers of its host may keep files.
---@return string
function Runner:folder() end

---The running task's attempt, from 1.
---@return integer
function core.attempt() end

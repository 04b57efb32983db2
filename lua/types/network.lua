---@meta _
-- What the private C module has for other machines, for the type checker.

---@class (private) mw.Core
local core = {}

---@class (private) mw.Engine
local Engine = {}

---@param path string
---@return string? problem
function core.check_key(path) end

---Leaves a file that is there alone.
---@param path string
---@return string? problem
function core.make_key(path) end

---@param count integer
---@return string
function core.random_bytes(count) end

---@param name string
---@return string? hosts each ending in a zero byte
---@return string? problem
function core.resolve(name) end

---@return { host: string, is_loopback: boolean }[]
function core.interfaces() end

---@param host string a number
---@param port integer 0 to pick one
---@return integer? port
---@return string? problem
function core.try_port(host, port) end

---@param settings table see csrc/bind/network.c
---@param engine mw.Engine
---@return string? problem
function core.listen(settings, engine) end

---Reads a Lua module now, for the remote workers that will ask for it.
---@param engine mw.Engine
---@param search_path string
---@param name string
function core.pin_module(engine, search_path, name) end

---@param settings table see csrc/bind/network.c
---@return boolean ended_well
function core.serve_as_station(settings) end

---Returns nothing for a worker that has gone.
---@param engine mw.Engine
---@param id integer
---@param measures? boolean the master's machine, if that is the worker's
---@return table<string, any>? facts of its machine, as fields of mw.Worker
---@return string[] groups that its station was given
function core.machine(engine, id, measures) end

---@param words string[]
---@param settings string
---@param most integer workers that it can bring
function Engine:start_steward(words, settings, most) end

---The master's next message, or nil once it is dead.
---@return string?
function core.hear_master() end

---@param type integer
---@param bytes string
function core.tell_master(type, bytes) end

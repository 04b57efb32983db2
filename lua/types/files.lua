---@meta _
-- What csrc/bind/files.c adds to the private C module, for the type checker.
-- A function that the system can refuse returns nil and a message, as those of `io` do.

---@class (private) mw.Core
---@field files mw.Files

---@class (private) mw.Files
local files = {}

---@param path string
---@param hashes? boolean
---@param is_shallow? boolean only the files at the top of a folder
---@return string? manifest
---@return string? problem
---@return boolean? is_missing
function files.manifest(path, hashes, is_shallow) end

---Takes these entries' hashes for true, while their sizes and times are so.
---@param path string
---@param entries string
function files.remember(path, entries) end

---Returns nothing if it is missing.
---@param path string
---@return "d"|"f"|"x"|"?"|nil kind
---@return integer size
---@return integer modified
---@return number used
function files.look(path) end

---Sets its time of modification, and makes now the time of its use.
---@param path string
---@param seconds integer
---@return boolean?
function files.stamp(path, seconds) end

---@param path string
---@return integer?
function files.free_space(path) end

---@param path string
---@return boolean?
---@return string? problem
function files.make_folders(path) end

---A file, or a folder with all that it holds.
---@param path string
---@return boolean?
---@return string? problem
function files.remove(path) end

---@param from string
---@param to string
---@param runs? boolean
---@return boolean?
---@return string? problem
function files.copy(from, to, runs) end

---As `copy`, but `from` need not stay.
---@param from string
---@param to string
---@param runs? boolean
---@return boolean?
---@return string? problem
function files.move(from, to, runs) end

---@param path string
---@return string?
---@return string? problem
function files.real_path(path) end

---At offset 0 it makes the file, which must not exist.
---@param path string
---@param offset integer
---@param bytes string
---@param runs boolean
---@return boolean?
---@return string? problem
function files.write(path, offset, bytes, runs) end

---A fresh folder that lasts until the claim is closed, or its process is dead.
---@param parent string
---@return userdata? claim
---@return string path or why there is none
function files.claim(parent) end

---Waits until no other process has it, and holds it until it is closed.
---@param path string
---@return table? lock
---@return string? problem
function files.lock(path) end

---Outputs on their way into place. Closing it removes what is not committed.
---@class (private) mw.Shipment
local Shipment = {}

---@return mw.Shipment
function files.shipment() end

---@param destination string
---@return string? draft where to build what is to go there
---@return string? problem
function Shipment:draft(destination) end

---@return string? refuges where replaced folders have been put, each ending in a zero byte
---@return string? problem
function Shipment:commit() end

---@meta _
-- What csrc/bind/program.c adds to the private C module, for the type checker.
-- A function that the system can refuse returns nil and a message, as those of `io` do.

---@class (private) mw.Core
---@field system mw.SystemCalls

---A child process in a session of its own. No method waits.
---@class (private) mw.Program
local Program = {}

---Sends what fits of the bytes after the first `sent`. What it will never read counts as sent.
---@param bytes string
---@param sent integer
---@return integer sent
function Program:write(bytes, sent) end

function Program:end_input() end

---Some of what it has written.
---@return string output
---@return string errors
function Program:read() end

---Returns nothing until it has ended, and nothing again afterwards.
---@return boolean? succeeded
---@return string? how as in "exited with status 3"
function Program:collect() end

---Kills its group unless it has been collected, and closes its streams.
function Program:kill() end

---@class (private) mw.SystemCalls
local system = {}

---@param words string[] the first is looked for on PATH
---@return mw.Program?
---@return string? problem
function system.start(words) end

---Waits until one of them has written, has ended, or can take the rest of its input.
---@param programs mw.Program[]
---@param seconds number
---@return table<mw.Program, boolean> ready
function system.await_any(programs, seconds) end

---Keeps the signals that ask a process to end from ending this one.
function system.survive_signals() end

---@param path string
---@return boolean?
---@return string? problem
function system.enter_folder(path) end

---Makes a folder that only this user can enter.
---@param start string its path, but for six random letters
---@return string? path
---@return string? problem
function system.make_folder(start) end

---@param path string
---@return string[]? names
---@return string? problem
function system.list_folder(path) end

---Fails if there is such a file.
---@param path string
---@param bytes string
---@param mode integer less the umask
---@return boolean?
---@return string? problem
function system.create_file(path, bytes, mode) end

---@param path string
---@return integer? permissions
function system.mode_of(path) end

---@param path string
---@param user string
---@return boolean?
---@return string? problem
function system.give_file(path, user) end

---@return integer
function system.user_id() end

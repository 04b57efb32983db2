---@meta _
-- What csrc/bind/terminal.c adds to the private C module, for the type checker.

---@class (private) mw.Core
---@field terminal mw.Terminal

---@class (private) mw.Terminal
local terminal = {}

---Nothing unless it is a terminal that can erase a line; zeros if that does not tell its size.
---@param fd integer
---@return integer? columns
---@return integer? rows
function terminal.size(fd) end

---@param code integer a code point
---@return integer columns
function terminal.width(code) end

---Keeps a line below all that is printed, on standard error's terminal.
---@param text? string that fills the line; nil removes it
function terminal.set_footer(text) end

---Whether standard input is no terminal, and can be read within this time.
---@param seconds number
---@return boolean
function terminal.has_input(seconds) end

---Until the result is closed, signals do not end the process.
---@param takes_keys boolean whether keys also arrive one by one
---@return mw.Keyboard
function terminal.take_keyboard(takes_keys) end

---@class (private) mw.Keyboard
local Keyboard = {}

---@param seconds number to wait for one
---@return string? keys nil once the process has been asked to end
function Keyboard:read(seconds) end

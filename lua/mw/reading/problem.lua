-- What is wrong with a workflow, as opposed to a fault of ours.
local problem = {}

---@class (private) mw.Problem
---@field message string begins with the file and the line
local Problem = { __name = "mw.problem" }

function Problem:__tostring() return self.message end

---Keeps a terminal from obeying what is in a file.
---@param text string
---@return string
function problem.printable(text)
  return (text:gsub("[%z\1-\9\11-\31\127]", function(byte)
    return ("\\%03d"):format(byte:byte())
  end))
end

---@param where? string "FILE:LINE", or a file
---@param format string
---@param ... any
---@return string
function problem.word(where, format, ...)
  return problem.printable((where and where .. ": " or "") .. format:format(...))
end

---@param where? string
---@param format string
---@param ... any
---@return any never
function problem.raise(where, format, ...)
  error(setmetatable({ message = problem.word(where, format, ...) }, Problem))
end

local function note(thrown)
  if getmetatable(thrown) == Problem or type(thrown) ~= "string" then return thrown end
  local is_ours = thrown:find("^[^\n]-mw/[%w_/]+%.lua:%d+:") and not thrown:find("interrupted!$")
  return is_ours and debug.traceback(thrown, 2) or thrown
end

---Gives what `fn` returns, or nil and the message of the problem that it raises.
---@generic T
---@param fn fun(...): T
---@param ... any
---@return T?
---@return string? message
function problem.catch(fn, ...)
  local succeeded, result = xpcall(fn, note, ...)
  if succeeded then return result end
  if getmetatable(result) == Problem then return nil, result.message end
  error(result, 0)
end

return problem

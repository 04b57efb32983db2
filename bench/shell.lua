-- Runs other programs.
local shell = {}

---@param words (string|number)[]
---@return string command with every word quoted
function shell.quote(words)
  local quoted = {}
  for i, word in ipairs(words) do quoted[i] = "'" .. tostring(word):gsub("'", [['\'']]) .. "'" end
  return table.concat(quoted, " ")
end

---@param command string
---@return string? output without its last newline; nil if the command failed
---@return string? message how it ended, and its standard error
function shell.run(command)
  local log = os.tmpname()
  local pipe = assert(io.popen(("{ %s; } 2>%s"):format(command, shell.quote { log })))
  local output = pipe:read("a")
  local ok, how, code = pipe:close()
  local file <close> = assert(io.open(log))
  os.remove(log)
  if not ok then return nil, ("%s %d\n%s"):format(how, code, file:read("a")) end
  return (output:gsub("\n$", ""))
end

return shell

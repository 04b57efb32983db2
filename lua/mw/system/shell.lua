-- Writing text into a shell script so that it stays text.
local shell = {}

---Whether neither a shell nor a batch system's reader of directives sees anything special in it.
---@param word string
---@return boolean
function shell.is_plain(word) return word:find("^[A-Za-z0-9_%%+,./:=@-]+$") ~= nil end

---No line of the result starts with the text's own bytes, which could pass for a directive.
---@param word string
---@return string
function shell.quote(word)
  if shell.is_plain(word) then return word end
  return "'" .. word:gsub("['\n]", { ["'"] = "'\\''", ["\n"] = "\n''" }) .. "'"
end

---@param words string[]
---@return string
function shell.join(words)
  local quoted = {}
  for i, word in ipairs(words) do quoted[i] = shell.quote(word) end
  return table.concat(quoted, " ")
end

local function octal(byte) return ("\\%03o"):format(byte:byte()) end

---A command that writes any bytes. It is built into the shell, so no listing of processes shows it.
---@param bytes string
---@return string
function shell.print(bytes)
  return "printf '" .. bytes:gsub("[\0-\9\11-\31\127-\255'\\%%]", octal):gsub("^%-", octal) .. "'"
end

---Replaces each `<name>` in the template.
---@param template string
---@param values table<string, string|integer>
---@return string
function shell.fill(template, values)
  return (template:gsub("<([%l_]+)>", function(name) return assert(values[name], name) end))
end

return shell

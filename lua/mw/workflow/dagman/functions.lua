-- The function macros of a submit file, such as $ENV(HOME) and $Fn(file).
local arithmetic = require "mw.workflow.dagman.arithmetic"
local lines = require "mw.workflow.dagman.lines"
local path = require "mw.path"

local functions = {}

---Gives the text, or nil and what is wrong.
---@alias mw.MacroFunction fun(macros: mw.Macros, body: string): string?, string?

---@type table<string, mw.MacroFunction>
local BY_NAME = {}

local function list(text) return lines.pieces(text, "[^,]+") end

---An argument is a macro's name, or else stands for itself.
local function value_of(macros, word) return macros:value(word) or word end

local function integer_of(macros, word)
  return word and arithmetic.integer(value_of(macros, word))
end

function BY_NAME.ENV(macros, body)
  local name, default = body:match("^([^:]*):(.*)$")
  local value = os.getenv(name or body) or default or "UNDEFINED"
  table.insert(macros.variables, value)
  return value
end

local function formatter(evaluate, default, letters)
  return function(macros, body)
    local word, format = body:match("^([^,]*),(.*)$")
    local text = value_of(macros, lines.trim(word or body))
    local number = evaluate(text)
    if not number then return nil, ("'%s' is not arithmetic on numbers"):format(text) end
    format = (format or default):gsub("(%%[-+ #%d.]*)l*", "%1")
    local fits = format:gsub("%%%%", ""):find("^[^%%]*%%[-+ #%d.]*[" .. letters .. "][^%%]*$")
    local succeeded, result = pcall(string.format, format, number)
    if fits and succeeded then return result end
    return nil, ("'%s' is not a format for this number"):format(format)
  end
end

BY_NAME.INT = formatter(arithmetic.integer, "%d", "dioxX")
BY_NAME.REAL = formatter(arithmetic.number, "%.16G", "eEfgG")

function BY_NAME.SUBSTR(macros, body)
  local words = list(body)
  local text = macros:value(words[1] or "") or ""
  local start = integer_of(macros, words[2])
  local length = integer_of(macros, words[3] or tostring(#text))
  if not (start and length) then return nil, "it takes a name, a start and perhaps a length" end
  text = text:sub(start < 0 and start or start + 1)
  return text:sub(1, length < 0 and length - 1 or length)
end

---A single choice may be the name of a list.
local function choices(macros, words)
  return #words == 1 and list(value_of(macros, words[1])) or words
end

function BY_NAME.CHOICE(macros, body)
  local words = list(body)
  local index = integer_of(macros, table.remove(words, 1))
  return index and choices(macros, words)[index + 1], "its index is not that of a choice"
end

function BY_NAME.RANDOM_CHOICE(macros, body)
  local words = choices(macros, list(body))
  return words[1] and words[math.random(#words)], "it has no choices"
end

function BY_NAME.RANDOM_INTEGER(_, body)
  local words = list(body)
  local least, most = arithmetic.integer(words[1] or ""), arithmetic.integer(words[2] or "")
  local step = arithmetic.integer(words[3] or "1")
  if not (least and most and step and step > 0 and least <= most and most - least >= 0) then
    return nil, "it takes a minimum, a maximum and perhaps a step"
  end
  return tostring(least + step * math.random(0, (most - least) // step))
end

---@param letters string those that follow "$F"
---@return mw.MacroFunction
local function file_parts(letters)
  local function has(pattern) return letters:find(pattern) end
  return function(macros, body)
    local file = value_of(macros, body)
    file = file:match('^"(.*)"$') or file
    if has("f") then file = path.resolve(macros.folder, file) end
    if has("u") then file = file:gsub("\\", "/") end
    if has("[pdnx]") then
      local folder, base = file:match("^(.*/)(.*)$")
      local stem, ending = (base or file):match("^(.*)(%.[^.]*)$")
      local _, depth = letters:gsub("d", "")
      folder = folder or ""
      if depth > 0 then
        folder = folder:match(("[^/]*/"):rep(depth) .. "$") or folder
      elseif not has("p") then
        folder = ""
      end
      if has("b") and not has("[nx]") then folder = folder:gsub("/$", "") end
      if has("b") and not has("n") then ending = ending and ending:sub(2) end
      file = folder .. (has("n") and (stem or base or file) or "") .. (has("x") and ending or "")
    end
    if has("w") then file = file:gsub("/", "\\") end
    local quote = not has("q") and "" or has("a") and "'" or '"'
    return quote .. file .. quote
  end
end

BY_NAME.DIRNAME, BY_NAME.BASENAME = file_parts("p"), file_parts("nx")

function BY_NAME.EVAL() return nil, "ClassAd expressions are not supported" end

BY_NAME.STRING = BY_NAME.EVAL

---@param name string between "$" and "("
---@return mw.MacroFunction?
function functions.find(name)
  local letters = name:lower():match("^f([fpduwnxbqa]*)$")
  return BY_NAME[name] or name:find("^F") and letters and file_parts(letters) or nil
end

return functions

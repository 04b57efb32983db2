-- Tells which format a file is in: by its extension, or else by what it holds.
local problem = require "mw.reading.problem"
local text = require "mw.reading.text"

local format = {}

---@alias mw.Format "adl"|"dagman"|"pss"|"wfformat"|"lua"

local BY_EXTENSION = {
  adl = "adl", dag = "dagman", json = "wfformat", xml = "pss", pss = "pss", lua = "lua",
}

local BY_KEYWORD = {
  graph = "adl", task = "adl", foreach = "adl", transient = "adl",
  job = "dagman", node = "dagman", parent = "dagman", splice = "dagman", subdag = "dagman",
  include = "dagman", final = "dagman", ["submit-description"] = "dagman",
}

---@param source string
---@return mw.Format?
local function by_content(source)
  local first = source:match("%S")
  if first == "<" then return "pss" end
  if first == "{" then return "wfformat" end
  for keyword in ("\n" .. source):gmatch("\n[ \t]*([%a-]+)[ \t]+[^%s=({,:]") do
    local found = BY_KEYWORD[keyword:lower()]
    if found then return found end
  end
  return nil
end

---What is read from a pipe would be lost to the reader that follows.
---@param file string
---@return boolean
local function can_read_twice(file)
  local stream <close> = io.open(file, "rb")
  return stream ~= nil and stream:seek("end") ~= nil
end

---A file that Lua can compile is a script, unless both its name and its text say otherwise.
---@param file string
---@return mw.Format?
function format.of(file)
  local named = BY_EXTENSION[(file:match("%.(%w+)$") or ""):lower()]
  if named == "lua" or not can_read_twice(file) then return named end
  local compiles = loadfile(file) ~= nil
  if named and not compiles then return named end
  if compiles and not named then return "lua" end
  local source = problem.catch(text.read, file)
  if not compiles then return source and by_content(source) end
  local is_blank = source and not source:gsub("^#[^\n]*", ""):find("%S")
  return (is_blank or source and by_content(source) == named) and named or "lua"
end

return format

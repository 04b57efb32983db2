-- Paths as text. Only `resolve` looks at the disk; elsewhere ".." undoes even the name of a link.
local core = require "mw.core"

local path = {}

local SLASH, DOT = ("/."):byte(1, 2)

---With no ".", no repeated or final "/", and ".." only at the start of a relative one.
---@param text string
---@return string
function path.tidy(text)
  local is_suspect = text:byte() == DOT or text:byte(-1) == SLASH or text:find("/.", 1, true)
    or text:find("//", 1, true)
  if not is_suspect then return text end
  local names, is_absolute = {}, text:find("^/")
  for name in text:gmatch("[^/]+") do
    if name == ".." and #names > 0 and names[#names] ~= ".." then
      names[#names] = nil
    elseif name ~= "." and not (name == ".." and is_absolute) then
      names[#names + 1] = name
    end
  end
  local joined = table.concat(names, "/")
  return is_absolute and "/" .. joined or joined == "" and "." or joined
end

---@param place string absolute and tidy
---@return string where ".." leads from there
local function above(place)
  local parent, real = path.parent(place), core.files.real_path(place)
  local is_link = real and path.parent(real) ~= core.files.real_path(parent)
  return is_link and path.parent(real --[[@as string]]) or parent
end

---@param folder string absolute
---@param text string
---@return string absolute and tidy
function path.resolve(folder, text)
  local rest, place = text:byte() == SLASH and text or folder .. "/" .. text, ""
  if not rest:find("/..", 1, true) then return path.tidy(rest) end
  local from = 1
  for first, after in rest:gmatch("()/%.%.%f[/\0]()") do
    local before = place .. "/" .. rest:sub(from, first --[[@as integer]])
    place, from = above(path.tidy(before)), after --[[@as integer]]
  end
  return path.tidy(place .. rest:sub(from))
end

---@param text string tidy
---@return string
function path.parent(text) return text:match("^(.+)/") or text:find("^/") and "/" or "." end

---@param text string tidy
---@return string
function path.base(text) return text:match("^.*/(.*)") or text end

---What follows the folder in a path that lies within it, or else nil.
---@param folder string tidy
---@param text string tidy
---@return string?
function path.within(folder, text)
  local start = folder == "/" and "/" or folder .. "/"
  return #text > #start and text:sub(1, #start) == start and text:sub(#start + 1) or nil
end

return path

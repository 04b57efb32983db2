-- Finds the files that `queue matching` names with *, ? and [...].
local lfs = require "lfs"
local path = require "mw.path"

local glob = {}

---@param name string
---@return string[] pieces a Lua pattern for each character, or "*"
local function pieces_of(name)
  local pieces, at = {}, 1
  while at <= #name do
    local negation, set, after = name:match("^%[([!^]?)([^%]]+)%]()", at)
    local mark = name:sub(at, at)
    if set then
      set = set:gsub("[%%^]", "%%%0")
      pieces[#pieces + 1] = (negation == "" and "^[" or "^[^") .. set .. "]"
    else
      pieces[#pieces + 1] = mark == "*" and mark or mark == "?" and "^."
        or "^" .. mark:gsub("%p", "%%%0")
    end
    at = after or at + 1
  end
  return pieces
end

---Only the last "*" is ever tried again, so that many of them take no longer than one.
---@param pieces string[]
---@param name string
---@return boolean
local function matches(pieces, name)
  local i, at, star, resume = 1, 1, nil, 0
  while at <= #name or pieces[i] == "*" do
    if pieces[i] == "*" then
      i, star, resume = i + 1, i, at
    elseif pieces[i] and name:find(pieces[i], at) then
      i, at = i + 1, at + 1
    elseif star then
      i, at, resume = star + 1, resume + 1, resume + 1
    else
      return false
    end
  end
  return i > #pieces
end

---@param folder string
---@param name string
---@return string[]
local function names_in(folder, name)
  if not name:find("[*?[]") then return { name } end
  local names, pieces = {}, pieces_of(name)
  local can_list, step, listing = pcall(lfs.dir, folder)
  if not can_list then return names end
  for entry in step, listing do
    local is_hidden = entry == "." or entry == ".." or entry:find("^%.") and not name:find("^%.")
    if not is_hidden and matches(pieces, entry) then names[#names + 1] = entry end
  end
  return names
end

---In order of name. A folder's name ends with "/".
---@param folder string absolute
---@param pattern string
---@return string[]
function glob.find(folder, pattern)
  local found = { pattern:match("^/?") }
  for name in pattern:gmatch("[^/]+") do
    local deeper = {}
    for _, start in ipairs(found) do
      local entries = start:find("[^/]$") and {} or names_in(path.resolve(folder, start), name)
      for _, entry in ipairs(entries) do
        local mode = lfs.attributes(path.resolve(folder, start .. entry), "mode")
        deeper[#deeper + 1] = mode and start .. entry .. (mode == "directory" and "/" or "")
      end
    end
    found = deeper
  end
  local kept = {}
  for _, name in ipairs(found) do
    if name:find("/$") or not pattern:find("/$") then kept[#kept + 1] = name end
  end
  table.sort(kept)
  return kept
end

return glob

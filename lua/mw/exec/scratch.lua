-- The layout of a job's scratch folder, and what has come to be in it.
local core = require "mw.core"
local desk = require "mw.exec.desk"
local manifest = require "mw.exec.manifest"
local path = require "mw.path"

local scratch = {}

---@class (private) mw.Scratch
---@field top string
---@field folder string where the program runs; deep enough for every name that begins with ".."
---@field root string stands for "/" in absolute names
---@field absolutes string[] those names
local Scratch = {}
Scratch.__index = Scratch

function Scratch:__close() core.files.remove(self.top) end

---@param at mw.Desk
---@param order mw.JobOrder
---@return mw.Scratch
function scratch.new(at, order)
  local depth, absolutes = 0, {}
  for _, files in ipairs { order.inputs, order.outputs } do
    for _, file in ipairs(files) do
      local climbs = select(2, ("/" .. file.name .. "/"):gsub("/%.%.%f[/]", ""))
      depth = math.max(depth, climbs)
      if file.name:find("^/") then absolutes[#absolutes + 1] = file.name end
    end
  end
  local top = at.folder .. "/job"
  local folder = top .. ("/.in"):rep(depth + 1)
  core.files.remove(top)
  desk.must("make " .. folder, core.files.make_folders(folder))
  local self = setmetatable({
    top = top, folder = folder, root = top .. "/root", absolutes = absolutes,
  }, Scratch)
  for _, name in ipairs(order.detours or {}) do
    if name:find("^/") then absolutes[#absolutes + 1] = name:gsub("/+$", "") end
    for turn in name:gmatch("()/%.%.%f[/\0]") do
      core.files.make_folders(self:place(path.tidy(name:sub(1, turn --[[@as integer]]))))
    end
  end
  return self
end

---@param name string
---@return string path
function Scratch:place(name)
  return name:find("^/") and self.root .. name or path.resolve(self.folder, name)
end

---As `place`, and makes the folders above it.
---@param name string
---@return string path
function Scratch:prepare(name)
  local place = self:place(name)
  desk.must(("make the folder of '%s'"):format(name), core.files.make_folders(path.parent(place)))
  return place
end

local PATH_BYTE = "[%w_./\128-\255-]"

---Whether the word has the name at that place, perhaps with "//", "/./" or a shell's backslashes.
---@param word string
---@param at integer
---@param name string
---@return boolean
local function spells(word, at, name)
  if word:sub(at, at + #name - 1) == name then
    at = at + #name
  else
    for char in name:gmatch(".") do
      if char ~= "\\" and word:find("^\\", at) then at = at + 1 end
      if word:sub(at, at) ~= char then return false end
      while char == "/" and word:find("^/%.?/", at) do at = word:find("/", at + 1) or at end
      at = at + 1
    end
  end
  return word:find("^/", at) ~= nil or not word:sub(at, at):find(PATH_BYTE)
end

---Only a prefix is added, and one that needs no quoting, so a shell reads the rest as before.
---@param word string
---@param prefix string
---@return string
function Scratch:redirect(word, prefix)
  return (word:gsub("()/", function(at)
    local before = word:sub(math.max(1, at - 4), at - 1):match(PATH_BYTE .. "*$")
    if before ~= "" and not before:find("^%-%a$") then return nil end
    if word:sub(at - 1, at + 1) == "://" then return nil end -- a URL
    for _, name in ipairs(self.absolutes) do
      if spells(word, at, name) then return prefix .. "/" end
    end
  end))
end

---The words, with each absolute name leading into this folder.
---@param words string[]
---@return string[]
function Scratch:translate(words)
  if #self.absolutes == 0 then return words end
  local depth = select(2, self.folder:sub(#self.top):gsub("/", ""))
  local prefix = self.root:find("^[%w_./-]+$") and self.root or ("../"):rep(depth) .. "root"
  local translated = {}
  for i, word in ipairs(words) do translated[i] = self:redirect(word, prefix) end
  return translated
end

---@param is_shallow boolean
---@return table<string, mw.Entry> by name
function Scratch:list(is_shallow)
  local entries = {}
  local bytes = desk.must("list its folder", core.files.manifest(self.folder, false, is_shallow))
  for _, entry in ipairs(manifest.entries(bytes)) do entries[entry.name] = entry end
  return entries
end

---@param before table<string, mw.Entry>
---@param is_shallow boolean
---@return mw.Entry[] entries that are new or changed, folders before their contents
function Scratch:changes(before, is_shallow)
  local changed = {}
  for name, entry in pairs(self:list(is_shallow)) do
    local old = before[name]
    local is_same = old and (entry.kind == "d"
      or (old.kind == entry.kind and old.size == entry.size and old.changed == entry.changed))
    if not is_same then changed[#changed + 1] = entry end
  end
  table.sort(changed, function(a, b) return #a.name < #b.name end)
  return changed
end

return scratch

-- A host's copies of the files that have come to it or from it, by their hashes. Tasks get copies
-- of these. The cache is only an economy, so what goes wrong with it fails no task.
local core = require "mw.core"
local manifest = require "mw.exec.manifest"
local units = require "mw.units"

local cache = {}

local LARGEST_BY_DEFAULT, BLOCK = 10 << 30, 4096
-- Each file has this time of modification, unless something has written to it.
local SEAL = 1000000000

---@class (private) mw.Cache
---@field folder string
---@field limit integer
local Cache = {}
Cache.__index = Cache

---@param desk mw.Desk
---@return mw.Cache
function cache.of(desk)
  if desk.cache then return desk.cache end
  local folder = desk.host_folder .. "/cache"
  core.files.make_folders(folder .. "/locks")
  local limit = units.bytes(os.getenv("MW_CACHE_SIZE"))
    or math.min(LARGEST_BY_DEFAULT, (core.files.free_space(folder) or 0) // 4)
  desk.cache = setmetatable({ folder = folder, limit = limit }, Cache)
  return desk.cache
end

---While it is held, no other worker of the host looks for this content, so only one fetches it.
---@param entry mw.Entry
---@return table lock
function Cache:lock(entry)
  local path = ("%s/locks/%02x"):format(self.folder, entry.hash:byte())
  local lock
  local guard = setmetatable({}, {
    __close = function()
      local held <close> = lock
      if held then os.remove(path) end
    end,
  })
  lock = core.files.lock(path)
  return guard
end

---@param entry mw.Entry
---@return string
function Cache:path_of(entry) return self.folder .. "/" .. manifest.hex(entry.hash) end

---@param entry mw.Entry
---@param to string
---@return boolean found
function Cache:copy(entry, to)
  local path = self:path_of(entry)
  local _, size, modified = core.files.look(path)
  if size ~= entry.size or modified ~= SEAL then return false end
  core.files.stamp(path, SEAL)
  if core.files.copy(path, to, entry.kind == "x") then return true end
  os.remove(to)
  return false
end

---Removes the files that were used longest ago.
---@param room integer that they may take afterwards
---@return integer taken
function Cache:evict(room)
  local files, total = {}, 0
  for _, entry in ipairs(manifest.entries(core.files.manifest(self.folder, false, true) or "")) do
    local path = manifest.below(self.folder, entry)
    local _, size, _, used = core.files.look(path)
    if size and entry.name:find("^%x+$") then
      files[#files + 1], total =
        { path = path, size = size + BLOCK, used = used }, total + size + BLOCK
    end
  end
  table.sort(files, function(a, b) return a.used < b.used end)
  for _, file in ipairs(files) do
    if total <= room then break end
    if os.remove(file.path) then total = total - file.size end
  end
  return total
end

---@param entry mw.Entry
---@param file string whose content it is; it is moved
function Cache:adopt(entry, file)
  local size, tally = entry.size + BLOCK, self.folder .. "/locks/tally"
  local _ <close> = core.files.lock(tally)
  local counter <close> = io.open(tally, "r+b")
  if not counter then return end
  local total = math.tointeger(counter:read("n")) or 0
  -- To leave some room spares the next files a search.
  if total + size > self.limit then
    total = self:evict(math.min(self.limit * 3 // 4, self.limit - size))
  end
  local path = self:path_of(entry)
  if core.files.move(file, path) and core.files.stamp(path, SEAL) then
    total = total + size
  else
    os.remove(path)
  end
  counter:seek("set")
  counter:write(("%d\n"):format(total))
end

---@param entry mw.Entry
---@param file string
---@param spare? string if the file must stay, a path that a copy may have for a moment
function Cache:add(entry, file, spare)
  if entry.size + BLOCK > self.limit then return end
  if not spare or core.files.copy(file, spare, false) then self:adopt(entry, spare or file) end
  if spare then os.remove(spare) end
end

return cache

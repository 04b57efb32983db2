-- A look at a pool's workers, by site.
local core = require "mw.core"

local roster = {}

-- One that is set aside takes nothing that another could, so it does not count.
local SERVING = { idle = true, busy = true }
local NONE = {}

---@class (private) mw.RosterEntry
---@field id integer
---@field site string
---@field is_idle boolean
---@field cores integer
---@field memory integer
---@field bandwidth? number
---@field speed number

---@class (private) mw.Surveyor
---@field pool mw.Pool
---@field site_of table<integer, string> of the workers that were last there
---@field numbers table<string, integer> the pool's, of each site
local Surveyor = {}
Surveyor.__index = Surveyor

---@param pool mw.Pool
---@return mw.Surveyor
function roster.surveyor(pool)
  return setmetatable({ pool = pool, site_of = {}, numbers = {} }, Surveyor)
end

---This is all that a pool with one site pays.
---@param ids integer[]
---@return boolean several
function Surveyor:find_sites(ids)
  local site_of, first, are_several = {}, nil, false
  for _, id in ipairs(ids) do
    local site = self.site_of[id]
    local machine = not site and core.machine(self.pool._engine, id)
    if machine then site, self.numbers[machine.site] = machine.site, machine._site end
    site_of[id], first = site, first or site
    are_several = are_several or site ~= first
  end
  self.site_of = site_of
  return are_several
end

---@param ids integer[]
---@return mw.RosterEntry[] of the workers that take tasks
function Surveyor:list(ids)
  local engine, entries = self.pool._engine, {}
  for _, id in ipairs(ids) do
    local state = select(3, engine:worker(id))
    local machine = SERVING[state] and core.machine(engine, id)
    if machine then
      entries[#entries + 1] = {
        id = id, site = machine.site, is_idle = state == "idle", cores = machine.cores,
        memory = machine.memory or math.maxinteger, speed = machine._speed,
        bandwidth = machine.bandwidth and machine.bandwidth > 0 and machine.bandwidth or nil,
      }
    end
  end
  return entries
end

---@param entries mw.RosterEntry[]
---@return mw.FlowSite[]
local function sites_of(entries)
  local sites, by_name = {}, {}
  for _, entry in ipairs(entries) do
    local site = by_name[entry.site]
    if not site then
      site = { name = entry.site, workers = 0, speed = 0 }
      sites[#sites + 1], by_name[entry.site] = site, site
    end
    site.workers, site.bandwidth = site.workers + 1, site.bandwidth or entry.bandwidth
    site.speed = site.speed + entry.speed
  end
  for _, site in ipairs(sites) do site.speed = site.speed / site.workers end
  table.sort(sites, function(a, b) return a.name < b.name end)
  return sites
end

---@param pool mw.Pool
---@param entry mw.RosterEntry
---@param needs mw.Needs
---@return boolean
local function could_take(pool, entry, needs)
  if (needs.cores or 0) > entry.cores or (needs.memory or 0) > entry.memory then return false end
  local joined = pool._group_values[entry.id] or NONE
  for _, group in ipairs(needs.groups) do
    if joined[group] ~= nil then return true end
  end
  return needs.groups[1] == nil
end

---@return mw.FlowRoster roster whose `sites` may be empty if there is only one
function Surveyor:survey()
  local ids, idle, known = self.pool._engine:workers(), {}, {}
  local entries = self:find_sites(ids) and self:list(ids) or NONE
  for _, entry in ipairs(entries) do
    if entry.is_idle then idle[entry.site] = (idle[entry.site] or 0) + 1 end
  end
  local function able(needs)
    if known[needs] then return known[needs] end
    local found = {}
    for _, entry in ipairs(entries) do
      if could_take(self.pool, entry, needs) then
        found[entry.site] = (found[entry.site] or 0) + (entry.is_idle and 1 or 0)
      end
    end
    known[needs] = found
    return found
  end
  return { sites = sites_of(entries), idle = idle, able = able }
end

return roster

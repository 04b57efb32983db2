-- A pool's groups: the engine knows them by number.
local check = require "mw.check"

local groups = {}

---@param pool mw.Pool
---@param group mw.Group
---@return integer id
function groups.id_of(pool, group)
  local id = pool._group_ids[group]
  if id then return id end
  group = check.whole(group, math.mininteger) or group
  id = pool._engine:add_group(pool:_seal("a group", group), check.show(group))
  pool._group_ids[group], pool._group_names[id] = id, group
  return id
end

---The groups' ids as the engine takes them: rising, each once, packed.
---@param pool mw.Pool
---@param list mw.Group[]
---@return string
function groups.pack(pool, list)
  local ids, packed = {}, {}
  for i, group in ipairs(list) do ids[i] = groups.id_of(pool, group) end
  table.sort(ids)
  for i, id in ipairs(ids) do
    if id ~= ids[i - 1] then packed[#packed + 1] = string.pack("=I4", id) end
  end
  return table.concat(packed)
end

---@param pool mw.Pool
---@param ids integer[]
---@return mw.Group[] in the order in which the pool first met them
function groups.names(pool, ids)
  local names = {}
  table.sort(ids)
  for i, id in ipairs(ids) do names[i] = pool._group_names[id] end
  return names
end

return groups

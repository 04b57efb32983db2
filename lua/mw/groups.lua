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

---Notes the value that a worker has been given for a group; nil when it leaves.
---@param pool mw.Pool
---@param worker integer
---@param group mw.Group
---@param value any
function groups.remember(pool, worker, group, value)
  pool._group_values[worker] = pool._group_values[worker] or {}
  pool._group_values[worker][group] = value
end

---@param pool mw.Pool
---@param worker integer
---@param ids integer[] of the groups that the engine has it in
---@return table<mw.Group, any>
function groups.of_worker(pool, worker, ids)
  local found = {}
  for _, id in ipairs(ids) do
    local group = pool._group_names[id]
    found[group] = pool._group_values[worker][group]
  end
  return found
end

return groups

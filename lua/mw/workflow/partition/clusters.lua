-- Clusters of tasks that move as one, and the files that join them: a hypergraph.
local clusters = {}

---The lists are paired as in mw.FlowWork.
---@class (private) mw.Clusters
---@field count integer
---@field fixed table<integer, integer>
---@field first_load integer[]
---@field phase integer[] of each load
---@field weight number[] of each load
---@field bytes number[] of each file
---@field first_user integer[]
---@field users integer[]
---@field first_file integer[]
---@field files integer[]

---Lists each cluster's files.
---@param self mw.Clusters
---@return mw.Clusters self
local function index(self)
  local first, files, first_user, users = {}, {}, self.first_user, self.users
  for cluster = 1, self.count + 1 do first[cluster] = 0 end
  for at = 1, #users do first[users[at]], files[at] = first[users[at]] + 1, 0 end
  for cluster = 1, #first do first[cluster] = first[cluster] + (first[cluster - 1] or 1) end
  for file = #self.bytes, 1, -1 do
    for at = first_user[file], first_user[file + 1] - 1 do
      local place = first[users[at]] - 1
      first[users[at]], files[place] = place, file
    end
  end
  self.first_file, self.files = first, files
  return self
end

---Drops the files that have one user, and joins those that have the same users. These are known by
---a hash, whose rare collision would only cost some quality.
---@param self table
---@param finer mw.Clusters|mw.FlowWork
---@param cluster_of integer[]
local function add_files(self, finer, cluster_of)
  local bytes, first, users, seen, by_hash, size = {}, { 1 }, {}, {}, {}, 0
  local old_first, old_users = finer.first_user, finer.users
  for cluster = 1, self.count do seen[cluster] = 0 end
  for file, old_bytes in ipairs(finer.bytes) do
    local start, hash = size, 0
    for at = old_first[file], old_first[file + 1] - 1 do
      local cluster = cluster_of[old_users[at]]
      if seen[cluster] ~= file then
        local mixed = cluster * 0x9E3779B97F4A7C15
        size, hash = size + 1, hash + (mixed ~ mixed >> 29) * 0xBF58476D1CE4E5B9
        seen[cluster], users[size] = file, cluster
      end
    end
    local twin = by_hash[hash]
    if size - start < 2 or twin then
      size = start
      if twin then bytes[twin] = bytes[twin] + old_bytes end
    else
      local number = #bytes + 1
      by_hash[hash], bytes[number], first[number + 1] = number, old_bytes, size + 1
    end
  end
  for at = #users, size + 1, -1 do users[at] = nil end
  self.bytes, self.first_user, self.users = bytes, first, users
end

---A cluster for each task.
---@param work mw.FlowWork
---@param phases mw.Phases
---@return mw.Clusters
function clusters.of(work, phases)
  local numbers = {}
  for task = 1, work.count + 1 do numbers[task] = task end
  local self = {
    count = work.count, fixed = work.fixed, first_load = numbers, phase = phases.of,
    weight = phases.weight,
  }
  add_files(self, work, numbers)
  return index(self)
end

---@param finer mw.Clusters
---@param cluster_of integer[] from 1 to `count`
---@param count integer
---@return mw.Clusters
function clusters.merge(finer, cluster_of, count)
  local first, phase, weight, head, following, place = {}, {}, {}, {}, {}, {}
  local self = { count = count, fixed = {}, first_load = first, phase = phase, weight = weight }
  for cluster = 1, count do head[cluster] = false end
  for member, cluster in ipairs(cluster_of) do
    head[cluster], following[member] = member, head[cluster]
  end
  local old_first, old_phase, old_weight, size = finer.first_load, finer.phase, finer.weight, 0
  for cluster = 1, count do
    local member, start = head[cluster], size
    while member do
      for at = old_first[member], old_first[member + 1] - 1 do
        local to = place[old_phase[at]]
        if not to or to <= start then
          size = size + 1
          to, place[old_phase[at]], phase[size], weight[size] = size, size, old_phase[at], 0
        end
        weight[to] = weight[to] + old_weight[at]
      end
      member = following[member]
    end
    first[cluster] = start + 1
  end
  first[count + 1] = size + 1
  for member, site in pairs(finer.fixed) do self.fixed[cluster_of[member]] = site end
  add_files(self, finer, cluster_of)
  return index(self)
end

---How strongly each file binds any two of its users.
---@param self mw.Clusters
---@return number[]
function clusters.bonds(self)
  local bonds, first = {}, self.first_user
  for file, bytes in ipairs(self.bytes) do
    bonds[file] = bytes / (first[file + 1] - first[file] - 1)
  end
  return bonds
end

return clusters

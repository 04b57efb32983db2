-- For tightly coupled graphs: pairs each cluster with the one to which most bytes bind it. Level
-- after level, this hides the heavy files within clusters, where no cut can reach them.
local clusters = require "mw.workflow.partition.clusters"

local matching = {}

-- Of a file with many users, only so many are looked at for each cluster.
local MOST_USERS = 12
-- A cluster stays single rather than take a partner that binds less than this part of its best.
local WEAK = 0.25
-- A level that leaves more than this part of the clusters is not worth its time.
local LEAST_SHRINK = 0.92

---@param all mw.Clusters
---@param room fun(phase: integer): number
---@return fun(a: integer, b: integer): boolean fit_together
local function judge(all, room)
  local first, phase, weight, owner, held = all.first_load, all.phase, all.weight, {}, {}
  return function(a, b)
    for at = first[a], first[a + 1] - 1 do owner[phase[at]], held[phase[at]] = a, weight[at] end
    for at = first[b], first[b + 1] - 1 do
      local each = phase[at]
      if owner[each] == a and held[each] + weight[at] > room(each) then return false end
    end
    return true
  end
end

---@param all mw.Clusters
---@param room fun(phase: integer): number
---@param mate (integer|false)[] so far
---@return fun(cluster: integer): integer? choose
local function chooser(all, room, mate)
  local bonds, fit_together, fixed = clusters.bonds(all), judge(all, room), all.fixed
  local first_user, users, first_file, files = all.first_user, all.users, all.first_file, all.files
  local first_single, score, met = table.move(first_user, 1, #first_user, 1, {}), {}, {}
  for cluster = 1, all.count do score[cluster] = false end
  return function(cluster)
    local count, strongest = 0, 0
    for place = first_file[cluster], first_file[cluster + 1] - 1 do
      local file = files[place]
      local from, last, bond = first_single[file], first_user[file + 1] - 1, bonds[file]
      while from < last and mate[users[from]] do from = from + 1 end
      first_single[file] = from
      if bond > strongest then strongest = bond end
      for at = from, last < from + MOST_USERS and last or from + MOST_USERS do
        local other = users[at]
        if not mate[other] and other ~= cluster and not fixed[other] then
          if not score[other] then count = count + 1; met[count], score[other] = other, 0 end
          score[other] = score[other] + bond
        end
      end
    end
    local best, most = nil, WEAK * strongest
    for i = 1, count do
      local other = met[i]
      if score[other] > most and (count > 4 * MOST_USERS or fit_together(cluster, other)) then
        best, most = other, score[other]
      end
      score[other] = false
    end
    return best and (count <= 4 * MOST_USERS or fit_together(cluster, best)) and best or nil
  end
end

---@type mw.Grouping
function matching.group(all, room, random)
  local mate, cluster_of, count = {}, {}, 0
  for cluster = 1, all.count do mate[cluster] = all.fixed[cluster] and cluster or false end
  local choose, start = chooser(all, room, mate), random(all.count)
  for i = 1, all.count do
    local cluster = (start + i) % all.count + 1
    if not mate[cluster] then
      local other = choose(cluster) or cluster
      mate[cluster], mate[other] = other, cluster
    end
  end
  for cluster, other in ipairs(mate) do
    if other >= cluster then count = count + 1 end
    cluster_of[cluster] = other >= cluster and count or cluster_of[other]
  end
  if count > LEAST_SHRINK * all.count then return nil end
  return cluster_of, count
end

return matching

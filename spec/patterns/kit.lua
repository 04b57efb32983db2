-- What the specs of patterns have in common.
local mw = require "mw"

local kit = {
  PATTERNS = { "round-robin", "load-balancing", "fastest", "planned", "adaptive" },
  OBJECTIVES = { "throughput", "latency", "deadline" },
}

local function count_turn()
  local data = mw.current().data
  data.turns = data.turns + 1
  return data.turns
end

-- Submits a task under each set of options before the only worker exists. Returns their indices in
-- the order in which they ran.
function kit.order_of(settings, tasks)
  settings.workers, settings.init = 0, function() return { turns = 0 } end
  local pool <close> = mw.pool(settings)
  local futures, order = {}, {}
  for i, options in ipairs(tasks) do futures[i] = pool:with(options):submit(count_turn) end
  pool:resize(1)
  for i, future in ipairs(futures) do order[future:get()] = i end
  return order
end

-- A pool whose workers' `data` are these, by id.
function kit.pool_with(settings, data)
  settings.workers, settings.on_worker = #data, function(worker) return data[worker.id] end
  local pool = mw.pool(settings)
  assert(pool:wait_for(#data))
  return pool
end

-- How often each worker's id is in the list.
function kit.tally(ids, workers)
  local counts = {}
  for id = 1, workers do counts[id] = 0 end
  for _, id in ipairs(ids) do counts[id] = counts[id] + 1 end
  return counts
end

return kit

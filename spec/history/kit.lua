-- Teaching a history with tasks that sleep, and seeing the order that it then gives them.
local folder = require "spec.support.folder"
local mw = require "mw"

local kit = {}

-- Far enough apart that a busy machine keeps their order.
kit.SHORT, kit.MIDDLE, kit.LONG = 0.015, 0.12, 0.25
kit.TIMES = { kit.SHORT, kit.LONG, kit.MIDDLE }
kit.LONGEST_FIRST, kit.AS_SUBMITTED = { 2, 3, 1 }, { 1, 2, 3 }

-- A task's body. It returns when it began, and sleeps only in a pool that teaches.
function kit.nap(seconds)
  local began = mw.clock()
  if mw.current().data then mw.sleep(seconds) end
  return began
end

function kit.order_of(starts)
  local order = {}
  for i, start in ipairs(starts) do
    order[i], starts[i] = i, type(start) == "number" and start or start:get()
  end
  table.sort(order, function(a, b) return starts[a] < starts[b] end)
  return order
end

local MOST_LESSONS = 8

local Bench = {}
Bench.__index = Bench

function kit.bench()
  local home = folder.new()
  return setmetatable({ home = home, path = home:file("times.mwh") }, Bench)
end

function Bench:__close() local _ <close> = self.home end

function Bench:read() return self.home:read("times.mwh") end

-- With `on_worker`, no task starts before the first wait, so all are in view by then.
function Bench:options(teaches, extra)
  local options = {
    history = self.path, workers = teaches and 3 or 1, seed = 1,
    pattern = teaches and "load-balancing" or "fastest",
    on_worker = function() return teaches end,
  }
  for name, value in pairs(extra or {}) do options[name] = value end
  return options
end

-- `work(pool)` returns futures or results of kit.nap. A lesson of three naps is given again if the
-- machine has delayed them by enough to change their order.
function Bench:teach(work, extra)
  local before, longest = self:read(), kit.SHORT + kit.MIDDLE + kit.LONG + (kit.MIDDLE - kit.SHORT)
  for left = MOST_LESSONS, 1, -1 do
    local pool <close> = mw.pool(self:options(true, extra))
    kit.order_of(work(pool))
    local stats = pool:stats()
    if extra or left == 1 or stats.done ~= #kit.TIMES or stats.work_seconds < longest then
      return
    end
    pool:close()
    if before then self.home:write("times.mwh", before) else os.remove(self.path) end
  end
end

-- The order in which one worker runs them. The history is left as it was.
function Bench:order(work, extra)
  local options = self:options(false, extra)
  options.history = self.home:write("copy.mwh", self:read() or "")
  local pool <close> = mw.pool(options)
  return kit.order_of(work(pool))
end

function kit.mapped(pool) return pool:map(kit.nap, kit.TIMES) end

function kit.each(submit)
  local futures = {}
  for i, seconds in ipairs(kit.TIMES) do futures[i] = submit(seconds, i) end
  return futures
end

return kit

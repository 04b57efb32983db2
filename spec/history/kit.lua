-- Teaching a history with tasks that sleep, and seeing the order that it then gives them.
local folder = require "spec.support.folder"
local mw = require "mw"

local kit = {}

kit.SHORT, kit.MIDDLE, kit.LONG = 0.015, 0.12, 0.25
kit.TIMES = { kit.SHORT, kit.LONG, kit.MIDDLE }
kit.ALL = kit.SHORT + kit.MIDDLE + kit.LONG
kit.LONGEST_FIRST, kit.AS_SUBMITTED = { 2, 3, 1 }, { 1, 2, 3 }

-- A task's body. It returns when it began, and sleeps only in a pool that teaches, whose workers'
-- data is a factor for the seconds.
function kit.nap(seconds)
  local began = mw.clock()
  local scale = mw.current().data
  if scale then mw.sleep(seconds * scale) end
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

-- Naps that must keep their order differ by more than this.
local MARGIN = 0.1

local Bench = {}
Bench.__index = Bench

function kit.bench()
  local home = folder.new()
  return setmetatable({ home = home, path = home:file("times.mwh") }, Bench)
end

function Bench:__close() local _ <close> = self.home end

function Bench:read() return self.home:read("times.mwh") end

-- With `on_worker`, no task starts before the first wait, so all are in view by then.
function Bench:options(scale, extra)
  local options = {
    history = self.path, workers = scale and 3 or 1, seed = 1,
    pattern = scale and "load-balancing" or "fastest",
    on_worker = function() return scale end,
  }
  for name, value in pairs(extra or {}) do options[name] = value end
  return options
end

-- `lesson(scale)` runs naps of `napped` seconds in all, times the scale, and returns how long its
-- tasks were measured to take. It is taken back, and given again at twice the scale, while the
-- machine delays them by enough to change their order.
function Bench:insist(napped, lesson)
  local before, scale = self:read(), 1
  while lesson(scale) >= (napped + MARGIN) * scale do
    scale = 2 * scale
    assert(scale <= 64, "the tasks are measured to take far longer than they sleep")
    if before then self.home:write("times.mwh", before) else os.remove(self.path) end
  end
end

-- `work(pool, scale)` returns futures or results of kit.nap, and must not wait before all are
-- submitted. Returns the seconds that they took.
function Bench:run(scale, work, extra)
  local pool <close> = mw.pool(self:options(scale, extra))
  kit.order_of(work(pool, scale))
  return pool:stats().work_seconds
end

-- For work that has one nap of each length.
function Bench:teach(work)
  self:insist(kit.ALL, function(scale) return self:run(scale, work) end)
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

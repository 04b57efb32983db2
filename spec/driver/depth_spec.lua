local mw = require "mw"
local transports = require "spec.support.transports"

local DEPTH, MOST_TASKS, MOST_SEARCHES = 200, 4000, 10

local function reaches_depth(transport, order)
  local has_reached = false
  mw.drive {
    workers = 1, transport = transport, order = order,
    setup = function(d) d:add(0) end,
    work = function() end,
    on_result = function(d, depth)
      has_reached = has_reached or depth == DEPTH
      if has_reached or d:counts().done >= MOST_TASKS then return d:stop() end
      d:add(depth + 1)
      d:add(depth + 1)
    end,
  }
  return has_reached
end

for _, transport in ipairs(transports) do
  describe(("a search of tiny tasks (%s)"):format(transport), function()
    for name, order in pairs { lifo = "lifo", keyed = { highest = math.abs } } do
      -- The engine waits only a moment for `on_result`, so a search widens, as it should, while the
      -- machine keeps the script from its CPU.
      it(("goes deep and not wide under a %s order"):format(name), function()
        for _ = 1, MOST_SEARCHES do
          if reaches_depth(transport, order) then return end
        end
        error(("no search reached depth %d in %d tasks"):format(DEPTH, MOST_TASKS))
      end)
    end
  end)
end

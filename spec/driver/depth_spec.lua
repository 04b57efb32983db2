local mw = require "mw"
local transports = require "spec.support.transports"

for _, transport in ipairs(transports) do
  describe(("a search of tiny tasks (%s)"):format(transport), function()
    for name, order in pairs { lifo = "lifo", keyed = { highest = math.abs } } do
      it(("goes deep and not wide under a %s order"):format(name), function()
        local deepest = 0
        local _, stats = mw.drive {
          workers = 1, transport = transport, order = order,
          setup = function(d) d:add(0) end,
          work = function() end,
          on_result = function(d, depth)
            deepest = math.max(deepest, depth)
            if depth == 200 or d:counts().done == 20000 then return d:stop() end
            d:add(depth + 1)
            d:add(depth + 1)
          end,
        }
        assert.equal(200, deepest)
        assert.is_true(stats.done < 4000)
      end)
    end
  end)
end

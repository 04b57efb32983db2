-- A lazy list of all combinations of some parameters.
local check = require "mw.check"
local core = require "mw.core"
local registry = require "mw.registry"

local grid = {}

local Grid = { __name = "mw.grid" }
registry.register_own("mw.grid", Grid)

function Grid:__len() return self._length end

function Grid:__index(index)
  local rest = check.whole(index, 1, self._length)
  if not rest then return nil end
  local point = {}
  rest = rest - 1
  for i = #self._names, 1, -1 do
    local values = self._values[i]
    point[self._names[i]], rest = values[rest % #values + 1], rest // #values
  end
  return point
end

function Grid:__pairs() return ipairs(self) end

function Grid:__tostring()
  return ("mw.grid (%d combinations of %s)"):format(self._length, table.concat(self._names, ", "))
end

---All combinations of the values, each as a table by name. The names are sorted, and the last
---varies fastest.
---@param axes table<string, any[]>
---@return table<string, any>[]
function grid.new(axes)
  check.argument(type(axes) == "table", 1, "grid", "table of lists", axes)
  local names, values, length = {}, {}, 1
  for name, list in pairs(axes) do
    check.argument(type(name) == "string", 1, "grid", "name as each key", name)
    check.argument(type(list) == "table", 1, "grid", ("list for '%s'"):format(name), list)
    names[#names + 1] = name
  end
  table.sort(names)
  for i, name in ipairs(names) do
    local count = #axes[name]
    if count > 0 and length > math.maxinteger // count then
      core.blame("bad argument #1 to 'grid' (more combinations than an integer can count)")
    end
    values[i], length = table.move(axes[name], 1, count, 1, {}), length * count
  end
  return setmetatable({ _names = names, _values = values, _length = length }, Grid)
end

return grid

-- Random graphs of values, from math.random.
local generate = {}

local random = math.random
local function pick(list) return list[random(#list)] end

local NUMBERS = { 0, -1, 63, 64, -65, math.maxinteger, math.mininteger, 0.0, -0.0, 1.0, 2 ^ 53,
  2 ^ 63, 1 / 0, -1 / 0, 0 / 0, -(0 / 0), 5e-324 }

local function integer() return random(0) >> random(0, 63) ~ -random(0, 1) end

local function float() return (string.unpack("d", string.pack("j", random(0)))) end

local function text()
  local bytes = {}
  for i = 1, pick { 0, 1, 3, 31, 32, 41, 130 } do bytes[i] = random(0, 255) end
  return string.char(table.unpack(bytes))
end

local SCALARS = {
  integer,
  float,
  text,
  function() return pick(NUMBERS) end,
  function() return random(2) == 1 end,
  function() return pick { "x", "name", ("long"):rep(20) } end,
  function() return pick { math.floor, string.rep, select } end,
}

-- Three closures: two that share an upvalue, and one that sets it.
local function closures()
  local shared, own = nil, random(9)
  return function() return shared end, function() return shared, own end, function(value)
    shared = value
  end
end

local function fill(node, nodes, keys, any)
  local element = pick { any, integer, float }
  for i = 1, pick { 0, 0, 1, 3, 4, 9, element == any and 20 or 300 } do
    node[i] = random(40) == 1 and any() or element()
  end
  if random(4) == 1 then node[random(6)] = nil end
  for _ = 1, random(0, 4) do
    local key = pick({ text, integer, random, function() return pick(keys) end })()
    node[key] = any()
  end
  if random(5) == 1 then nodes[#nodes + 1] = node end
end

-- Returns a table that reaches up to `size` others, and the set of its classes.
function generate.graph(size)
  local nodes, tables, setters, classes = {}, {}, {}, {}
  local class = { __index = { kind = "object" } }
  classes[class] = true
  for id = 1, random(size) do
    tables[id] = { id = id }
    nodes[#nodes + 1] = tables[id]
    if random(4) == 1 then
      local get, get_both, set = closures()
      table.move({ get, get_both }, 1, 2, #nodes + 1, nodes)
      setters[#setters + 1] = set
    end
  end
  local keys = { true, false, table.unpack(tables) }
  local function any()
    if random(2) == 1 then return pick(nodes) end
    return pick(SCALARS)()
  end
  for _, node in ipairs(tables) do
    fill(node, nodes, keys, any)
    setmetatable(node, ({ class, node })[random(6)])
  end
  for _, set in ipairs(setters) do set(any()) end
  return tables[1], function(value) return classes[value] == true end
end

return generate

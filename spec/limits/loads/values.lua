-- Values and functions of every shape.
local kit = require "spec.limits.kit"
local mw = require "mw"

local echo, equal, list, ONE = kit.echo, kit.equal, kit.list, kit.ONE_WORKER

local function count(value)
  local keys = 0
  for _ in pairs(value) do keys = keys + 1 end
  return keys
end

-- A table of n entries goes to a worker and back.
local function round_trip(name, size, make)
  return { name = name, size = size, pool = ONE, try = function(n, pool)
    equal(n, count(pool:submit(echo, make(n)):get()))
  end }
end

local function linked(n, last)
  local head = { last = last }
  for _ = 2, n do head = { next = head } end
  return head
end

local function length(head)
  local nodes = 0
  while head do nodes, head = nodes + 1, head.next end
  return nodes
end

return {
  round_trip("floats in an array", 1000000, function(n) return list(n, math.sqrt) end),
  round_trip("string keys", 100000, function(n)
    local set = {}
    for i = 1, n do set["key" .. i] = i end
    return set
  end),
  round_trip("records", 50000, function(n)
    return list(n, function(i) return { id = i, name = "n" .. i, tags = { i } } end)
  end),
  round_trip("instances of one class", 50000, function(n)
    local Point = { __index = { norm = function(self) return self.x end } }
    return list(n, function(i) return setmetatable({ x = i }, Point) end)
  end),
  round_trip("classes", 10000, function(n)
    return list(n, function(i) return setmetatable({}, { __index = { i } }) end)
  end),
  round_trip("objects with a codec", 10000, function(n)
    local Box = {}
    mw.register("Box", Box, {
      encode = function(box) return box[1] end, decode = function(item) return { item } end,
    })
    return list(n, function(i) return setmetatable({ i }, Box) end)
  end),
  round_trip("closures", 10000, function(n)
    return list(n, function(i) return function() return i end end)
  end),
  round_trip("distinct functions", 5000, function(n)
    return list(n, function(i) return load("return " .. i) end)
  end),
  { name = "bytes of a string", size = 10 << 20, pool = ONE, try = function(n, pool)
    equal(n, #pool:submit(echo, ("x"):rep(n)):get())
  end },
  { name = "nodes of a linked list", size = 100000, pool = ONE, try = function(n, pool)
    equal(n, length(pool:submit(echo, linked(n)):get()))
  end },
  { name = "nodes above one that cannot travel", size = 100000, pool = ONE, try = function(n, pool)
    local _, message = pcall(pool.submit, pool, echo, linked(n, io.stdout))
    assert(message:find("it is an open file") and #message < 1000, message)
  end },
  { name = "arguments and results", size = 20000, pool = ONE, try = function(n, pool)
    equal(n, select("#", pool:submit(echo, table.unpack(list(n))):get()))
  end },
  { name = "functions that capture one another", size = 10000, pool = ONE, try = function(n, pool)
    local sum = function() return 0 end
    for _ = 1, n do
      local inner = sum
      sum = function() return 1 + inner() end
    end
    equal(n, pool:submit(sum):get())
  end },
  { name = "upvalues, in 10,000 submits", size = 19, pool = ONE, try = function(n, pool)
    local sum = load(kit.rounds(n, "local u@ = 1 ") .. "return function() return 0"
      .. kit.rounds(n, " + u@") .. " end")()
    for _, future in ipairs(list(10000, function() return pool:submit(sum) end)) do
      equal(n, future:get())
    end
  end },
  { name = "globals of a function", size = 10000, pool = ONE, try = function(n, pool)
    load(kit.rounds(n, "g@ = 1 "))()
    equal(n, pool:submit(load("local s = 0 " .. kit.rounds(n, "s = s + g@ ") .. "return s")):get())
  end },
  { name = "global functions that call one another", size = 5000, pool = ONE,
    try = function(n, pool)
      -- With no name for the chunk, each function would travel with all of this text.
      local links = kit.rounds(n, "function f@() return 1 + f^() end ")
      load("function f0() return 0 end " .. links, "=chain")()
      equal(n, pool:submit(_G["f" .. n]):get())
    end },
  { name = "modules", size = 200, pool = ONE,
    files = function(n)
      local texts = {}
      for i = 1, n do texts[("m%d.lua"):format(i)] = "return { one = function() return 1 end }" end
      return texts
    end,
    try = function(n, pool)
      package.path = "./?.lua;" .. package.path
      for i = 1, n do equal(1, pool:submit(require("m" .. i).one):get()) end
    end },
  { name = "registered classes", size = 1000, pool = ONE, try = function(n, pool)
    local classes = list(n, function(i) return { __index = { number = i } } end)
    for _ = 1, 2 do
      for i, class in ipairs(classes) do mw.register("Class" .. i, class) end
      equal(n, pool:submit(echo, setmetatable({}, classes[n])):get().number)
    end
  end },
  { name = "shared values in one task", size = 10000, pool = ONE, try = function(n, pool)
    local shares = list(n, function(i) return pool:share { i } end)
    equal(n, pool:submit(function(all) return all[#all]:get()[1] end, shares):get())
  end },
}

local folder = require "spec.support.folder"
local kit = require "spec.api.kit"

local SHAPES = [[
  local shapes = { unit = 1, util = {} }
  local calls, Circle = 0, {}
  Circle.__index = Circle
  function Circle:area() return 3 * self.r ^ 2 end
  function shapes.circle(r) return setmetatable({ r = r }, Circle) end
  function shapes.is_circle(x) return getmetatable(x) == Circle end
  function shapes.util.count() calls = calls + 1 return calls end
  return shapes
]]

-- The script finds the module `shapes` once it has called `extend_path`.
local function script(source)
  local home <close> = folder.new()
  home:write("shapes.lua", SHAPES)
  return kit.script([[
    local home = ...
    local function extend_path() package.path = home .. "/?.lua;" .. package.path end
    local pool = mw.pool { workers = 1 }
    local function run(...) return pool:submit(...):get() end
  ]] .. source, home.path)
end

describe("a module", function()
  it("travels by name if it is written in C, as do its functions", function()
    assert.equal("directory\tdirectory\t007\ttrue\n", script [[
      local lfs = require "lfs"
      local attributes, format = lfs.attributes, string.format
      print(run(function() return lfs.attributes("/", "mode") end),
        run(function() return attributes("/", "mode") end),
        run(function() return format("%03d", 7) end),
        run(function() return require "lfs" end) == lfs)
    ]])
  end)

  it("keeps its own state on the worker, however its functions are reached", function()
    assert.equal("1\t2\t3\t4\n", script [[
      extend_path()
      local shapes = require "shapes"
      local count = shapes.util.count
      for _ = 1, 100 do count() end
      print(run(count), run(function() return shapes.util.count() end),
        run(function(fn) return fn() end, count),
        run(function() return require("shapes").util.count() end))
    ]])
  end)

  it("gives its private metatable to instances on both sides", function()
    assert.equal("true\ttrue\t12.0\n", script [[
      extend_path()
      local shapes = require "shapes"
      local circle = run(shapes.circle, 2)
      print(run(shapes.is_circle, shapes.circle(1)), shapes.is_circle(circle), circle:area())
    ]])
  end)

  it("is loaded by the master when a result needs it", function()
    assert.equal("true\n", script [[
      extend_path()
      local circle = run(function() return require("shapes").circle(2) end)
      print(require("shapes").is_circle(circle))
    ]])
  end)

  it("is found after package.path has changed under a running pool", function()
    assert.equal("false\t1\t1\n", script [[
      local function task() return pcall(require, "shapes") and require("shapes").unit end
      local before = run(task)
      extend_path()
      local after = run(task)
      pool:resize(0)
      pool:resize(1)
      print(before, after, run(task))
    ]])
  end)

  it("draws one warning for a field that the master has changed", function()
    local output, messages = script [[
      extend_path()
      local shapes = require "shapes"
      local function task() return shapes.unit end
      run(task)
      io.stderr:write("unchanged\n")
      shapes.unit = 2
      print(run(task), run(function() return shapes.unit end))
    ]]
    assert.equal("1\t1\n", output)
    assert.matches("^unchanged\nmw: shapes.unit is 2 on the master but 1 on this worker[^\n]*\n$",
      messages)
  end)

  it("that a worker lacks fails the task once, with module, host and search path", function()
    local output = script [[
      extend_path()
      local shapes = require "shapes"
      local host = run(function() return mw.current().host end)
      run(function() return shapes.unit end)
      os.remove(home .. "/shapes.lua")
      pool:reload()
      local future = pool:with { retries = 3 }:submit(function() return shapes.unit end)
      local _, failure = pcall(future.get, future)
      for _, part in ipairs { "'shapes'", host, home .. "/?.lua" } do
        assert(failure.message:find(part, 1, true), failure.message)
      end
      print(failure.kind, failure.attempts, run(math.abs, -1))
    ]]
    assert.equal("error\t1\t1\n", output)
  end)

  it("that exists only in the master's memory travels by value", function()
    assert.equal("4\n", script [[
      package.preload.virtual = function() return { double = function(x) return 2 * x end } end
      local virtual = require "virtual"
      print(run(function() return virtual.double(2) end))
    ]])
  end)

  it("does not lend its name to a function that the script has put into it", function()
    assert.equal("9\n", script [[
      extend_path()
      local shapes = require "shapes"
      function shapes.square(x) return x * x end
      print(run(shapes.square, 3))
    ]])
  end)

  it("is loaded afresh after pool:reload, and init runs again", function()
    assert.equal("1\t1\t2\t2\n", script [[
      extend_path()
      pool = mw.pool { workers = 1, init = function() return require("shapes").unit end }
      local function task() return require("shapes").unit end
      local first = run(task)
      io.open(home .. "/shapes.lua", "w"):write("return { unit = 2 }"):close()
      local second = run(task)
      pool:reload()
      print(first, second, run(task), run(function() return mw.current().data end))
    ]])
  end)
end)

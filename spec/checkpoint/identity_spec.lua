local desk = require "spec.checkpoint.desk"

describe("a resumed driver", function()
  local function resumed(script)
    local place <close> = desk.new()
    place:be_killed(script, { args = { "die" } })
    return (place:succeed(script))
  end

  it("keeps a task in its place in the state", function()
    assert.equal("55", resumed [[
      local state = mw.drive {
        workers = 1, checkpoint = "run.mw",
        setup = function(d)
          for n = 1, 5 do d.state[n] = { n = n }; d:add(d.state[n]) end
        end,
        work = function(cell) return cell.n * cell.n end,
        on_result = function(_, cell, square) cell.square = square; return arg[1] and die() end,
      }
      local sum = 0
      for _, cell in ipairs(state) do sum = sum + cell.square end
      print(sum)]])
  end)

  for kind, task in pairs { table = "box", ["function"] = "function() return box.n end" } do
    it(("works on a %s as it was added"):format(kind), function()
      assert.equal("15", resumed(([[
        print(mw.drive {
          workers = arg[1] and 0 or 1, checkpoint = "run.mw", state = { sum = 0 },
          setup = function(d)
            local box = {}
            for n = 1, 5 do box.n = n; d:add(%s) end
          end,
          work = function(task) return type(task) == "table" and task.n or task() end,
          on_result = function(d, _, n) d.state.sum = d.state.sum + n end,
          on_failure = die,
        }.sum)]]):format(task)))
    end)
  end

  it("is refused if its bound has turned round or starts from a worse value", function()
    local place <close> = desk.new()
    local script = [[
      print((select(3, mw.drive {
        workers = 1, checkpoint = "run.mw", bound = { [arg[1] ] = tonumber(arg[2]) },
        setup = function(d) d:add(50) end,
        work = function(cost) mw.current().bound:offer(cost, "w") end,
      })):best())]]
    assert.equal("50\tw", (place:succeed(script, { args = { "min", "60" } })))
    local saved = place:read()
    for _, args in ipairs { { "min", "70" }, { "max", "60" } } do
      assert.matches("'bound'", place:fail(script, { args = args }))
    end
    assert.equal("50\tw", (place:succeed(script, { args = { "min", "55" } })))
    assert.equal(saved, place:read())
  end)
end)

describe("a reused instance", function()
  it("has the script's own class", function()
    local place <close> = desk.new()
    local script = [[
      local Point = {}
      Point.__index = Point
      function Point:norm() return self.x end
      local pool <close> = mw.pool { workers = 1, checkpoint = "run.mw" }
      local made = pool:map(function(x) return setmetatable({ x = x }, Point) end, { 1, 2 })
      print(pool:stats().reused, getmetatable(made[1]) == Point, getmetatable(made[2]) == Point)]]
    assert.equal("0\ttrue\ttrue", (place:succeed(script)))
    assert.equal("2\ttrue\ttrue", (place:succeed(script)))
  end)

  it("finds its module's class after that local has been renamed", function()
    local place <close> = desk.new()
    local module = "local Old = {} Old.__index = Old function Old.size() return 7 end"
      .. " return { new = function() return setmetatable({}, Old) end }"
    local script = [[
      local shape = require "shape"
      local pool <close> = mw.pool { workers = 1, checkpoint = "run.mw" }
      print(pool:submit(shape.new):get().size(), pool:stats().reused)]]
    place:write("shape.lua", module)
    assert.equal("7\t0", (place:succeed(script)))
    place:write("shape.lua", (module:gsub("Old", "New")))
    assert.equal("7\t1", (place:succeed(script)))
  end)
end)

describe("a module that is edited while a pool has it loaded", function()
  it("keeps its old results apart, even if another pool opens", function()
    local place <close> = desk.new()
    local script = [[
      local pool <close> = mw.pool { workers = 1, checkpoint = "run.mw" }
      pool:submit(function() return require("value").n end):get()
      if arg[1] then
        assert(io.open("value.lua", "w")):write("return { n = 2 }"):close()
        mw.pool { workers = 0, checkpoint = "other.mw" }:close()
      end
      print(pool:submit(function() return require("value").n + 0 end):get())]]
    place:write("value.lua", "return { n = 1 }")
    assert.equal("1", (place:succeed(script, { args = { "edit" } })))
    assert.equal("2", (place:succeed(script)))
  end)
end)

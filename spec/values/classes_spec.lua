local kit = require "spec.api.kit"

local function vector_class()
  local Vector = {}
  Vector.__index = Vector
  function Vector.new(x) return setmetatable({ x = x }, Vector) end
  function Vector.__add(a, b) return Vector.new(a.x + b.x) end
  function Vector:size() return math.abs(self.x) end
  return Vector
end

kit.on_each_transport("a class defined in the script", function(pool)
  it("has its methods and operators on both sides, and comes back as itself", function()
    local Vector = vector_class()
    local sum, size = pool:submit(function(a, b) return a + b, a:size() end, Vector.new(-1),
      Vector.new(5)):get()
    assert.is_true(rawequal(Vector, getmetatable(sum)))
    assert.same({ 1, 8 }, { size, (sum + sum):size() })
  end)

  it("is one class to a task's captures, arguments, shares and dependencies", function()
    local Vector = vector_class()
    local shared, made = pool:share(Vector.new(1)), pool:submit(Vector.new, 2)
    assert.same({ true, true, true }, pool:submit(function(given, awaited)
      return { getmetatable(given) == Vector, getmetatable(awaited) == Vector,
        getmetatable(shared:get()) == Vector }
    end, Vector.new(3), made):get())
  end)

  it("comes back as itself when a task makes the first instance", function()
    local Vector = vector_class()
    for _, vector in ipairs(pool:map(function(x) return Vector.new(x) end, kit.range(10))) do
      assert.is_true(rawequal(Vector, getmetatable(vector)))
    end
  end)

  it("keeps its methods when only its constructor sets __index", function()
    local Account = {}
    function Account:new(fields)
      self.__index = self
      return setmetatable(fields, self)
    end
    local account = pool:submit(function() return Account:new {} end):get()
    assert.equal(5, account:new { balance = 5 }.balance)
  end)

  it("comes back as itself if it has no metamethod", function()
    local Tag = { name = "tag" }
    local copy = pool:submit(function(x) return x end, setmetatable({}, Tag)):get()
    assert.is_true(rawequal(Tag, getmetatable(copy)))
  end)

  it("inherits", function()
    local Vector = vector_class()
    local Named = setmetatable({}, { __index = Vector })
    Named.__index = Named
    function Named:label() return "size " .. self:size() end
    local label, child = pool:submit(function(x)
      return x:label(), setmetatable({ x = 7 }, Named)
    end, setmetatable({ x = -2 }, Named)):get()
    assert.same({ "size 2", "size 7" }, { label, child:label() })
    assert.is_true(rawequal(Named, getmetatable(child)))
  end)

  it("has its new methods in the next task, and not its removed ones", function()
    local Vector = vector_class()
    local function sizes()
      return pool:map(function(v) return v.size and v:size() or "none" end,
        { Vector.new(1), Vector.new(2) })
    end
    assert.same({ 1, 2 }, sizes())
    function Vector:size() return 10 * self.x end
    assert.same({ 10, 20 }, sizes())
    Vector.size = nil
    assert.same({ "none", "none" }, sizes())
  end)

  it("is not changed back by a result that is older than a redefinition", function()
    local Vector = vector_class()
    local future = pool:submit(Vector.new, 1)
    future:wait()
    function Vector.size() return "new" end
    assert.equal("new", future:get():size())
    assert.equal("new", pool:submit(function(v) return Vector.size(v) end, future):get())
  end)

  it("stays apart from another of the same code", function()
    local A, B = vector_class(), vector_class()
    local copies = pool:map(function(x) return x end, { A.new(1), B.new(1) })
    assert.is_true(rawequal(A, getmetatable(copies[1])) and rawequal(B, getmetatable(copies[2])))
  end)

  it("may be made by a task", function()
    local vector = pool:submit(function() return vector_class().new(-3) end):get()
    assert.equal(6, (vector + vector):size())
    assert.equal(3, pool:submit(function(v) return v:size() end, vector):get())
  end)

  it("keeps its weakness and its finalizer", function()
    local Weak = { __mode = "v" }
    local Noisy = { __gc = function(self) self.log.finalized = true end }
    assert.same({ finalized = true }, pool:submit(function(box)
      local log = box.noisy.log
      box.noisy, box.weak[1] = nil, {}
      collectgarbage()
      collectgarbage()
      log.kept = box.weak[1]
      return log
    end, { weak = setmetatable({}, Weak), noisy = setmetatable({ log = {} }, Noisy) }):get())
  end)
end)

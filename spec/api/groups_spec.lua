local kit = require "spec.api.kit"
local mw = require "mw"
local transports = require "spec.support.transports"

local function worker_id() return mw.current().worker end

for _, transport in ipairs(transports) do
  describe(("a group (%s)"):format(transport), function()
    local pool, one, two
    before_each(function()
      pool = mw.pool { workers = 2, transport = transport }
      pool:wait_for(2)
      one, two = table.unpack(pool:workers())
    end)
    after_each(function() pool:close() end)

    local function runners(groups)
      local set = {}
      for _, id in ipairs(pool:with { groups = groups }:map(worker_id, kit.range(200))) do
        set[id] = true
      end
      return set
    end

    it("confines a task to workers that share one of its groups", function()
      one:join("gpu")
      one:join(1)
      two:join("1")
      assert.same({ [one.id] = true }, runners("gpu"))
      assert.same({ [one.id] = true }, runners { 1.0, "gpu", "gpu" })
      assert.same({ [two.id] = true }, runners { "1", "unheard of" })
      assert.same({ { true, gpu = true }, { ["1"] = true } }, { one.groups, two.groups })
    end)

    it("brings its value before any of its tasks, and a new one on joining again", function()
      local view = pool:with { groups = "db" }
      local function value() return mw.current().groups.db end
      for _, each in ipairs { { rows = 3 }, "second", false } do
        one:join("db", each)
        assert.same(each, view:submit(value):get())
      end
      one:join("db")
      assert.is_true(view:submit(value):get())
    end)

    it("can be left, with its value", function()
      one:join("db", "one's")
      two:join("db", "two's")
      one:join("first")
      one:leave("db")
      assert.same({ [two.id] = true }, runners("db"))
      assert.same({ first = true }, one.groups)
      assert.same({ first = true }, pool:with { groups = "first" }:submit(function()
        local groups = {}
        for name, value in pairs(mw.current().groups) do groups[name] = value end
        return groups
      end):get())
    end)

    it("can be dropped by a derived view", function()
      local anywhere = pool:with { groups = "nobody's" }:with { groups = {} }
      assert.is_number(anywhere:submit(worker_id):get())
    end)

    it("keeps its value through a reload", function()
      one:join("db", "kept")
      pool:reload()
      local view = pool:with { groups = "db" }
      assert.equal("kept", view:submit(function() return mw.current().groups.db end):get())
    end)
  end)
end

local folder = require "spec.support.folder"
local kit = require "spec.api.kit"
local transports = require "spec.support.transports"

-- A registration lasts as long as its Lua state, so each spec is a program.
for _, transport in ipairs(transports) do
  local function output_of(source)
    return (kit.script(([[
      local pool = mw.pool { workers = 1, transport = %q }
      local function run(...) return pool:submit(...):get() end
      local function echo(...) return ... end
      local Point = {}
      Point.__index = Point
      function Point:twice() return 2 * self.x end
      local function point(x) return setmetatable({ x = x }, Point) end
    ]]):format(transport) .. source))
  end

  describe(("a registered class (%s)"):format(transport), function()
    it("works on workers that started before, and comes back as itself", function()
      assert.equal("4\ttrue\ttrue\n", output_of [[
        run(echo)
        mw.register("Point", Point)
        print(run(function(p) return p:twice() end, point(2)), getmetatable(run(point, 1)) == Point,
          getmetatable(run(echo, point(1))) == Point)
      ]])
    end)

    it("stays one class when others are registered or the search path changes", function()
      assert.equal(("true\ttrue\ttrue\n"):rep(3), output_of [[
        local Tag = {}
        local shared = pool:share(point(1))
        local function task(p, tagged)
          return getmetatable(p) == Point and getmetatable(tagged) == Tag,
            getmetatable(shared:get()) == Point, point(1)
        end
        local function check()
          local given, kept, made = run(task, point(1), setmetatable({}, Tag))
          print(given, kept, getmetatable(made) == Point)
        end
        run(task, point(1))
        mw.register("Point", Point)
        mw.register("Tag", Tag)
        check()
        mw.register("Other", {})
        check()
        package.path = package.path .. ";./nowhere/?.lua"
        check()
      ]])
    end)

    it("has its new methods once it is registered again", function()
      assert.equal("2\tnew\n", output_of [[
        mw.register("Point", Point)
        local function task() return point(1):twice() end
        local before = run(task)
        function Point.twice() return "new" end
        mw.register("Point", Point)
        print(before, run(task))
      ]])
    end)

    it("sends what its codec returns, and keeps shared instances shared", function()
      assert.equal("3\tfile\ttrue\ttrue\n", output_of [[
        mw.register("Point", Point, {
          encode = function(p) return p.x, nil end,
          decode = function(...)
            assert(select("#", ...) == 2)
            return setmetatable({ x = ..., log = io.stderr }, Point)
          end,
        })
        local p = setmetatable({ x = 3, log = io.stdout }, Point)
        local a, b = run(echo, p, { p })
        print(a.x, io.type(a.log), a == b[1], getmetatable(a) == Point)
      ]])
    end)

    it("gives its codec whole objects of other classes", function()
      assert.equal("8\n", output_of [[
        local Box = {}
        mw.register("Box", Box, {
          encode = function(box) return box.point end,
          decode = function(p) return setmetatable({ point = p, size = p:twice() }, Box) end,
        })
        local box = setmetatable({ point = point(4) }, Box)
        print(run(function(_, copy) return copy.size end, point(1), box))
      ]])
    end)

    it("lets userdata travel", function()
      assert.equal("hello!\n", output_of [[
        local function file_of(text)
          local file = io.tmpfile()
          return file:write(text)
        end
        local function text_of(file) return file:seek("set") and file:read("a") end
        mw.register("file", getmetatable(io.stdout), { encode = text_of, decode = file_of })
        local function exclaim(file) return file_of(text_of(file) .. "!") end
        print(text_of(run(exclaim, file_of("hello"))))
      ]])
    end)

    it("reports a codec that fails, on either side, and fails the task once", function()
      local output = output_of [[
        mw.register("Point", Point, {
          encode = function(p) return p.x == "unsent" and error("no way out", 0) or p.x end,
          decode = function() error("no way in", 0) end,
        })
        print(select(2, pcall(run, echo, { at = point("unsent") })))
        local view = pool:with { retries = 2 }
        for _, future in ipairs { view:submit(echo, point(1)), view:submit(point, 1) } do
          local _, failure = pcall(future.get, future)
          print(future:state(), failure.attempts, failure.message)
        end
      ]]
      kit.contains("'at' in argument #1: the codec for 'Point' failed: no way out\n", output)
      kit.contains("failed\t1\tthe worker cannot decode the task: no way in\n", output)
      kit.contains("failed\t1\tthe master cannot decode its result: no way in\n", output)
    end)

    it("is refused if its codec never reaches plain values", function()
      kit.contains("nest too deeply", output_of [[
        mw.register("Point", Point, { encode = echo, decode = echo })
        print(pcall(run, echo, point(1)))
      ]])
    end)
  end)
end

describe("an encoded instance of a registered class", function()
  it("takes the class that another program has under that name", function()
    local home <close> = folder.new()
    kit.script([[
      local Old = {}
      mw.register("Point", Old)
      io.open(..., "wb"):write(mw.encode(setmetatable({ x = 1 }, Old))):close()
    ]], home:file("saved"))
    local output = kit.script([[
      local bytes, New = io.open(..., "rb"):read("a"), {}
      print(pcall(mw.decode, bytes))
      mw.register("Point", New)
      print(getmetatable(mw.decode(bytes)) == New)
    ]], home:file("saved"))
    assert.matches("^false\tno class is registered as 'Point'.*\ntrue\n$", output)
  end)
end)

local kit = require "spec.api.kit"
local transports = require "spec.support.transports"

for _, transport in ipairs(transports) do
  -- The source has `run(fn, ...)`, which gives the results of a task.
  local function output_of(source, options)
    return (kit.script(([[
      local pool = mw.pool { workers = 1, transport = %q, %s }
      local function run(...) return pool:submit(...):get() end
    ]]):format(transport, options or "") .. source))
  end

  describe(("the globals of a task (%s)"):format(transport), function()
    it("travel transitively, and are read again at each submit", function()
      assert.equal("21\t5\n31\n-1\n", output_of [[
        RATE, ENABLED = 10, false
        function inner(x) return x * RATE end
        function outer(x) return (function() return inner(x) + 1 end)() end
        function depth(n) return n == 0 and 0 or 1 + depth(n - 1) end
        local function task() return ENABLED == false and outer(2) end
        print(run(task), run(depth, 5))
        RATE = 15
        print(run(task))
        function inner(x) return -x end
        print(run(task))
      ]])
    end)

    it("travel only if they are named", function()
      assert.equal("1\n", output_of [[
        log, wanted = io.stdout, 1
        print(run(function() local t = { log = 0 } return wanted + t.log end))
      ]])
    end)

    it("may have long names, or come after any number of constants", function()
      assert.equal("7\t8\t8\n", output_of [[
        local long = ("name"):rep(20)
        _G[long], late = 7, 8
        local function after(count)
          local constants = {}
          for i = 1, count do constants[i] = i + 0.5 end
          return load(("local _ = { %s } return late"):format(table.concat(constants, ",")))
        end
        print(run(load("return " .. long)), run(after(300)), run(after(132000)))
      ]])
    end)

    it("are found in stripped code", function()
      assert.equal("12\n", output_of [[
        FACTOR = 3
        local function strip(source) return load(string.dump(load(source), true))() end
        local triple = strip "local n = 1 return function(x) return n * x * FACTOR end"
        print(run(triple, 4))
      ]])
    end)

    it("come from a custom _ENV, with or without a fallback", function()
      assert.equal("1\tnil\n2\t3\t4\n5\n", output_of [[
        b = 3
        print(run(load("return a, print", "sandbox", "t", { a = 1 })))
        local layered = setmetatable({ a = 2, unused = io.stdout }, { __index = _G })
        print(run(load("return a, b, math.abs(-4)", "layered", "t", layered)))
        local computed = setmetatable({}, { __index = function(_, name) return #name end })
        print(run(load("return hello", "computed", "t", computed)))
      ]])
    end)

    it("stay apart when two functions have different environments", function()
      assert.equal("1\t2\n", output_of [[
        local function reader(x)
          return load("return x", "", "t", setmetatable({ x = x }, { __index = _G }))
        end
        local one, two = reader(1), reader(2)
        print(run(function() return one(), two() end))
      ]])
    end)

    it("work in strict mode", function()
      assert.equal("5\n", output_of [[
        known = 5
        setmetatable(_G, { __index = function(_, name) error("undeclared " .. name, 2) end })
        print(run(function(never) if never then return unknown end return known end))
      ]])
    end)

    it("are shared by the functions of one task, and leave the master's alone", function()
      assert.equal("2\t1\n", output_of [[
        count = 1
        function bump() count = count + 1 end
        print(run(function() bump() return count end), count)
      ]])
    end)

    it("do not linger on the worker", function()
      assert.equal("1\tnil\n", output_of [[
        visitor = 1
        local function task() return visitor end
        local first = run(task)
        visitor = nil
        print(first, run(task))
      ]])
    end)

    it("may replace a standard one", function()
      assert.equal("mine\n", output_of [[
        function type() return "mine" end
        local result = run(load "return type(1)")
        print(result)
      ]])
    end)

    it("are the worker's own if init or an earlier task has set them", function()
      assert.equal("file\t1\t2\n", output_of([[
        local function task()
          calls = (calls or 0) + 1
          return calls
        end
        print(run(function() return io.type(scratch) end), run(task), run(task))
      ]], "init = function() scratch = io.tmpfile() end"))
    end)

    it("reach a nested task", function()
      assert.equal("30\tfile\n", output_of([[
        RATE = 10
        function scale(x) return x * RATE, io.type(scratch) end
        print(run(function() return mw.submit(scale, 3):get() end))
      ]], "init = function() scratch = io.tmpfile() end"))
    end)

    it("gain none from mw", function()
      assert.equal("\n", output_of [[
        local function names()
          local list = {}
          for name in pairs(_G) do list[#list + 1] = name ~= "arg" and name or nil end
          table.sort(list)
          return table.concat(list, " ")
        end
        local fresh = io.popen(arg[-1] .. " -e 'for k in pairs(_G) do print(k) end'"):read("a")
        local both = run(names) .. " " .. names()
        local function drop_standard(name) return fresh:find(name .. "\n", 1, true) and "" end
        print((both:gsub("(%S+) ?", drop_standard)))
      ]])
    end)
  end)
end

describe("the scan for globals", function()
  local mw, core = require "mw", require "mw.core"

  local function is_assigned(name, source)
    local fn = assert(load("local t, k = ...; " .. source))
    mw.encode(fn)
    return core.globals_of(fn)[name] == true
  end

  it("tells an assignment from a read, where the name is in a register", function()
    local long, constants = ("long"):rep(11), {}
    for i = 1, 300 do constants[i] = i + 0.5 end
    local crowd = "t = {" .. table.concat(constants, ",") .. "}"
    for name, before in pairs { [long] = "", short = crowd } do
      assert.is_true(is_assigned(name, ("%s %s = t[k]"):format(before, name)))
      assert.is_false(is_assigned(name, ("%s t[k] = %s"):format(before, name)))
    end
  end)
end)

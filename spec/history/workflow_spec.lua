local kit = require "spec.history.kit"
local program = require "spec.support.program"
local simulate = require "mw.simulate"
local uv = require "spec.support.uv"

local COMMAND = uv.fs_realpath("lua/bin/mw")

-- Step "c" is short, and leads to the longest one. The first argument is in every command.
local SCRIPT = [[
  local mw = require "mw"
  local tag, verb = arg[1], arg[2]
  local flow = mw.workflow()
  local function step(name, seconds, after, tail)
    flow:task {
      name = name, after = after, outputs = tail and { name .. ".out" },
      shell = ("printf %s >&2; sleep %s; : %s; %s"):format(name, seconds, tag, tail or ":"),
    }
  end
  step("a", $A)
  step("b", $B, nil, "head -c 100000 /dev/zero > b.out")
  step("c", 0)
  step("d", 0.25, "c")
  if verb == "simulate" then
    local found = require("mw.simulate")(flow, { workers = 1, history = "times.mwh" })
    return print(found.makespan, found.bytes)
  end
  local order = {}
  flow:monitor({ "a", "b", "c", "d" }, function(_, task) order[#order + 1] = task.name end)
  assert(flow:run { workers = 1, resume = "fresh", on_worker = function() end }.ok)
  print(table.concat(order))
]]

describe("a workflow with a history", function()
  local bench
  local function run(...)
    local done = program.run({ program.LUA, COMMAND, "run", "--history", "times.mwh", ... },
      { cwd = bench.home.path })
    assert.equal(0, done.status, done.stderr)
    return done.stdout, done.stderr
  end

  lazy_setup(function()
    bench = kit.bench()
    bench.home:write("one.lua", (SCRIPT:gsub("%$(%u)", { A = "0", B = "0.12" })))
    bench.home:write("two.lua", (SCRIPT:gsub("%$(%u)", { A = "0.12", B = "0" })))
    assert.equal("cabd\n", run("one.lua", "first"))
    run("two.lua", "first")
  end)
  lazy_teardown(function() local _ <close> = bench end)

  it("is predicted from its times and bytes", function()
    local output, messages = run("one.lua", "first", "simulate")
    local makespan, bytes = output:match("(%S+)\t(%S+)")
    assert.equal("", messages)
    assert.is_true(tonumber(makespan) >= 0.37 and tonumber(makespan) ~= 4, makespan)
    assert.is_true(tonumber(bytes) >= 100000 and tonumber(bytes) < 110000, bytes)
  end)

  it("ranks its steps by name, apart from another workflow's", function()
    assert.equal("cdba\n", run("one.lua", "second"))
    assert.equal("cdab\n", run("two.lua", "second"))
  end)

  it("is not simulated from a history that is missing", function()
    assert.error_matches(function()
      simulate({ 1 }, { history = bench.home:file("none") })
    end, "there is no such file")
  end)
end)

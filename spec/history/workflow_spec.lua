local kit = require "spec.history.kit"
local program = require "spec.support.program"
local simulate = require "mw.simulate"
local uv = require "spec.support.uv"

local COMMAND = uv.fs_realpath("lua/bin/mw")

-- Step "c" is short, and leads to the longest one. The first argument is in every command, and
-- the second is a factor for the seconds.
local SCRIPT = [[
  local mw = require "mw"
  local tag, scale, verb = ...
  local flow = mw.workflow()
  local function step(name, seconds, after, tail)
    local outputs = tail and { name .. ".out" }
    tail = tail or ":"
    flow:task {
      name = name, after = after, outputs = outputs,
      shell = ("printf %s >&2; sleep %s; : %s; %s"):format(name, seconds * scale, tag, tail),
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
  local outcome = flow:run { workers = 1, resume = "fresh", on_worker = function() end }
  assert(outcome.ok)
  print(table.concat(order), outcome.stats.work_seconds)
]]

describe("a workflow with a history", function()
  local bench
  local function run(...)
    local done = program.run({ program.LUA, COMMAND, "run", "--history", "times.mwh", ... },
      { cwd = bench.home.path })
    assert.equal(0, done.status, done.stderr)
    return done.stdout, done.stderr
  end
  local function order_of(...) return (run(...):match("^%a+")) end
  local scales = {}

  lazy_setup(function()
    bench = kit.bench()
    bench.home:write("one.lua", (SCRIPT:gsub("%$(%u)", { A = "0", B = "0.12" })))
    bench.home:write("two.lua", (SCRIPT:gsub("%$(%u)", { A = "0.12", B = "0" })))
    for _, script in ipairs { "one.lua", "two.lua" } do
      bench:insist(0.37, function(scale)
        scales[script] = tostring(scale)
        local order, seconds = run(script, "first", scales[script]):match("(%a+)\t(%S+)")
        assert.is_true(script ~= "one.lua" or order == "cabd", order)
        return tonumber(seconds)
      end)
    end
  end)
  lazy_teardown(function() local _ <close> = bench end)

  it("is predicted from its times and bytes", function()
    local output, messages = run("one.lua", "first", scales["one.lua"], "simulate")
    local makespan, bytes = output:match("(%S+)\t(%S+)")
    assert.equal("", messages)
    assert.is_true(tonumber(makespan) >= 0.37 and tonumber(makespan) ~= 4, makespan)
    assert.is_true(tonumber(bytes) >= 100000 and tonumber(bytes) < 110000, bytes)
  end)

  it("ranks its steps by name, apart from another workflow's", function()
    assert.equal("cdba", order_of("one.lua", "second", "0"))
    assert.equal("cdab", order_of("two.lua", "third", "0"))
  end)

  it("is not simulated from a history that is missing", function()
    assert.error_matches(function()
      simulate({ 1 }, { history = bench.home:file("none") })
    end, "there is no such file")
  end)
end)

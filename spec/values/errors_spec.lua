local kit = require "spec.api.kit"

kit.on_each_transport("what a task throws", function(pool)
  local function failure_of(...)
    local future = pool:submit(...)
    return kit.raised(future.get, future)
  end

  it("arrives as a table, with its file and line, from three calls deep", function()
    local line = debug.getinfo(1, "l").currentline + 1
    local function third() error { code = 7 } end
    local function second() return (third()) end
    local failure = failure_of(function() return (second()) end)
    assert.same({ "error", { code = 7 } }, { failure.kind, failure.value })
    kit.contains(("errors_spec.lua:%d: { code = 7 }"):format(line), failure.message)
    assert.matches("'third'.*'second'", failure.traceback)
  end)

  it("arrives as text if it cannot travel", function()
    assert.matches("^file %(", failure_of(function() error(io.stdout) end).value)
    kit.contains("code = 7", failure_of(function() error { code = 7, log = io.stdout } end).value)
  end)

  it("keeps its class, and prints by its __tostring", function()
    local Problem = { __tostring = function(self) return "problem " .. self.id end }
    local failure = failure_of(function() error(setmetatable({ id = 3 }, Problem)) end)
    assert.is_true(rawequal(Problem, getmetatable(failure.value)))
    kit.contains("problem 3", failure)
  end)

  it("may be nil, false, a number or any bytes", function()
    assert.is_nil(failure_of(error).value)
    assert.is_false(failure_of(error, false).value)
    assert.equal(2.5, failure_of(error, 2.5).value)
    assert.equal("a\0b%s", failure_of(error, "a\0b%s", 0).value)
    kit.contains("a\0b%s", failure_of(error, "a\0b%s", 0))
  end)

  it("may have a __tostring that fails", function()
    local failure = failure_of(function() error(setmetatable({ 1 }, { __tostring = error })) end)
    assert.same({ "error", 1 }, { failure.kind, failure.value[1] })
  end)

  it("may be a stack overflow or a stray yield", function()
    local function endless() return 1 + endless() end
    kit.contains("stack overflow", failure_of(endless).message)
    kit.contains("yield", failure_of(coroutine.yield).message)
  end)
end)

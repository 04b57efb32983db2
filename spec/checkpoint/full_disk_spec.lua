local desk = require "spec.checkpoint.desk"

local MAP = [[
  local pool <close> = mw.pool { workers = 2, checkpoint = "run.mw" }
  local total = 0
  for round = 1, 10 do
    local texts = pool:map(function(n) return ("x"):rep(n) end, { 1000 + round, 2000 + round })
    total = total + #texts[1] + #texts[2]
  end
  print(total, pool:stats().reused)]]

-- Its results are small and its state grows, so it is a snapshot that finds no room.
local DRIVER = [[
  local state, stats = mw.drive {
    workers = 2, checkpoint = "run.mw", checkpoint_every = { tasks = 1 },
    state = { text = "" },
    setup = function(d) for i = 1, 10 do d:add(i) end end,
    work = function(x) return x end,
    on_result = function(d, _, x) d.state.text = d.state.text .. ("x"):rep(3000 + x) end,
  }
  print(#state.text, stats.done)]]

local LIMITED = { under = { "prlimit", "--fsize=16384" } }

local function expect_sound(place)
  local contents = place:contents()
  assert.same({ 0, 0 }, { contents.torn_bytes, contents.damaged_bytes })
  assert.is_nil(place:read("run.mw.rewriting"))
  return contents
end

for _, case in ipairs {
  { "a limit on file size", "File too large", LIMITED, LIMITED },
  { "a full disk #plain", "No space left", { fault = "full-journal 16384" },
    { fault = "full-draft 30000" } },
} do
  local complaint = "script.lua:%d+: cannot write checkpoint 'run.mw': " .. case[2]

  describe(case[1], function()
    it("is an error for a pool, whose stored results serve the next run", function()
      local place <close> = desk.new()
      assert.matches(complaint, place:fail(MAP, case[3]))
      local stored = expect_sound(place).results
      assert.is_true(stored >= 10)
      assert.equal("30110\t" .. stored, (place:succeed(MAP)))
    end)

    it("is an error in a snapshot, and leaves the one before", function()
      local place <close> = desk.new()
      assert.matches(complaint, place:fail(DRIVER, case[4]))
      expect_sound(place)
      local output, said = place:succeed(DRIVER)
      assert.equal("30055\t10", output)
      assert.matches("reusing [1-9] results in the saved state", said)
    end)
  end)
end

describe("a full disk #plain", function()
  it("is an error even for the last result", function()
    local place <close> = desk.new()
    assert.matches("No space left", place:fail([[
      local pool <close> = mw.pool { workers = 1, checkpoint = "run.mw" }
      pool:submit(math.abs, 1):get()]], { fault = "full-journal 20" }))
    assert.equal(0, expect_sound(place).results)
  end)

  it("leaves a pool usable after its one error", function()
    local place <close> = desk.new()
    assert.equal("false\t2", (place:succeed([[
      local pool <close> = mw.pool { workers = 1, checkpoint = "run.mw" }
      local stored = pcall(function() pool:map(math.abs, { -1 }); pool:poll() end)
      print(stored, pool:submit(math.abs, -2):get())]], { fault = "full-journal 20" })))
  end)

  it("at the very start is an error, and spoils no later run", function()
    local place <close> = desk.new()
    assert.matches("cannot open checkpoint 'run.mw': No space left",
      place:fail(MAP, { fault = "full-journal 5" }))
    assert.same({ "30110\t0", "" }, { place:succeed(MAP) })
  end)

  it("during a repair leaves the damaged file as it was", function()
    local place <close> = desk.new()
    place:succeed(MAP)
    place:alter(100)
    local before = place:read()
    assert.matches("No space left", place:fail(MAP, { fault = "full-draft 5000" }))
    assert.same({ before }, { place:read(), place:read("run.mw.rewriting") })
    assert.equal("30110\t19", (place:succeed(MAP)))
  end)
end)

-- The short round of mutate.lua. `make fuzz` has the long one.
local program = require "spec.support.program"

local MUTANTS = { adl = 600, pss = 400, dagman = 600, submit = 600, wfformat = 400, matrix = 1000,
  log = 100 }

describe("a reader of users' files", function()
  for format, count in pairs(MUTANTS) do
    it("loads or clearly refuses each mutant of " .. format, function()
      local result = program.run({ program.LUA, "spec/fuzz/mutate.lua", format, count .. "x", "1" })
      local runs, loaded = result.stdout:match("^#(%d+) DONE seed: 1 loaded: (%d+) .* faults: 0\n$")
      assert(runs, result.stdout .. result.stderr)
      assert.equal(count, tonumber(runs))
      assert.is_true(tonumber(loaded) > count // 20)
    end)
  end
end)

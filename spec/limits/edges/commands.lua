-- The limits of commands. Those of their output and of folders are in spec/exec.
local kit = require "spec.limits.kit"

local equal, ONE = kit.equal, kit.ONE_WORKER

return {
  -- Linux's, with pages of 4 KiB.
  { name = "a word of a command", limit = (128 << 10) - 1, far = 4 << 20, pool = ONE,
    refusal = "Argument list too long",
    try = function(n, pool) equal(n + 1, #pool:exec { "echo", ("x"):rep(n) }:get().stdout) end },
  { name = "a command's niceness", limit = 19, far = math.maxinteger, pool = ONE,
    refusal = "from -20 to 19",
    try = function(n, pool) equal("19\n", pool:exec { "nice", nice = n }:get().stdout) end },
  { name = "the name of a workflow's task", limit = 200, far = 100000,
    try = function(n)
      local flow = require("mw").workflow()
      for i = 1, 2 do flow:task { name = ("x"):rep(n - 1) .. i, command = { "echo", i } } end
      local outcome = flow:run { workers = 1, folder = "kept" }
      assert(outcome.ok, outcome.why)
      local printed <close> = assert(io.popen "cat kept/tasks/*.out | sort")
      equal("1\n2\n", printed:read("a"))
    end },
}

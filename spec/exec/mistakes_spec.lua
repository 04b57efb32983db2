local mw = require "mw"

describe("a bad command is refused at the caller's line", function()
  local pool = mw.pool { workers = 0 }
  teardown(function() pool:close() end)

  for _, case in ipairs {
    { "a string", "ls -l", "table such as" },
    { "nothing to run", {}, "neither a program nor 'shell'" },
    { "an empty program", { "" }, "strings or numbers" },
    { "a program and a shell line", { "ls", shell = "ls" }, "both a program and 'shell'" },
    { "a gap", { "ls", nil, "x" }, "with no gap" },
    { "a table as a word", { "ls", {} }, "strings or numbers" },
    { "a zero byte", { "ls", "a\0b" }, "strings or numbers" },
    { "two inputs", { "cat", input = "", stdin = "a" }, "both 'input' and 'stdin'" },
    { "a misspelt field", { "ls", ouputs = "a" }, "ouputs" },
    { "an empty path", { "ls", inputs = { "" } }, "'inputs'" },
    { "a gap among paths", { "ls", outputs = { "a", nil, "b" } }, "'outputs'" },
    { "a variable named with =", { "ls", env = { ["a=b"] = "c" } }, "'env'" },
    { "variables as a list", { "ls", env = { "A=b" } }, "'env'" },
    { "too much niceness", { "ls", nice = 20 }, "'nice'" },
    { "no exit code", { "ls", accept = {} }, "'accept'" },
    { "an exit code past 255", { "ls", accept = 256 }, "'accept'" },
    { "nothing to compile", { "ls", compile = {} }, "'compile'" },
    { "a negative timeout", { "ls", timeout = -1 }, "'timeout'" },
    { "the current folder as an output", { "ls", outputs = "." }, "would replace a folder" },
    { "its parent as an output", { "ls", outputs = ".." }, "would replace a folder" },
    { "the root as an output", { "ls", outputs = "/" }, "would replace a folder" },
    { "two outputs at one path", { "ls", outputs = { a = "q", b = "q" } }, "its output 'a'" },
    { "an input within an output", { "ls", inputs = "d/a", outputs = "d" }, "would replace" },
  } do
    it("for " .. case[1], function()
      local accepted, message = pcall(function() local _ = pool:exec(case[2]) end)
      assert.is_false(accepted)
      assert.matches("^spec/exec/mistakes_spec.lua:%d+: ", message)
      assert.matches(case[3], message, 1, true)
      assert.equal(0, pool:stats().submitted)
    end)
  end
end)

local program = require "spec.support.program"

describe("a task in `lua5.4 -i`", function()
  it("calls global helpers from earlier lines, and the new one after a redefinition", function()
    local repl <close> = program.start { program.LUA, "-i" }
    repl:write [[
      mw = require "mw"
      function helper(x) return x + 1 end
      function outer(x) return 2 * helper(x) end
      function task(x) return outer(x) end
      print("first", mw.submit(task, 1):get(), mw.map(task, { 2, 3 })[2])
      function helper(x) return x + 100 end
      print("second", mw.submit(task, 1):get(), mw.map(task, { 2, 3 })[2])
    ]]
    repl:finish()
    assert.same({ 0, "" }, { repl.status, repl.stderr })
    assert.matches("first\t4\t8\n.*second\t202\t206\n", repl.stdout)
  end)
end)

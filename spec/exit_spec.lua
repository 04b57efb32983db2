local program = require "spec.support.program"

describe("a script that ends with tasks unfinished", function()
  for _, ending in ipairs { "", "os.exit(0)", "os.exit(0, true)" } do
    it(("says how many it cancelled (%q)"):format(ending), function()
      local run = program.run_lua([[
        local mw = require "mw"
        print(mw.submit(math.abs, -3):get())
        for _ = 1, 3 do mw.submit(mw.sleep, 1000) end
      ]] .. ending)
      assert.same({ 0, "3\n", "mw: cancelled 3 unfinished tasks at exit\n" },
        { run.status, run.stdout, run.stderr })
    end)
  end
end)

local disk = require "spec.exec.disk"
local hosts = require "spec.exec.hosts"
local kit = require "spec.remote.kit"
local site = require "spec.exec.site"

local on_hosts = hosts.where_possible(it, pending)

local BUILD = "note built-$SPEC_HOST; cat sim.c *.h > sim; chmod +x sim; mkdir lib; echo x > lib/x"

describe("compile", function()
  it("runs again only when its sources, its words or its variables change", function()
    site.everywhere(function()
      local s <close> = site.open()
      disk.write("sim.c", '#!/bin/sh\ncat "$1" lib/x; rm lib/x\n')
      disk.write("sim.h", "echo first")
      local function run(data, text, compile, env)
        local inputs = { "sim.c", "sim.h", disk.write(data, text) }
        local result =
          s:run { "./sim", data, inputs = inputs, compile = compile or BUILD, env = env }
        return result.stdout:gsub("\n", " ") .. #disk.take_notes()
      end
      assert.equal("1x first 1", run("1.in", "1"))
      assert.equal("2x first 0", run("2.in", "2"))
      disk.write("sim.h", "echo other")
      assert.equal("2x other 1", run("2.in", "2"))
      disk.write("sim.h", "echo first")
      assert.equal("3x first 0", run("3.in", "3"))
      assert.equal("9x first 1", run("1.in", "9"))
      assert.equal("3x first 1", run("3.in", "3", { "sh", "-c", BUILD .. ";" }))
      assert.equal("3x first 1", run("3.in", "3", BUILD, { CFLAGS = "-O0" }))
      assert.is_false(disk.exists("sim"))
    end)
  end)

  it("fails its command with the compiler's words, and keeps nothing of a failure", function()
    site.everywhere(function()
      local s <close> = site.open()
      local command =
        { "ls", compile = "first try && touch half && echo bad >&2 && exit 2; : > ok" }
      local failure = s:fail("exit", "'compile' exited with status 2:\nbad", command)
      assert.equal(2, failure.value.exit_code)
      assert.equal("ok\n", s:run(command).stdout)
    end)
  end)

  on_hosts("runs once on each host, however many workers need it at once", function()
    kit.run(function()
      local s <close> = site.listen()
      s:add("alpha", { slots = 3 })
      s:add("beta", { slots = 2 })
      disk.write("sim.c", "#!/bin/sh\n")
      disk.write("sim.h", "echo $1")
      local futures = {}
      for i = 1, 12 do
        futures[i] = s.pool:exec { "./sim", i, inputs = { "sim.c", "sim.h" }, compile = BUILD,
          groups = i % 2 == 0 and "alpha" or "beta" }
      end
      for i, future in ipairs(futures) do assert.equal(i .. "\n", future:get().stdout) end
      assert.equal("built-alpha built-beta", disk.take_sorted_notes())
    end)
  end)
end)

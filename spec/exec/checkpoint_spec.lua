local disk = require "spec.exec.disk"
local site = require "spec.exec.site"

describe("with a checkpoint, a command", function()
  it("is reused until it, its version or the contents of its files change", function()
    site.everywhere(function()
      local function run(word, version)
        local s <close> = site.open { checkpoint = "../run.mw" }
        local result = s:run { shell = "note ran; cat d/in - > out; echo " .. word,
          inputs = "d", stdin = "more", outputs = "out", version = version }
        assert.equal(word .. "\n", result.stdout)
        assert.equal(disk.read("d/in") .. disk.read("more"), disk.read("out"))
        assert.equal(1, s.pool:stats().reused + #disk.take_notes())
        return s.pool:stats().reused == 1 and "reused" or "ran"
      end
      disk.enter()
      disk.write("d/in", "a")
      disk.write("more", "b")
      assert.same({ "ran", "reused" }, { run("x"), run("x") })
      disk.write("d/in", "a")
      assert.equal("reused", run("x"))
      for _, file in ipairs { "d/in", "d/new", "more", "out" } do
        disk.write(file, "c")
        assert.equal("ran", run("x"), file)
      end
      os.remove("out")
      assert.same({ "ran", "reused", "ran", "ran" }, { run("x"), run("x"), run("y"), run("y", 2) })
    end)
  end)

  it("runs again if it failed, or if what it waits for must", function()
    site.everywhere(function()
      local function run()
        local s <close> = site.open { checkpoint = "../run.mw" }
        local made = s.pool:exec { shell = "note make; cp in mid", inputs = "in", outputs = "mid" }
        local read = s:run { shell = "note read; cat mid", inputs = "mid", after = made }
        s:fail("exit", "", { shell = "note fail; false" })
        return read.stdout .. " " .. table.concat(disk.take_notes(), " ")
      end
      disk.enter()
      disk.write("in", "a")
      assert.same({ "a make read fail", "a fail" }, { run(), run() })
      disk.write("in", "b")
      assert.same({ "b make read fail", "b fail" }, { run(), run() })
    end)
  end)
end)

local disk = require "spec.exec.disk"
local kit = require "spec.remote.kit"
local mw = require "mw"

describe("no file of the user's is lost", function()
  it("to an output that holds the workflow, or an input by way of a link", function()
    kit.run(function()
      disk.enter()
      assert(os.execute("mkdir d && echo raw > d/raw && ln -s d/raw in"))
      for line, message in pairs {
        ["task a touch x -o ."] = "a folder that holds the current one",
        ["task a touch x -i in -o d"] = "holds its input 'in'",
        ["task a echo > flow.adl"] = "the workflow's own file",
      } do
        disk.write("flow.adl", line)
        assert.matches("flow.adl:1: .*" .. message,
          kit.expect(2, kit.mw { "run", "flow.adl" }).stderr)
      end
      assert.equal("raw\n", disk.read("in"))
    end)
  end)

  it("in a folder that an output replaces", function()
    kit.run(function()
      disk.enter()
      assert(os.execute("mkdir r && echo mine > r/notes"))
      local flow = mw.workflow()
      flow:task { shell = "echo 1 > r/a", outputs = "r/" }
      for _ = 1, 2 do
        assert.is_true(flow:run({ workers = 1, resume = "fresh" }).ok)
      end
      assert.same({ a = "1\n" }, disk.tree("r"))
      assert.equal("mine\n", io.popen("cat .mw/replaced/*/*"):read("a"))
    end)
  end)
end)

describe("a task is stale after a change", function()
  it("to its program, though it has only streams", function()
    kit.run(function()
      disk.enter()
      disk.write("flow.adl", "task a ./s > o")
      for _, word in ipairs { "one", "two" } do
        kit.write("s", "#!/bin/sh\necho " .. word, "755")
        kit.expect(0, kit.mw { "run", "flow.adl" })
        assert.equal(word .. "\n", disk.read("o"))
      end
    end)
  end)

  it("to the files of a submit file's job, which runs in its folder", function()
    kit.run(function()
      disk.enter()
      disk.write("a.sub", "executable = /bin/cp\narguments = in t\nqueue\n")
      disk.write("flow.adl", "task a a.sub -i in -o t\ntask b cp t u -i t -o u\ntransient t")
      for _, word in ipairs { "one", "two" } do
        disk.write("in", word)
        kit.expect(0, kit.mw { "run", "flow.adl" })
        assert.same({ word, false }, { disk.read("u"), disk.exists("t") })
      end
      assert.matches("2 by an earlier run", kit.mw({ "run", "flow.adl" }).stderr)
    end)
  end)

  it("to the parent of its SUBDAG, and only then", function()
    kit.run(function()
      disk.enter()
      disk.write("sh.sub", "executable = /bin/sh\narguments = \"-c '$(line)'\"\nqueue\n")
      disk.write("inner.dag", 'JOB I sh.sub\nVARS I line="cp mid out"')
      for _, word in ipairs { "1", "2", "2" } do
        disk.write("top.dag", ([[
          JOB A sh.sub
          VARS A line="echo %s > mid"
          SUBDAG EXTERNAL S inner.dag
          JOB Z sh.sub
          VARS Z line="cat out >> all"
          PARENT A CHILD S
          PARENT S CHILD Z]]):format(word))
        kit.expect(0, kit.mw { "run", "top.dag" })
      end
      assert.equal("1\n2\n", disk.read("all"))
    end)
  end)
end)

describe("a reader of a file within a transient folder", function()
  it("is fresh once the folder has been removed", function()
    kit.run(function()
      disk.enter()
      disk.write("flow.adl", "task a touch d/x -o d/\ntask b cp d/x y -i d/x -o y\ntransient d")
      kit.expect(0, kit.mw { "run", "flow.adl" })
      assert.matches("2 by an earlier run", kit.mw({ "run", "flow.adl" }).stderr)
    end)
  end)
end)

describe("an output that a background process is still writing", function()
  it("does not count as done", function()
    kit.run(function()
      disk.enter()
      local future = mw.exec { shell = "(echo first; sleep 999) > h &", outputs = "h" }
      future:wait()
      assert.matches("still writing 'h'", future:error().message)
      assert.is_false(disk.exists("h"))
    end)
  end)
end)

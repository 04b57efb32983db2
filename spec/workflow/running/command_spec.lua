local disk = require "spec.exec.disk"
local kit = require "spec.remote.kit"
local probe = require "spec.support.probe"

local FLOW = [[
task bad sh -c "note bad; echo why >&2; test -e $TMPDIR/common/mended" > bad
task child cat bad > child -i bad
task good sh -c "note good" > good
]]

describe("mw run, with a workflow,", function()
  it("has status 1 after a failure, says where to look, and 0 once all is done", function()
    kit.run(function()
      disk.enter()
      disk.write("sub/flow.adl", FLOW)
      local run = kit.expect(1, kit.mw { "run", "--workers", 1, "--retries", 1, "sub/flow.adl" })
      assert.matches("^mw: sub/flow.adl:1: task 'bad' failed on %S+ after 2 attempts: .*status 1:\n"
        .. "  why\n  see sub/.mw/flow.adl/tasks/bad.err\n  to run it again: mw replay sub/%S+\n"
        .. "mw: %d of 3 tasks done, 2 failed",
        run.stderr)
      run = kit.expect(1, kit.mw { "run", "sub/flow.adl", "--keep-going", "--workers", 1 })
      assert.matches("1 of 3 tasks done.*, 2 failed in [%d.]+ s\n$", run.stderr)
      disk.write(disk.common("mended"), "")
      run = kit.expect(0, kit.mw { "run", "sub/flow.adl" })
      assert.matches("^mw: 3 of 3 tasks done %(1 by an earlier run%) in [%d.]+ s\n$", run.stderr)
      assert.same({ ["flow.adl"] = FLOW, bad = "", child = "", good = "" }, disk.tree("sub"))
      disk.take_notes()
      kit.expect(0, kit.mw { "run", "--resume", "fresh", "--transport", "inline", "sub/flow.adl" })
      assert.equal("bad good", disk.take_sorted_notes())
    end)
  end)

  it("with --dry-run lists what is left to do, and changes nothing", function()
    kit.run(function()
      disk.enter()
      disk.write("flow.adl", "task b cat a > b -i a\ntask a echo 'x y' > a\ntask c true > c")
      local function rehearse() return kit.expect(0, kit.mw { "run", "--dry-run", "flow.adl" }) end
      assert.equal("a: echo 'x y' > a\nc: true > c\nb: cat a > b\n", rehearse().stdout)
      assert.same({ "flow.adl" }, probe.list("."))
      kit.expect(0, kit.mw { "run", "flow.adl" })
      assert.equal("mw: no task is left to do\n", rehearse().stderr)
      os.remove("a")
      local before = disk.tree(".mw")
      assert.equal("a: echo 'x y' > a\nb: cat a > b\n", rehearse().stdout)
      assert.same(before, disk.tree(".mw"))
    end)
  end)

  it("has status 2 for what cannot run", function()
    kit.run(function()
      disk.enter()
      disk.write("good.adl", "task a note ran")
      disk.write("needy.adl", "task a note ran\ntask b true -i absent")
      for pattern, words in pairs {
        ["needy.adl:2: task 'b' reads 'absent'"] = { "needy.adl" },
        ["absent.adl"] = { "absent.adl" },
        ["takes no arguments"] = { "good.adl", "more" },
        ["bad %-%-retries"] = { "--retries", "many", "good.adl" },
        ["%-%-workers"] = { "--workers", "some", "good.adl" },
      } do
        assert.matches(pattern, kit.expect(2, kit.mw(kit.words({ "run" }, words))).stderr)
      end
      assert.same({}, disk.take_notes())
    end)
  end)

  it("refuses a second master, and at Ctrl-C ends its tasks and keeps what is done", function()
    kit.run_each({ "shm", "inline" }, function()
      disk.enter()
      disk.write("flow.adl", [[
        task a note a > a
        task b sh -c "note b; echo half; mark b; await go" > b -i a]])
      local words = { "run", "--workers", 1, "--transport", kit.variant, "flow.adl" }
      local master <close> = kit.start_mw(words)
      local shell = disk.await_mark("b")
      local second = kit.mw(words)
      assert.not_equal(0, second.status)
      assert.matches("checkpoint.*another master is using it", second.stderr)
      master:kill("sigint")
      assert.matches("^mw: interrupted", kit.expect(1, master).stderr)
      probe.await_end(shell)
      assert.is_false(disk.exists("b"))
      disk.mark("go")
      kit.expect(0, kit.mw(words))
      assert.equal("a b b", disk.take_sorted_notes())
    end)
  end)
end)

local await = require "spec.support.await"
local cases = require "spec.workflow.dagman.cases"
local program = require "spec.support.program"
local stage = require "spec.workflow.dagman.stage"

local TELL = "executable = tell\narguments = $(JOB) $(a)\nqueue\n"

local function rerun(place, env)
  place.home:write("calls", "")
  return place:run(nil, env).calls
end

describe("mw run does as DAGMan with", function()
  for name, case in pairs(cases) do
    it(name, function()
      local place <close> = stage.new(case.files)
      local result, messages = place:run(nil, case.env)
      assert.same(stage.expected(case), result, messages)
    end)
  end
end)

describe("a DAG under mw run", function()
  it("does what the manual's example says", function()
    local page <close> = assert(io.open("docs/dagman.md"))
    local files = { ["poem.txt"] = "so much depends\n" }
    for name, text in page:read("a"):gmatch("```\n# (%S+)\n(.-)```") do files[name] = text end
    local place <close> = stage.new(files)
    assert.equal("3 poem.txt\n", place:run("words.dag").made["total.txt"])
    place:write("poem.txt", "so much depends upon\n")
    assert.equal("4 poem.txt\n", place:run("words.dag").made["total.txt"])
  end)

  it("sends a group's jobs to its remote worker with their files, and keeps scripts", function()
    local case = cases["file transfer"]
    local place <close> = stage.new(case.files)
    place:write("main.dag", case.files["main.dag"] .. [[
      VARS ALL_NODES groups="far"
      JOB who {
        executable = run
        arguments = note job $SIDE
        getenv = SIDE
        groups = far
      }
      SCRIPT POST who side
    ]])
    local address, key = "files://" .. place.home:file("link"), place.home:file("key")
    place:write("side", '#!\nnote script "$SIDE"')
    local master <close> =
      place:start(nil, { SIDE = "near", MW_KEY_FILE = key }, "--listen", address)
    await("the key", function() return place.home:read("key") end)
    local worker <close> = program.start(
      { program.LUA, "lua/bin/mw", "worker", address, "--slots", "1", "--group", "far" },
      { env = { SIDE = "far", MW_KEY_FILE = key } })
    local expected = stage.expected {
      made = case.made, calls = { "[job][far]", "[script][near]", table.unpack(case.calls) },
    }
    assert.same(expected, place:result(master:finish().status == 0), master.stderr)
    worker:finish()
  end)

  it("keeps to MAXJOBS, and goes by PRIORITY", function()
    local place <close> = stage.new {
      ["alone"] = '#!\nmkdir lock || exit\nnote "$1"\nrmdir lock',
      ["a.sub"] = "executable = alone\narguments = $(JOB)\nqueue",
      ["main.dag"] = "JOB a a.sub\nJOB b a.sub\nJOB c a.sub\nCATEGORY ALL_NODES one\n"
        .. "MAXJOBS one 1\nPRIORITY b 5\nPRIORITY a -1",
    }
    assert.is_true(place:run().succeeded)
    assert.same({ "[b]", "[c]", "[a]" }, place:calls())
  end)

  it("gives each submission a cluster of its own, which its POST script learns", function()
    local place <close> = stage.new {
      ["a.sub"] = "executable = tell\narguments = $(JOB) $(JobId)\nqueue",
      ["main.dag"] = "JOB a a.sub\nJOB b a.sub\nSCRIPT POST ALL_NODES tell $JOB $JOBID",
    }
    local calls = place:run().calls
    assert.same({ calls[1], calls[1], calls[3], calls[3] }, calls)
    assert.not_equal(calls[1]:match("%d+"), calls[3]:match("%d+"))
  end)

  it("reruns only what failed or has changed", function()
    local dag = 'JOB a a.sub\nJOB b b.sub\nJOB c a.sub\nVARS c a="1"\nPARENT a CHILD b\n'
    local place <close> = stage.new { ["main.dag"] = dag, ["a.sub"] = TELL,
      ["b.sub"] = "executable = quit\narguments = 1\nqueue" }
    assert.same({ "[1]", "[a]", "[c][1]" }, rerun(place))
    place:write("b.sub", TELL)
    assert.same({ "[b]" }, rerun(place))
    place:write("main.dag", "# A comment moves every line.\n" .. dag)
    assert.same({}, rerun(place))
    place:write("main.dag", dag .. 'VARS c a="2"')
    assert.same({ "[c][2]" }, rerun(place))
  end)

  it("reruns a node whose $ENV or matches have changed, and looks into a SUBDAG", function()
    local place <close> = stage.new {
      ["main.dag"] = "JOB env env.sub\nJOB glob glob.sub\nSUBDAG EXTERNAL inner in.dag",
      ["env.sub"] = "a = $ENV(WORD)\n" .. TELL,
      ["glob.sub"] = TELL:gsub("queue", "queue a matching *.in"),
      ["in.dag"] = "JOB x x.sub\nJOB y y.sub", ["x.sub"] = TELL, ["y.sub"] = TELL, ["1.in"] = "",
    }
    assert.same({ "[env][a]", "[glob][1.in]", "[x]", "[y]" }, rerun(place, { WORD = "a" }))
    assert.same({}, rerun(place, { WORD = "a" }))
    place:write("2.in", "")
    place:write("y.sub", "a = new\n" .. TELL)
    assert.same({ "[env][b]", "[glob][1.in]", "[glob][2.in]", "[y][new]" },
      rerun(place, { WORD = "b" }))
  end)

  it("ends the nodes that are running at an abort, with no POST script or retry", function()
    local place <close> = stage.new {
      ["slow"] = "#!\nnote slow\n: >started\nexec sleep 999",
      ["late"] = "#!\nuntil [ -f started ]; do sleep 0.01; done\nexit 3",
      ["main.dag"] = "JOB a {\nexecutable = slow\n}\nRETRY a 5\nSCRIPT POST a tell post\n"
        .. "JOB b {\nexecutable = late\n}\nABORT-DAG-ON b 3",
    }
    assert.same({ succeeded = false, calls = { "[slow]" }, made = { started = "" } }, (place:run()))
  end)

  it("says why a node failed", function()
    local place <close> = stage.new {
      ["main.dag"] = "JOB a a.sub\nRETRY a 1\nJOB b b.sub\nSCRIPT PRE b run cp bad b.sub\n"
        .. "JOB c c.sub\nSUBDAG EXTERNAL d d.dag\nSCRIPT PRE d run cp loop d.dag",
      ["a.sub"] = "executable = run\narguments = echo sorry >&2; exit $(Process)\nqueue 2",
      ["loop"] = "SUBDAG EXTERNAL again d.dag",
      ["bad"] = "executable = tell\nuniverse = vm\nqueue",
      ["c.sub"] =
        "executable = tell\nshould_transfer_files = yes\ntransfer_output_files = x\nqueue",
    }
    local result, messages = place:run()
    assert.is_false(result.succeeded)
    for _, text in ipairs { "job 1 exited with 1: sorry (attempt 2)", "output 'x'",
      "b.sub:2: the vm universe is not supported", "d.dag:1: the SUBDAG 'd.dag' is in a loop" } do
      assert.matches(text, messages, 1, true)
    end
  end)

  it("returns outputs only ON_SUCCESS if told so, and keeps a script's DEBUG output", function()
    local place <close> = stage.new {
      ["main.dag"] = "JOB a a.sub\nSCRIPT DEBUG seen STDOUT POST a run echo $RETURN",
      ["a.sub"] = "executable = run\narguments = : >made; exit 3\nshould_transfer_files = yes\n"
        .. "when_to_transfer_output = on_success\nqueue",
    }
    assert.same({ seen = "*** Node=a Status=0 Cmd='run echo $RETURN'\n3\n" }, place:run().made)
  end)
end)
